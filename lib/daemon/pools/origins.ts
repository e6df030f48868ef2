import type { Environment } from "../../platform/environment.ts";
import type { Origin } from "../../protocol/gate.ts";
import type { Environments } from "../store/environments.ts";
import type { Store } from "../store/store.ts";

/**
 * The folders and environments that pools with a gate were started with. Each is kept only while its pool is
 * live or a task may still need it for a check or a merge.
 */
export class Origins {
  constructor(private readonly store: Store, private readonly environments: Environments) {}

  add(board: number, { env, ...rest }: Origin & { env: Environment }): number {
    const id = this.store.insert("INSERT INTO origins (board, origin) VALUES (?, ?)", board, JSON.stringify(rest));
    this.environments.keep("origin", id, env);
    return id;
  }

  findWithEnvironment(id: number, board: number): Origin | null {
    const origin = this.find(id, board);
    return origin && { ...origin, env: this.environments.find("origin", id) ?? null };
  }

  find(id: number | null, board: number): Omit<Origin, "env"> | null {
    return JSON.parse(
      this.store.value("SELECT origin AS value FROM origins WHERE id = ? AND board = ?", id, board) ?? "null",
    );
  }

  repositoryMoved(board: number, from: string, to: string): void {
    for (const id of this.store.column<number>("SELECT id AS value FROM origins WHERE board = ?", board)) {
      const origin = this.find(id, board)!;
      if (!`${origin.cwd}/`.startsWith(`${from}/`)) continue;
      const moved = JSON.stringify({ ...origin, cwd: to + origin.cwd.slice(from.length) });
      this.store.run("UPDATE origins SET origin = ? WHERE id = ?", moved, id);
    }
  }

  forgetIfUnused(id: number | null): void {
    const isForgotten = this.store.run(
      `DELETE FROM origins WHERE id = ? AND NOT EXISTS (SELECT 1 FROM work WHERE origin = origins.id)
       AND NOT EXISTS (SELECT 1 FROM pools WHERE endedAt IS NULL AND origin = origins.id)`,
      id,
    );
    if (isForgotten) this.environments.forget("origin", id!);
  }

  /**
   * An open or failed task can lie for months, so it keeps its pool's environment only while a worker of that
   * pool is still listed. Work that is under way or in review keeps it for the checks that are still to come, and a
   * pull request for the login with which it is watched.
   */
  forgetIdleEnvironments(): void {
    const sql = `SELECT owner AS value FROM environments AS own WHERE use = 'origin'
      AND NOT EXISTS (SELECT 1 FROM work WHERE origin = own.owner + 0 AND pool IN (SELECT pool FROM sessions))
      AND NOT EXISTS (SELECT 1 FROM pools WHERE endedAt IS NULL AND origin = own.owner + 0)
      AND NOT EXISTS (SELECT 1 FROM work CROSS JOIN tasks USING (id) WHERE work.origin = own.owner + 0
        AND (state IN ('claimed', 'review') OR presence IN ('due', 'linked')
          OR (presence = 'live' AND pull ->> '$.opened' IS NOT NULL)))`;
    for (const id of this.store.column<string>(sql)) this.environments.forget("origin", id);
  }
}

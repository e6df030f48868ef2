import { withoutSession } from "../../platform/environment.ts";
import type { Origin } from "../../protocol/gate.ts";
import type { Store } from "../store/store.ts";

/**
 * The folders and environments that pools with a gate were started with. An environment may hold secrets, so each is
 * kept only while its pool is live or a task may still need it for a check or a merge.
 */
export class Origins {
  constructor(private readonly store: Store) {}

  add(board: number, origin: Origin): number {
    const stored = JSON.stringify({ ...origin, env: withoutSession(origin.env) });
    return this.store.insert("INSERT INTO origins (board, origin) VALUES (?, ?)", board, stored);
  }

  find(id: number | null, board: number): Origin | null {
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
    this.store.run(
      `DELETE FROM origins WHERE id = ? AND NOT EXISTS (SELECT 1 FROM work WHERE origin = origins.id)
       AND NOT EXISTS (SELECT 1 FROM pools WHERE endedAt IS NULL AND origin = origins.id)`,
      id,
    );
  }
}

import { parse } from "smol-toml";
import { readProjectText } from "../../platform/project_file.ts";
import { RoostError } from "../../protocol/errors.ts";
import type { ProjectTerms } from "../../protocol/ops/project.ts";
import { PROJECT_FILE } from "../../protocol/project.ts";
import type { TaskRow } from "../board/task_row.ts";
import type { Store } from "../store/store.ts";

export interface TrustedProject {
  text: string;
  terms: ProjectTerms;
}

/**
 * The project file of each board, as the user last trusted it. Its terms hold until the user trusts another text, so
 * nobody can lift a gate by editing or deleting the file.
 */
export class Projects {
  constructor(private readonly store: Store) {}

  textOf(board: number): string | null {
    return this.store.value<string>("SELECT text AS value FROM projects WHERE board = ?", board) ?? null;
  }

  termsOf(board: number): ProjectTerms | undefined {
    const terms = this.store.value<string>("SELECT terms AS value FROM projects WHERE board = ?", board);
    return terms === undefined ? undefined : JSON.parse(terms);
  }

  trust(board: number, file: TrustedProject | null): void {
    const { store } = this;
    if (file) store.run("REPLACE INTO projects VALUES (?, ?, ?)", board, file.text, JSON.stringify(file.terms));
    else store.run("DELETE FROM projects WHERE board = ?", board);
    // Tasks that are under way have their gates already.
    store.run(
      `UPDATE work SET gate = json_set(gate, '$.protect', json(?))
       WHERE board = ? AND presence = 'live' AND presence != 'none'`,
      JSON.stringify(file?.terms.protect ?? []),
      board,
    );
  }

  /** Refuses to let a task be finished past a verify command that the file has and the user has not trusted. */
  requireTrustedVerify({ id, board, boardPath }: TaskRow): void {
    if (boardPath === "" || !this.#mayHaveNewVerify(board, boardPath)) return;
    throw new RoostError(
      "policy",
      `Task ${id} cannot be checked, because the verify command of ${boardPath}/${PROJECT_FILE} is not trusted as it ` +
        "stands. Only the user can trust it, with `roost trust`",
    );
  }

  #mayHaveNewVerify(board: number, repository: string): boolean {
    try {
      const text = readProjectText(repository);
      if (text === undefined || text === this.textOf(board)) return false;
      const trusted = this.termsOf(board)?.verify;
      return Object.entries(parse(text)).some(([key, value]) => /^verify$/i.test(key) && value !== trusted);
    } catch {
      // A file that cannot be read may name any command, and `roost trust` says what is wrong with it.
      return true;
    }
  }
}

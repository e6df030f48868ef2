import { readMark, repositoryOf, writeMark } from "../../git/repository_of.ts";
import type { Store } from "../store/store.ts";

/**
 * One board for each repository. A board is found by its repository's path, and follows the repository to another path
 * by a mark in the git folder. A copy carries the mark too, but the original is then still in its place.
 */
export class Boards {
  /** @param onMove Called inside the change when a board's repository is found at another path. */
  constructor(
    private readonly store: Store,
    private readonly onMove: (board: number, from: string, to: string) => void,
  ) {}

  /** The id of the board of the repository that `folder` lies in; "" is the default board. */
  of(folder: string): number {
    if (folder === "") return 0;
    const path = this.#at(folder) === undefined ? repositoryOf(folder) : folder;
    if (path === "") return 0;
    const here = this.#at(path);
    const mark = readMark(path);
    const marked = mark && this.store.value<number>("SELECT board AS value FROM board_marks WHERE mark = ?", mark);
    if (marked && marked === here) return here;
    if (marked && readMark(this.pathOf(marked)) !== mark) return this.#follow(marked, mark, path, here);
    const board = here ?? this.store.insert("INSERT INTO boards (path) VALUES (?)", path);
    // A board keeps its earlier marks: a new clone at its path shares it, until the moved original turns up.
    const own = mark && !marked ? mark : writeMark(path);
    if (own) this.store.run("INSERT INTO board_marks VALUES (?, ?)", own, board);
    return board;
  }

  pathOf(board: number): string {
    return this.store.value<string>("SELECT path AS value FROM boards WHERE id = ?", board)!;
  }

  all(): number[] {
    return this.store.column("SELECT id AS value FROM boards");
  }

  #at(path: string): number | undefined {
    return this.store.value("SELECT id AS value FROM boards WHERE path = ?", path);
  }

  #follow(board: number, mark: string, path: string, displaced: number | undefined): number {
    // The displaced board keeps its mark, and so finds its own repository again wherever that has gone.
    if (displaced !== undefined) this.#move(displaced, `${path} (earlier board ${displaced})`);
    this.store.run("DELETE FROM board_marks WHERE board = ? AND mark != ?", board, mark);
    this.#move(board, path);
    return board;
  }

  #move(board: number, to: string): void {
    const from = this.pathOf(board);
    this.store.run("UPDATE boards SET path = ? WHERE id = ?", to, board);
    this.onMove(board, from, to);
  }
}

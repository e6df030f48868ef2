import { wrap } from "./cells.ts";

/** Longer lines are wrapped a piece at a time, so that a frame costs the same whatever an agent prints. */
const PIECE_CHARS = 2000;
const PIECES = new RegExp(`(?:\x1b\\[\\d+m|.){1,${PIECE_CHARS}}`, "gsu");

function piecesOf(line: string): string[] {
  if (line.length <= PIECE_CHARS) return [line];
  return line.match(PIECES)!.map((piece, index) => index > 0 ? `  ${piece}` : piece);
}

/** A line, and a row of it once it is wrapped. */
type Position = [line: number, row: number];

/** A view of a long text. It wraps only the lines that it shows. */
export class Scroller {
  #lines: string[] = [];
  #wrapped = new Map<number, string[]>();
  #top: Position = [0, 0];
  #isAtEnd = false;
  #width = 80;
  #height = 1;

  /**
   * @param followsEnd Starts at the end and stays there as the text grows, until it is scrolled back.
   * @param hang How far the later rows of a wrapped line are set in.
   */
  constructor(readonly followsEnd: boolean = false, private readonly hang: number = 0) {
    this.#isAtEnd = followsEnd;
  }

  get isFollowing(): boolean {
    return this.followsEnd && this.#isAtEnd;
  }

  get pageRows(): number {
    return Math.max(1, this.#height - 1);
  }

  /** What lies outside the rows that were shown last. */
  get more(): string {
    const above = this.#top[0] + this.#top[1] > 0;
    if (this.#isAtEnd) return above && !this.followsEnd ? "end" : "";
    return above ? `${Math.floor(100 * this.#top[0] / this.#lines.length)}% ↓` : "more ↓";
  }

  /** The lines must be safe to print. */
  setLines(lines: string[]): void {
    this.#lines = lines.flatMap(piecesOf);
    this.#wrapped.clear();
  }

  /** Either infinity goes to that end. */
  scrollBy(rows: number): void {
    this.#top = rows === Infinity ? this.#lastTop() : rows === -Infinity ? [0, 0] : this.#moved(this.#top, rows);
    this.#clamp();
  }

  rows(width: number, height: number): string[] {
    if (width !== this.#width) this.#wrapped.clear();
    [this.#width, this.#height] = [width, height];
    if (this.isFollowing) this.#top = this.#lastTop();
    this.#clamp();
    const [first, skipped] = this.#top;
    const rows: string[] = [];
    for (let line = first; line < this.#lines.length && rows.length < height + skipped; line++) {
      rows.push(...this.#rowsOf(line));
    }
    return rows.slice(skipped, skipped + height);
  }

  #clamp(): void {
    const last = this.#lastTop();
    this.#isAtEnd = (this.#top[0] - last[0] || this.#top[1] - last[1]) >= 0;
    if (this.#isAtEnd) this.#top = last;
  }

  #lastTop(): Position {
    return this.#moved([this.#lines.length, 0], -this.#height);
  }

  #moved([line, row]: Position, by: number): Position {
    row += by;
    while (row < 0 && line > 0) row += this.#rowsOf(--line).length;
    while (line < this.#lines.length && row >= this.#rowsOf(line).length) row -= this.#rowsOf(line++).length;
    return [line, Math.max(0, row)];
  }

  #rowsOf(line: number): string[] {
    let rows = this.#wrapped.get(line);
    if (!rows) this.#wrapped.set(line, rows = wrap(this.#lines[line] ?? "", this.#width, this.hang));
    return rows;
  }
}

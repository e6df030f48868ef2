import { writeAll } from "../../platform/stdio.ts";

/** A few lines at the bottom of a terminal that are redrawn in place, while other lines scroll past above them. */
export class LiveRegion {
  #lines: string[] = [];
  #isClosed = false;

  /** @param isLive Without a terminal only the printed lines appear. */
  constructor(readonly isLive: boolean) {}

  /** Replaces the region. The lines may be painted; they are cut to fit, since one that wrapped could not be erased. */
  async show(lines: string[]): Promise<void> {
    if (!this.isLive) return;
    const { truncateToWidth } = await import("@earendil-works/pi-tui/dist/utils.js");
    if (this.#isClosed) return;
    const { columns, rows } = process.stdout;
    const eraser = this.#eraser();
    this.#lines = lines.slice(0, (rows || 24) - 1).map((line) => {
      const cut = truncateToWidth(line, (columns || 80) - 1, "…");
      // The library closes styles at a cut even where there are none, which NO_COLOR forbids.
      return line.includes("\x1b") ? cut : cut.replaceAll("\x1b[0m", "");
    });
    writeAll(1, eraser + this.#text());
  }

  /** Prints a line that stays. */
  print(line: string): void {
    writeAll(1, `${this.#eraser()}${line}\n${this.#text()}`);
  }

  close(): void {
    writeAll(1, this.#eraser());
    this.#lines = [];
    this.#isClosed = true;
  }

  #eraser(): string {
    return this.#lines.length > 0 ? `\r\x1b[${this.#lines.length}A\x1b[J` : "";
  }

  #text(): string {
    return this.#lines.map((line) => `${line}\n`).join("");
  }
}

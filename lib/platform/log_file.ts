import { appendFileSync, closeSync, fstatSync, openSync, renameSync } from "node:fs";

/** Where a log's previous generation lies. */
export function olderLog(path: string): string {
  return `${path}.1`;
}

/** An append-only log that keeps two generations of bounded size. */
export class LogFile {
  #fd: number | undefined;
  #bytes = 0;

  constructor(readonly path: string, private readonly generationMaxBytes: number) {}

  /** Never throws: a full disk costs output, and must not end the process that is being logged. */
  write(data: string | Uint8Array): void {
    try {
      if (this.#fd !== undefined && this.#bytes + data.length > this.generationMaxBytes) {
        this.close();
        renameSync(this.path, olderLog(this.path));
      }
      if (this.#fd === undefined) {
        this.#fd = openSync(this.path, "a", 0o600);
        this.#bytes = fstatSync(this.#fd).size;
      }
      appendFileSync(this.#fd, data);
      this.#bytes += data.length;
    } catch {
      this.close();
    }
  }

  close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = undefined;
  }
}

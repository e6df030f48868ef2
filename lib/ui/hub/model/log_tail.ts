import { type FSWatcher, watch } from "node:fs";
import { basename, dirname } from "node:path";
import { readLogTail } from "../../../platform/log_reader.ts";

const TAIL_BYTES = 256 * 1024;

/** The end of a log, as lines of plain text. */
export function tailLines(path: string, maxBytes: number = TAIL_BYTES): string[] {
  const text = readLogTail(path, maxBytes).trimEnd();
  return text ? text.split("\n") : [];
}

/** Tells when a log changes, without polling. It watches the folder, since a log is created late and rotated. */
export class LogWatch {
  #path: string | undefined;
  #watcher: FSWatcher | undefined;

  constructor(private readonly onChange: () => void) {}

  /** Watches this log instead, or none. */
  follow(path: string | undefined): void {
    if (path === this.#path && this.#watcher) return;
    this.#watcher?.close();
    this.#watcher = undefined;
    this.#path = path;
    if (path === undefined) return;
    try {
      this.#watcher = watch(dirname(path), (_, name) => (!name || name === basename(path)) && this.onChange())
        .on("error", () => this.follow(undefined));
    } catch {
      // The folder is not there yet. The feed will tell of the start, and this is then called again.
    }
  }
}

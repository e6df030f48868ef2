import { dirname } from "node:path";
import type { Home } from "../../platform/home.ts";
import { excerpt } from "../../protocol/text.ts";

/** macOS refuses a write with the second, and Linux with the first. */
const REFUSAL = /^.{0,500}(?:Read-only file system|EROFS|Operation not permitted).{0,500}/im;
const PATH = /(?:^|[\s'"‘`(])(\/[^\s'"’`:,)]+)/g;

/** Notices in a confined program's output that the sandbox has refused it a write. */
export class Denials {
  #path: string | undefined;

  constructor(private readonly home: Home) {}

  add(data: string | Uint8Array): void {
    const text = typeof data === "string" ? data : new TextDecoder().decode(data);
    if (!/read-only file|EROFS|not permitted/i.test(text)) return;
    // A shell names itself first, and the file last.
    this.#path ??= [...REFUSAL.exec(text)?.[0].matchAll(PATH) ?? []].at(-1)?.[1];
  }

  /** A line to add to a failure, with what was refused and how to allow it. Empty if nothing was. */
  get advice(): string {
    if (!this.#path) return "";
    const line = JSON.stringify({ sandbox: { writable: [dirname(this.#path)] } }).slice(1, -1).replaceAll('":', '": ');
    return `\nThe sandbox refused a write to ${excerpt(this.#path, 300)}. ` +
      `If that should be allowed, the user can add this to ${this.home.config}: ${line}`;
  }
}

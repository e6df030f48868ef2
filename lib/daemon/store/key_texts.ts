import { Buffer } from "node:buffer";
import { hash } from "node:crypto";
import type { Store } from "./store.ts";

/** A shorter text costs less where it is than as a reference. */
const LONG_CHARS = 1024;
/** Begins a string that stands for a text. A string that begins so by itself is always replaced, so the two never mix. */
const REFERENCE = "\0";
const REFERENCE_IN_JSON = '"\\u0000';

/** The long texts of remembered answers, each kept once: every answer about a task repeats that task's detail. */
export class KeyTexts {
  /** An estimate that starts high, since an earlier daemon may have added some. */
  #bytesSinceTrim = Infinity;

  constructor(private readonly store: Store, private readonly bytesMax: number) {}

  /** The answer with references in place of its long texts, which are kept for as long as the next key to be added. */
  fold(answer: string): string {
    if (answer.length < 2 * LONG_CHARS && !answer.includes(REFERENCE_IN_JSON)) return answer;
    const key = this.store.value<number>("SELECT coalesce(max(id), 0) + 1 AS value FROM request_keys")!;
    const folded = JSON.stringify(JSON.parse(answer), (_, value) => {
      const isFolded = typeof value === "string" && (value.length >= LONG_CHARS || value.startsWith(REFERENCE));
      return isFolded ? REFERENCE + this.#keep(JSON.stringify(value), key) : value;
    });
    if (this.#bytesSinceTrim > this.bytesMax / 8) this.#trim();
    return folded;
  }

  /** The answer as it was first given, or undefined if one of its texts had to go. */
  unfold(folded: string): string | undefined {
    if (!folded.includes(REFERENCE_IN_JSON)) return folded;
    let isWhole = true;
    const answer = JSON.stringify(JSON.parse(folded), (_, value) => {
      if (typeof value !== "string" || !value.startsWith(REFERENCE)) return value;
      const json = this.store.value<string>("SELECT json AS value FROM key_texts WHERE digest = ?", value.slice(1));
      isWhole &&= json !== undefined;
      return JSON.parse(json ?? "null");
    });
    return isWhole ? answer : undefined;
  }

  /** Forgets the texts whose keys are all gone. */
  forgetUnused(): void {
    const oldestKey = this.store.value<number>("SELECT min(id) AS value FROM request_keys") ?? Number.MAX_SAFE_INTEGER;
    this.store.run("DELETE FROM key_texts WHERE lastKey < ?", oldestKey);
  }

  #keep(json: string, key: number): string {
    const digest = hash("sha256", json, "base64");
    if (this.store.run("UPDATE key_texts SET lastKey = ? WHERE digest = ?", key, digest) > 0) return digest;
    const bytes = Buffer.byteLength(json);
    this.store.run("INSERT INTO key_texts VALUES (?, ?, ?, ?)", digest, key, bytes, json);
    this.#bytesSinceTrim += bytes;
    return digest;
  }

  /** Drops those that were used longest ago, and leaves room for what is added before the next trim. */
  #trim(): void {
    this.#bytesSinceTrim = 0;
    this.store.run(
      `DELETE FROM key_texts WHERE rowid IN (SELECT text FROM
        (SELECT rowid AS text, sum(bytes) OVER (ORDER BY lastKey DESC) AS total FROM key_texts) WHERE total > ?)`,
      this.bytesMax * 7 / 8,
    );
  }
}

import { Buffer } from "node:buffer";
import { hash } from "node:crypto";
import { RoostError } from "../../protocol/errors.ts";
import { KEY_BYTES_MAX, KEY_LIFE_MS, KEY_TEXT_BYTES_MAX, KEYS_MAX } from "../../protocol/limits.ts";
import { excerpt } from "../../protocol/text.ts";
import { KeyTexts } from "./key_texts.ts";
import type { Store } from "./store.ts";

export const REQUEST_KEYS_SCHEMA = `
  CREATE TABLE request_keys (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    at INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    answer TEXT NOT NULL
  );`;

const TRIM_EVERY = 256;
/** Keys deleted in one step, so that no request waits long for it. */
const TRIM_MAX = 4 * TRIM_EVERY;

export interface KeyedRequest {
  /** The key together with its caller, since two callers may choose the same one. */
  key: string;
  fingerprint: string;
}

/** A client shortens `waitMs` when it retries, so that is no part of what is asked. */
export function keyedRequest(caller: string, key: string, op: string, args: object): KeyedRequest {
  const asked = JSON.stringify("waitMs" in args ? { ...args, waitMs: undefined } : args);
  return { key: `${caller} ${JSON.stringify(key)}`, fingerprint: hash("sha1", op + asked, "base64").slice(0, 16) };
}

/** The first answers of keyed changes, which commit together with those changes. */
export class RequestKeys {
  readonly #texts: KeyTexts;
  #bytesSinceTrim = 0;

  constructor(
    private readonly store: Store,
    private readonly keysMax: number = KEYS_MAX,
    private readonly bytesMax: number = KEY_BYTES_MAX,
    textBytesMax: number = KEY_TEXT_BYTES_MAX,
  ) {
    this.#texts = new KeyTexts(store, textBytesMax);
  }

  /** The answer's JSON, if this change has been made already. */
  recall({ key, fingerprint }: KeyedRequest): string | undefined {
    const known = this.store.get<{ fingerprint: string; answer: string }>(
      "SELECT fingerprint, answer FROM request_keys WHERE key = ?",
      key,
    );
    if (!known) return undefined;
    const shown = excerpt(key.slice(key.indexOf(" ")), 140);
    if (known.fingerprint !== fingerprint) {
      throw new RoostError("bad_request", `The key ${shown} was used for another request. Give each change its own`);
    }
    const answer = this.#texts.unfold(known.answer);
    if (answer !== undefined) return answer;
    throw new RoostError("conflict", `The change with the key ${shown} was made, but its answer is no longer kept`);
  }

  remember({ key, fingerprint }: KeyedRequest, answer: string): void {
    const folded = this.#texts.fold(answer);
    const bytes = key.length + Buffer.byteLength(folded);
    const sql = `INSERT INTO request_keys (key, at, fingerprint, answer, bytesSoFar)
      VALUES (?, ?, ?, ?, ? + coalesce((SELECT bytesSoFar FROM request_keys ORDER BY id DESC LIMIT 1), 0))`;
    const id = this.store.insert(sql, key, this.store.now(), fingerprint, folded, bytes);
    this.#bytesSinceTrim += bytes;
    // Age is left to the housekeeping, which knows whether the clock can be trusted.
    if (id % TRIM_EVERY === 0 || this.#bytesSinceTrim > this.bytesMax / TRIM_EVERY) this.trim(0);
  }

  /** Forgets some of the keys that are too old, too many or too large. Returns whether there may be more of them. */
  trim(expiredAt: number = this.store.now() - KEY_LIFE_MS): boolean {
    this.#bytesSinceTrim = 0;
    const end = (order: "ASC" | "DESC"): Record<"id" | "at" | "bytesSoFar", number> | undefined =>
      this.store.get(`SELECT id, at, bytesSoFar FROM request_keys ORDER BY id ${order} LIMIT 1`);
    const [oldest, newest] = [end("ASC"), end("DESC")];
    if (!oldest || !newest) return false;
    const [surplusUpTo, surplusBytes] = [newest.id - this.keysMax, newest.bytesSoFar - this.bytesMax];
    if (oldest.id > surplusUpTo && oldest.bytesSoFar > surplusBytes && oldest.at >= expiredAt) return false;
    const sql = "DELETE FROM request_keys WHERE id < ? AND (id <= ? OR bytesSoFar <= ? OR at < ?)";
    const deleted = this.store.run(sql, oldest.id + TRIM_MAX, surplusUpTo, surplusBytes, expiredAt);
    this.#texts.forgetUnused();
    return deleted > 0;
  }
}

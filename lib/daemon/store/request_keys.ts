import { hash } from "node:crypto";
import { RoostError } from "../../protocol/errors.ts";
import { KEY_LIFE_MS, KEYS_MAX } from "../../protocol/limits.ts";
import { excerpt } from "../../protocol/text.ts";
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
  constructor(private readonly store: Store, private readonly keysMax: number = KEYS_MAX) {}

  /** The answer's JSON, if this change has been made already. */
  recall({ key, fingerprint }: KeyedRequest): string | undefined {
    const known = this.store.get<{ fingerprint: string; answer: string }>(
      "SELECT fingerprint, answer FROM request_keys WHERE key = ?",
      key,
    );
    if (known && known.fingerprint !== fingerprint) {
      const shown = excerpt(key.slice(key.indexOf(" ")), 140);
      throw new RoostError("bad_request", `The key ${shown} was used for another request. Give each change its own`);
    }
    return known?.answer;
  }

  remember({ key, fingerprint }: KeyedRequest, answer: string): void {
    const sql = "INSERT INTO request_keys (key, at, fingerprint, answer) VALUES (?, ?, ?, ?)";
    if (this.store.insert(sql, key, this.store.now(), fingerprint, answer) % TRIM_EVERY === 0) this.trim();
  }

  /** Forgets some of the keys that are too old or too many. Returns whether there may be more of them. */
  trim(): boolean {
    const oldest = this.store.get<{ id: number; at: number }>("SELECT id, at FROM request_keys ORDER BY id LIMIT 1");
    if (!oldest) return false;
    const surplusUpTo = this.store.value<number>("SELECT max(id) AS value FROM request_keys")! - this.keysMax;
    const expiredAt = this.store.now() - KEY_LIFE_MS;
    if (oldest.id > surplusUpTo && oldest.at >= expiredAt) return false;
    const sql = "DELETE FROM request_keys WHERE id < ? AND (id <= ? OR at < ?)";
    return this.store.run(sql, oldest.id + TRIM_MAX, surplusUpTo, expiredAt) > 0;
  }
}

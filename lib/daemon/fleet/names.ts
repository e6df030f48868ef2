import { RoostError } from "../../protocol/errors.ts";
import { NAME_MAX } from "../../protocol/limits.ts";
import type { Store } from "../store/store.ts";

const RESERVED = /^(user|hub|concierge|roost|s\d+)$/;

/** Also catches other case, wide letters and invisible characters, which would pass for the name on a screen. */
function isReserved(name: string): boolean {
  return RESERVED.test(name.normalize("NFKC").replace(/[\s\p{Default_Ignorable_Code_Point}]/gu, "").toLowerCase());
}

function holderOf(store: Store, name: string): string | undefined {
  return store.value("SELECT id AS value FROM sessions WHERE name = ? AND endedAt IS NULL", name);
}

/** Refuses a name that would pass for the user, for roost itself or for a session's id. */
export function refuseReservedName(name: string): void {
  if (isReserved(name)) throw new RoostError("bad_request", `The name "${name}" is reserved. Choose another`);
}

/** Refuses a name that is reserved, or that a live session other than `session` has. */
export function requireFreeName(store: Store, name: string, session?: string): void {
  refuseReservedName(name);
  const holder = holderOf(store, name);
  if (holder && holder !== session) {
    throw new RoostError("conflict", `The session ${holder} is already called "${name}". Choose another name`);
  }
}

/** `wish`, or `wish-2`, `wish-3` and so on if that is taken. */
export function freeName(store: Store, wish: string): string {
  const stem = [...wish].slice(0, NAME_MAX - 6).join("");
  let name = wish;
  for (let suffix = 2; isReserved(name) || holderOf(store, name); suffix++) name = `${stem}-${suffix}`;
  return name;
}

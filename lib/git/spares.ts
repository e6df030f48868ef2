/**
 * Checkouts that nobody is using. Those named `task-` are taken by renaming them, so any process may take one. Those
 * named `check-` stay where they are and belong to the repository's clerk.
 */
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent } from "../platform/files.ts";
import { exists } from "../platform/home.ts";
import { errnoOf } from "../protocol/errors.ts";
import { deleteCheckout, moveCheckout, removeBelow, resetCheckout } from "./clean_checkout.ts";
import type { Lender } from "./lender.ts";

const TASK_SPARES_MAX = 32;

/** Lies beside a spare that still has what ran in it left, and holds the patterns of what may stay. */
const usedMarkOf = (top: string): string => `${top}.used`;

function namesIn(spares: string, prefix: string): string[] {
  return (exists(spares) ? readdirSync(spares) : []).filter((name) => name.startsWith(prefix) && !name.includes("."));
}

function markUsed(top: string, cache: string[]): void {
  writeFileSync(usedMarkOf(top), JSON.stringify(cache));
}

/** Returns false if another process was faster. */
function tryTake(spare: string, to: string): boolean {
  try {
    moveCheckout(spare, to);
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return false;
    throw error;
  }
  rmSync(usedMarkOf(spare), { force: true });
  return true;
}

/** The folder for the checks of one slot. */
export function checkSpare(spares: string, lender: Lender, slot: number | string, cache: string[]): string {
  const top = `${spares}/check-${lender.kind}-${slot}`;
  mkdirSync(spares, { recursive: true });
  markUsed(top, cache);
  return top;
}

/** Moves a spare to `to`, if there is one that suits the lender. */
export function takeSpare(spares: string, lender: Lender, to: string): void {
  namesIn(spares, `task-${lender.kind}-`).some((name) => tryTake(`${spares}/${name}`, to));
}

/** Makes a task's checkout a spare. It is cleaned when it is next used or scrubbed, so this takes no time. */
export async function makeSpare(spares: string, lender: Lender, top: string, cache: string[]): Promise<void> {
  const spare = `${spares}/task-${lender.kind}-${crypto.randomUUID().slice(0, 8)}`;
  const draft = `${spare}.draft`;
  mkdirSync(spares, { recursive: true });
  moveCheckout(top, draft);
  if (namesIn(spares, "task-").length >= TASK_SPARES_MAX) return await deleteCheckout(draft);
  // A Python environment holds its own path, and would lead the next task to another's files.
  for (const path of cache.filter((path) => exists(join(draft, path, "pyvenv.cfg")))) await removeBelow(draft, path);
  markUsed(spare, cache);
  moveCheckout(draft, spare);
}

/** The spares that still hold what setup, a worker or a check left, which may be large or secret. */
export function usedSpares(spares: string): string[] {
  return namesIn(spares, "").map((name) => `${spares}/${name}`).filter((top) => exists(usedMarkOf(top)));
}

/** Leaves only the base's files and the cached paths in a spare. No check may be running in it. */
export async function scrubSpare(lender: Lender, top: string): Promise<void> {
  const [draft, cache] = [`${top}.draft`, JSON.parse(readIfPresent(usedMarkOf(top)) || "[]")];
  await deleteCheckout(draft);
  if (!tryTake(top, draft)) return;
  if (!lender.baseTip || !top.includes(`-${lender.kind}-`)) return await deleteCheckout(draft);
  await resetCheckout(lender, { ...lender.place, cwd: draft }, lender.baseTip, { cache })
    .then(() => moveCheckout(draft, top), () => deleteCheckout(draft));
}

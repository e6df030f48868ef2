import { readdirSync, rmSync, statSync } from "node:fs";
import { readIfPresent } from "../platform/files.ts";
import { usersOfFolder } from "../platform/folder_user.ts";
import { exists } from "../platform/home.ts";
import type { Checkout } from "../protocol/gate.ts";
import { addKnownCommits, knownCommits, linkRepository, SET_ASIDE } from "./borrowed_repository.ts";
import { type CheckoutNotes, notesFileOf, readNotes } from "./checkout_notes.ts";
import type { Lender } from "./lender.ts";
import { fromRaw } from "./raw_path.ts";
import { looseTipOf, refsInFiles } from "./ref_files.ts";
import { isAncestor, refOf, tipOf } from "./repository.ts";
import { isKnownToBeOn } from "./repository_of.ts";
import { git, type GitPlace, tryGit } from "./run_git.ts";

/** A task's checkout that is there, with all that the steps which act on it need. */
export interface TaskCheckout extends Checkout {
  lender: Lender;
  /** At the checkout's top. */
  place: GitPlace;
  notes: CheckoutNotes;
  /** A worker may be running in it, so none of its files may be changed. */
  isInUse?: boolean;
}

/** What git keeps while an operation waits to be continued. A merge is not among them: committing concludes it. */
const UNFINISHED = { "rebase-merge": "rebase", "rebase-apply": "rebase or am", "sequencer": "cherry-pick or revert" };

export function isIntact(top: string): boolean {
  // A power cut may leave the notes empty.
  return exists(`${top}/.git/HEAD`) && exists(notesFileOf(top)) && statSync(notesFileOf(top)).size > 0;
}

/** The checkout, linked to the user's repository as that is now. Undefined unless it is there and whole. */
export function findCheckout(lender: Lender, checkout: Checkout): TaskCheckout | undefined {
  const notes = isIntact(checkout.path) ? readNotes(checkout.path) : undefined;
  if (!notes) return undefined;
  linkRepository(lender, checkout.path);
  return { ...checkout, lender, place: { ...lender.place, cwd: checkout.path }, notes };
}

/** Removes the locks that a killed git left, unless a git is still at work in the checkout. */
export async function clearDeadLocks({ path }: TaskCheckout): Promise<void> {
  const inRefs = readdirSync(`${path}/.git/refs`, { recursive: true }).map((name) => `refs/${name}`);
  const locks = [...readdirSync(`${path}/.git`), ...inRefs].filter((name) => name.endsWith(".lock"));
  if (locks.length === 0 || (await usersOfFolder(path)).some(({ name }) => name === "git")) return;
  for (const lock of locks) rmSync(`${path}/.git/${lock}`, { force: true });
}

/** The commit of HEAD, if that stands for all the work on the task's branch. Else what the worker must do first. */
export async function readHead(
  { path, place, branch }: TaskCheckout,
): Promise<{ head: string; isOnBranch: boolean } | { problem: string }> {
  for (const [name, operation] of Object.entries(UNFINISHED)) {
    if (exists(`${path}/.git/${name}`)) return { problem: `A git ${operation} is half done. Continue it or abort it` };
  }
  const loose = isKnownToBeOn(path, branch) && looseTipOf(path, refOf(branch));
  if (loose) return { head: loose, isOnBranch: true };
  const { ok, stdout } = await tryGit(place, ["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"]);
  const [head = "", name = ""] = stdout.split("\n");
  if (ok && name === refOf(branch)) return { head, isOnBranch: true };
  const own = await tipOf(place, branch);
  if (!ok || (own && !await isAncestor(place, own, head))) {
    const there = name.startsWith("refs/") ? `the branch ${name.replace(refOf(""), "")}` : "a commit";
    return { problem: `The checkout is on ${there}, which lacks commits of ${branch}. Put the work on ${branch}` };
  }
  return { head, isOnBranch: false };
}

/** Puts HEAD back on the task's branch and gives its commit, or says what the worker must do first. */
export async function rejoinBranch(checkout: TaskCheckout): Promise<string | { problem: string }> {
  const { path, place, branch } = checkout;
  const found = await readHead(checkout);
  if ("problem" in found) return found;
  const { head, isOnBranch } = found;
  if (isOnBranch) return head;
  await git(place, ["update-ref", refOf(branch), head]);
  await git(place, ["symbolic-ref", "HEAD", refOf(branch)]);
  addKnownCommits(path, [head]);
  return head;
}

/** The stash, the set-aside work, the branches and the detached heads that hold commits which nothing else has. */
export async function strayRefsOf({ path, place, branch }: TaskCheckout): Promise<string[]> {
  const known = knownCommits(path);
  const names = ["refs/heads", "refs/stash", SET_ASIDE];
  const listing = refsInFiles(path, names)?.entries().map(([name, id]) => `${id} ${fromRaw(name)}`) ??
    (await git(place, ["for-each-ref", "--format=%(objectname) %(refname)", ...names])).split("\n");
  // Only the reflog has a commit that was made on a detached HEAD and then left.
  const reflog = readIfPresent(`${path}/.git/logs/HEAD`) ?? "";
  const left = new Set(
    reflog.matchAll(/^(\w+) .*\tcheckout: moving from [0-9a-f]{40,} to /gm).map(([, id]) => `${id} ${id}`),
  );
  const unknown = [...listing, ...left].map((line) => line.split(" ") as [string, string])
    .filter(([id, name]) => id && !known.has(id) && name !== refOf(branch));
  if (unknown.length === 0) return [];
  const input = [...unknown.map(([id]) => id), "^HEAD", ...[...known].map((id) => `^${id}`), ""].join("\n");
  const own = new Set((await git(place, ["rev-list", "--ignore-missing", "--stdin"], { input })).split("\n"));
  return unknown.filter(([id]) => own.has(id)).map(([, name]) => name);
}

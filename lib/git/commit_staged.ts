import { writeFileSync } from "node:fs";
import { exists } from "../platform/home.ts";
import { runHook } from "./hooks.ts";
import type { Committer } from "./repository.ts";
import { fieldsOf, git, type GitPlace, tryGit } from "./run_git.ts";
import type { TaskCheckout } from "./task_checkout.ts";

/** How often a commit is made again because a hook has changed its files, as a formatter does. */
const REFORMATS_MAX = 2;

/** What an operation that `git commit` concludes has left in the git folder. */
const TO_CONCLUDE = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "MERGE_MSG", "SQUASH_MSG"];

/**
 * Whether `git commit` would do more here than `git commit-tree` and a move of HEAD. It looks at every file again, which
 * takes 80 ms with 50,000.
 */
export function needsGitCommit({ cwd, hasHooks, signs }: Committer): boolean {
  return hasHooks || signs || TO_CONCLUDE.some((name) => exists(`${cwd}/.git/${name}`));
}

export type Committed = { message: string; concern?: string } | { problem: string };

/**
 * Commits the checkout's index, through the user's hooks.
 *
 * @param messages The first that the hooks take is used. If they take none, that is not the worker's fault: the commit
 * is made all the same, and goes to the user.
 */
export async function commitStaged(checkout: TaskCheckout, place: Committer, messages: string[]): Promise<Committed> {
  const flags = new Set(["--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"]);
  let chosen: { message: string; concern?: string } | undefined;
  for (let reformats = 0;;) {
    const message = chosen?.message ?? messages[0]!;
    const result = await tryGit(place, ["commit", ...flags], { input: message, hooks: true });
    const refusal = { problem: `git refused the commit (a hook, or signing):\n${result.stderr.trim()}` };
    if (result.timedOut) return refusal;
    if (place.hasHooks && reformats++ < REFORMATS_MAX && await stageReformatted(checkout)) {
      if (result.ok) flags.add("--amend");
      continue;
    }
    if (result.ok) return { ...chosen, message };
    if (chosen) return refusal;
    chosen = await chooseMessage(place, messages);
    if (chosen.concern) {
      if (!(await runHook(place, "pre-commit")).ok) return refusal;
      flags.add("--no-verify");
    }
  }
}

/** Stages the tracked files that a hook has changed, and tells whether there were any. */
async function stageReformatted({ place, notes }: TaskCheckout): Promise<boolean> {
  const byproducts = new Set(notes.byproducts.map(({ path }) => path));
  const listing = await git(place, ["ls-files", "--modified", "-z"], { raw: true });
  const paths = fieldsOf(listing).filter((path) => !byproducts.has(path));
  if (paths.length === 0) return false;
  await git(place, ["update-index", "--remove", "-z", "--stdin"], { raw: true, input: `${paths.join("\0")}\0` });
  return true;
}

async function chooseMessage(place: GitPlace, messages: string[]): Promise<{ message: string; concern?: string }> {
  const file = `${place.cwd}/.git/COMMIT_EDITMSG`;
  let complaint = "";
  for (const message of messages) {
    writeFileSync(file, message);
    await runHook(place, "prepare-commit-msg", file, "message");
    const { ok, stderr, timedOut } = await runHook(place, "commit-msg", file);
    if (ok) return { message };
    complaint ||= stderr.trim();
    if (timedOut) break;
  }
  const advice = "Amend the commit in the checkout, or merge it as it is";
  return { message: messages[0]!, concern: `The commit-msg hook refused its message. ${advice}:\n${complaint}` };
}

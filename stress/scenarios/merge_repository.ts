/** The scratch repository of the merge scenario, with the scripts that work in it and judge it. */
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { git, type GitPlace, tryGit } from "../../lib/git/run_git.ts";
import type { BaseState } from "./merge_checks.ts";

/** A task's title. `list` tasks conflict with each other; `number` tasks merge cleanly and then fail together. */
export const KINDS = ["list", "number", "own"] as const;

/** Writes the line `task ID` in one place. Like an agent, it builds on what it finds, conflict markers included. */
export const WORKER = `
line="task $ROOST_TASK_ID"
case $ROOST_TASK_TITLE in
  own) echo "$line" > "own-$ROOST_TASK_ID" ;;
  list) { grep -v -x -e '[<=>].*' -e "$line" list; echo "$line"; } > list.new; mv list.new list ;;
  number) rm -f numbers/*."$ROOST_TASK_ID"; set -- numbers/*; echo "$line" > "numbers/$#.$ROOST_TASK_ID" ;;
esac`;

export const VERIFY = `! { ls numbers | cut -d. -f1 | sort | uniq -d; grep '^[<=>]' list; } | grep .`;

/** The moments of a merge at which the daemon is killed. */
export const MOMENTS = ["verifying", "files-moved", "base-moved"] as const;

/**
 * A shell line that stops at a moment of a merge, once, when the base has as many commits as the moment's file says.
 * It renames that file to `.reached`, and goes on when that is removed.
 */
export function stopAt(moment: typeof MOMENTS[number]): string {
  const file = `"$MOMENTS/${moment}"`;
  return `if [ -e ${file} ] && [ $(git rev-list --count main) -ge $(cat ${file}) ]; then ` +
    `mv ${file} ${file}.reached; while [ -e ${file}.reached ]; do sleep 0.01; done; fi`;
}

export async function createRepository(place: GitPlace): Promise<void> {
  await git(place, ["init", "--quiet", "--template=", "--initial-branch=main"]);
  const write = (path: string, text: string): void => writeFileSync(`${place.cwd}/${path}`, text, { mode: 0o755 });
  for (const folder of ["numbers", ".git/hooks"]) mkdirSync(`${place.cwd}/${folder}`);
  write("list", "start\n");
  write("numbers/0.start", "start\n");
  await git(place, ["add", "--all"]);
  await git(place, ["-c", "user.name=stress", "-c", "user.email=stress@localhost", "commit", "-qm", "Start"]);
  // git runs the first between updating the checkout's files and moving its branch, and the second after both.
  const isMovingMain = `[ "$1" = prepared ] && while read _ _ ref; do [ "$ref" = refs/heads/main ] && break; done`;
  write(
    ".git/hooks/reference-transaction",
    `#!/bin/sh\n${isMovingMain}\n[ "$ref" = refs/heads/main ] || exit 0\n${stopAt("files-moved")}\n`,
  );
  write(".git/hooks/post-merge", `#!/bin/sh\n[ -d .git ] || exit 0\n${stopAt("base-moved")}\n`);
}

/** Checks out, in a clone at `folder`, every commit that the base has been at or has in its history, and verifies it. */
export async function readBaseStates(place: GitPlace, folder: string): Promise<BaseState[]> {
  const lines = async (...args: string[]): Promise<string[]> => (await git(place, args)).split("\n");
  const commits = new Set([...await lines("rev-list", "main"), ...await lines("rev-list", "--walk-reflogs", "main")]);
  await git(place, ["clone", "--quiet", "--template=", ".", folder]);
  const clone = { ...place, cwd: folder };
  const states: BaseState[] = [];
  for (const commit of commits) {
    await git(clone, ["checkout", "--quiet", "--detach", commit]);
    const verifies = await promisify(execFile)("/bin/sh", ["-c", VERIFY], clone).then(() => true, () => false);
    states.push({ commit, verifies });
  }
  return states;
}

/** What `git fsck` objects to. */
export async function fsckComplaints(place: GitPlace): Promise<string[]> {
  const { ok, stdout, stderr } = await tryGit(place, ["fsck", "--full", "--strict", "--no-dangling", "--no-progress"]);
  return `${stdout}${stderr}${ok ? "" : "\ngit fsck failed"}`.split("\n").filter(Boolean);
}

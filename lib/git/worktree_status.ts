import { existsSync } from "node:fs";
import { lstat, rm } from "node:fs/promises";
import { join } from "node:path";
import { RoostError } from "../protocol/errors.ts";
import { fieldsOf, git, type GitPlace } from "./run_git.ts";
import { readNotes, updateNotes } from "./worktree_notes.ts";

export interface Change {
  /** From the top of the worktree. It ends in a slash if it is a repository of its own. */
  path: string;
  /** `submodule`: files inside one have changed, which no commit of this repository can hold. */
  kind: "tracked" | "untracked" | "unmerged" | "submodule";
}

export interface WorktreeStatus {
  commit: string;
  /** Undefined when HEAD is detached. */
  branch: string | undefined;
  /** What somebody changed and did not commit. */
  changes: Change[];
  /** What a setup or verify command left and nobody touched since. It is no part of the task's work. */
  byproducts: Change[];
}

/** By a status line's first character: its kind, and how many fields come before the path. */
const ENTRIES: Record<string, [Change["kind"], number]> = {
  "1": ["tracked", 8],
  "u": ["unmerged", 10],
  "?": ["untracked", 1],
};

/** The state of the task's worktree whose top is `place.cwd`. */
export async function worktreeStatus(place: GitPlace): Promise<WorktreeStatus> {
  // Without its .git file, git would look further up and might find some other repository.
  if (!existsSync(join(place.cwd, ".git"))) {
    throw new RoostError("conflict", `${place.cwd} is no longer a git worktree. Run: git worktree repair`);
  }
  const [output, notes] = await Promise.all([
    git(place, ["status", "--porcelain=v2", "-z", "--branch", "--no-renames", "-uall", "--ignore-submodules=none"]),
    readNotes(place.cwd),
  ]);
  const known = new Map(notes?.byproducts);
  const status: WorktreeStatus = { commit: "", branch: undefined, changes: [], byproducts: [] };
  for (const line of fieldsOf(output)) {
    const words = line.split(" ");
    const entry = ENTRIES[words[0]!];
    if (entry) {
      const kind = words[0] === "1" && /^S.(M|.U)/.test(words[2]!) ? "submodule" : entry[0];
      const change = { kind, path: words.slice(entry[1]).join(" ") };
      const untouched = known.has(change.path) && known.get(change.path) === await fingerprint(place, change);
      (untouched ? status.byproducts : status.changes).push(change);
    } else if (words[1] === "branch.oid") status.commit = words[2]!;
    else if (words[1] === "branch.head" && words[2] !== "(detached)") status.branch = words[2];
  }
  return status;
}

/** Notes all that is uncommitted as by-products. Call it after a command that ran in a worktree with no changes. */
export async function noteByproducts(place: GitPlace): Promise<void> {
  const { changes, byproducts } = await worktreeStatus(place);
  if (changes.length === 0) return;
  const noted: [string, string][] = [];
  for (const change of [...byproducts, ...changes]) noted.push([change.path, await fingerprint(place, change)]);
  await updateNotes(place.cwd, { byproducts: noted });
}

/** Deletes untracked by-products, and puts tracked ones back as they were committed. */
export async function discardByproducts(place: GitPlace, byproducts: Change[]): Promise<void> {
  const tracked: string[] = [];
  for (const { path, kind } of byproducts) {
    if (kind === "untracked") await rm(join(place.cwd, path), { recursive: true, force: true });
    else tracked.push(`:(literal)${path}`);
  }
  if (tracked.length === 0) return;
  await git(place, ["restore", "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul"], {
    input: tracked.join("\0"),
  });
}

function fingerprint(place: GitPlace, { path }: Change): Promise<string> {
  return lstat(join(place.cwd, path)).then(({ size, mtimeMs, mode }) => `${size} ${mtimeMs} ${mode}`, () => "absent");
}

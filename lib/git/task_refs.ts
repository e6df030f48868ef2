/**
 * A task's refs in the user's repository. The branch is for the user to see and to use. The hidden ones keep the
 * task's commits safe from `git gc`, whatever the user does to the branch or to the base.
 */
import { basename, dirname } from "node:path";
import { withoutSession } from "../platform/environment.ts";
import { type Change, TASK_BRANCH_PREFIX } from "../protocol/gate.ts";
import { isOnlyCheckout, refsInFiles } from "./ref_files.ts";
import { isAncestor, refOf } from "./repository.ts";
import { isKnownToBeOn } from "./repository_of.ts";
import { git, type GitPlace } from "./run_git.ts";

/**
 * `start` is what the checkout stands on. `fork` and `tip` are the last change. `shown` is where roost last put the
 * branch. `basis` is its pull request's. `draft` is later work that has no checkout here, and
 * `draftFork` is what that stands on. `doubts` lists, in its message, the reasons for a review that only its last checkout knew.
 */
const HIDDEN = ["start", "fork", "tip", "shown", "basis", "draft", "draftFork", "doubts"] as const;
export const TASK_REF_NAMES = [...HIDDEN, "branch"] as const;

export type TaskRefs = { [Name in typeof TASK_REF_NAMES[number]]?: string } & {
  /** The user's checkout that has the branch, if one does. */
  checkedOutIn?: string;
};

export type RefChanges = { [Name in typeof TASK_REF_NAMES[number]]?: string | null };

/** Writes to the user's repository for a process that can only read it, and only what belongs to one task. */
export interface TaskWriter {
  /** Set on another machine, whose copy of the repository has no task's refs. */
  readRefs?(): Promise<TaskRefs>;
  writeRefs(known: TaskRefs, changes: RefChanges): Promise<void>;
  takeObjects(fork: string, tip: string): Promise<void>;
}

export const NO_DRAFT: RefChanges = { draft: null, draftFork: null, doubts: null };

const hiddenRefOf = (branch: string, name: string): string =>
  `refs/roost/${branch.replace(TASK_BRANCH_PREFIX, "")}/${name}`;

export async function readTaskRefs(repository: GitPlace, branch: string): Promise<TaskRefs> {
  if (repository.writer?.readRefs) return await repository.writer.readRefs();
  const { cwd } = repository;
  const names = [refOf(branch), dirname(hiddenRefOf(branch, "tip"))];
  const format = "--format=%(refname)%00%(objectname)%00%(worktreepath)";
  const listing = isOnlyCheckout(cwd) && !isKnownToBeOn(cwd, branch) && refsInFiles(cwd, names) ||
    (await git(repository, ["for-each-ref", format, ...names])).split("\n").filter(Boolean)
      .map((line) => line.split("\0"));
  const refs: TaskRefs = {};
  for (const [name, id, worktree] of listing as Iterable<string[]>) {
    if (name === refOf(branch)) Object.assign(refs, { branch: id, checkedOutIn: worktree || undefined });
    else refs[basename(name!) as typeof HIDDEN[number]] = id;
  }
  return refs;
}

/** The commit that the user has moved the task's branch to, if they have. */
export function usersTipOf({ branch, shown }: TaskRefs): string | undefined {
  return branch === shown ? undefined : branch;
}

/** Sets refs, or deletes those given as null, all or none. The branch moves only if it is still as `known` has it. */
export async function writeTaskRefs(
  repository: GitPlace,
  branch: string,
  known: TaskRefs,
  changes: RefChanges,
): Promise<void> {
  if (repository.writer) return await repository.writer.writeRefs(known, changes);
  const lines = Object.entries(changes).filter(([name, id]) => (id ?? undefined) !== known[name as keyof TaskRefs])
    .map(([name, id]) => {
      if (name !== "branch") {
        return id ? `update ${hiddenRefOf(branch, name)} ${id}\n` : `delete ${hiddenRefOf(branch, name)}\n`;
      }
      if (!known.branch) return `create ${refOf(branch)} ${id}\n`;
      return id ? `update ${refOf(branch)} ${id} ${known.branch}\n` : `delete ${refOf(branch)} ${known.branch}\n`;
    });
  if (lines.length === 0) return;
  // A git that is killed here would leave locks in the user's repository, so it is neither stopped nor swept.
  const place = { ...repository, env: withoutSession(repository.env), signal: undefined };
  // Only work must outlast a power cut. The other refs are written again at the next attempt.
  await git(place, ["update-ref", "-m", "roost", "--stdin"], {
    input: lines.join(""),
    durable: Boolean(changes.tip ?? changes.draft ?? changes.doubts),
  });
}

export function deleteTaskRefs(repository: GitPlace, branch: string, known: TaskRefs): Promise<void> {
  return writeTaskRefs(
    repository,
    branch,
    known,
    Object.fromEntries(TASK_REF_NAMES.map((name) => [name, null])),
  );
}

/**
 * Records a change whose commits the user's repository has. Returns false if the branch could not follow, because the
 * user has it checked out or has committed to it.
 */
export async function recordChange(
  repository: GitPlace,
  branch: string,
  refs: TaskRefs,
  { fork, tip }: Pick<Change, "fork" | "tip">,
): Promise<boolean> {
  const usersTip = usersTipOf(refs);
  const hasUsersCommits = usersTip !== undefined && usersTip !== tip && !await isAncestor(repository, usersTip, tip);
  const follows = refs.branch === tip || (!hasUsersCommits && !refs.checkedOutIn);
  await writeTaskRefs(repository, branch, refs, { fork, tip, ...NO_DRAFT, ...follows && { branch: tip, shown: tip } });
  return !hasUsersCommits;
}

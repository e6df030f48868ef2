/**
 * A task's refs in the user's repository. The branch is for the user to see and to use. The hidden ones keep the
 * task's commits safe from `git gc`, whatever the user does to the branch or to the base.
 */
import { Buffer } from "node:buffer";
import { basename } from "node:path";
import { withoutSession } from "../platform/environment.ts";
import { type Change, TASK_BRANCH_PREFIX } from "../protocol/gate.ts";
import { isAncestor, refOf } from "./repository.ts";
import { git, gitFailure, type GitPlace, type RunningGit, startGit } from "./run_git.ts";

/** `start` is what the checkout stands on. `fork` and `tip` are the last change. `shown` is where roost last put the branch. */
const HIDDEN = ["start", "fork", "tip", "shown"] as const;
/** A pack with more objects than this is kept whole, as `git fetch` would keep it. */
const UNPACK_MAX = 100;

export type TaskRefs = { [Name in typeof HIDDEN[number] | "branch"]?: string } & {
  /** The user's checkout that has the branch, if one does. */
  checkedOutIn?: string;
};

const hiddenRefOf = (branch: string, name: string): string =>
  `refs/roost/${branch.replace(TASK_BRANCH_PREFIX, "")}/${name}`;

export async function readTaskRefs(repository: GitPlace, branch: string): Promise<TaskRefs> {
  const format = "--format=%(refname)%00%(objectname)%00%(worktreepath)";
  const listing = await git(repository, ["for-each-ref", format, refOf(branch), hiddenRefOf(branch, "")]);
  const refs: TaskRefs = {};
  for (const [name, id, worktree] of listing.split("\n").filter(Boolean).map((line) => line.split("\0"))) {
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
  changes: { [Name in typeof HIDDEN[number] | "branch"]?: string | null },
): Promise<void> {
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
  // Only a change must outlast a power cut. The other refs are written again at the next attempt.
  await git(place, ["update-ref", "-m", "roost", "--stdin"], { input: lines.join(""), durable: Boolean(changes.tip) });
}

export function deleteTaskRefs(repository: GitPlace, branch: string, known: TaskRefs): Promise<void> {
  return writeTaskRefs(
    repository,
    branch,
    known,
    Object.fromEntries([...HIDDEN, "branch"].map((name) => [name, null])),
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
  await writeTaskRefs(repository, branch, refs, { fork, tip, ...follows && { branch: tip, shown: tip } });
  return !hasUsersCommits;
}

/** Copies the objects of a change from one repository to another. `revisions` is as for `git rev-list`. */
export async function copyObjects(
  from: GitPlace,
  to: GitPlace,
  revisions: string[],
  flags: string[] = [],
): Promise<void> {
  const packArgs = ["pack-objects", "--quiet", "--revs", "--stdout", "--delta-base-offset", ...flags];
  const pack = startGit(from, packArgs);
  pack.stdin?.end(`${revisions.join("\n")}\n`);
  let taker: { running: RunningGit; args: string[] } | undefined;
  pack.stdout?.once("data", (head: Buffer) => {
    // A pack begins with its signature, its version and the number of its objects.
    const args = head.length >= 12 && head.readUInt32BE(8) <= UNPACK_MAX
      ? ["unpack-objects", "-q"]
      : ["index-pack", "--stdin"];
    const running = startGit({ ...to, signal: undefined }, args, { durable: true });
    taker = { running, args };
    running.stdout?.resume();
    running.stdin?.write(head);
    pack.stdout.pipe(running.stdin);
    // A taker that has failed reads no more, and the packer would wait for it for ever.
    running.result.then(({ ok }) => ok, () => false).then((ok) => {
      if (ok) return;
      pack.end();
      pack.stdout.resume();
    });
  });
  const packed = await pack.result;
  const taken = await taker?.running.result;
  if (taken && !taken.ok) throw gitFailure(to, taker!.args, taken);
  if (!packed.ok || !taken) throw gitFailure(from, packArgs, packed);
}

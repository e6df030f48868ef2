import { TASK_TRAILER } from "../../git/commit_work.ts";
import { asCommitter, refOf } from "../../git/repository.ts";
import { fieldsOf, git, gitFailure, type GitPlace, tryGit } from "../../git/run_git.ts";
import type { Worktree } from "../../git/worktree.ts";
import { RoostError } from "../../protocol/errors.ts";

/** A task's branch on top of the base. `onto` is the base's commit and `tip` the branch's, as they were read. */
export type Combined =
  | { kind: "candidate"; commit: string; onto: string; tip: string }
  | { kind: "contained"; onto: string; tip: string }
  | { kind: "conflict"; files: string[]; onto: string; tip: string };

/**
 * Builds the commit that the base would move to. It touches no branch and no file, so a crash here costs nothing.
 *
 * The base gains one first-parent commit for a task, so every commit on that line has been verified. roost's own
 * commits, one for each attempt, are squashed into it. A worker's commits are kept, behind a merge commit if need be.
 */
export async function combine(repository: GitPlace, { branch, base }: Worktree, message: string): Promise<Combined> {
  const refs = await git(repository, [
    "for-each-ref",
    "--format=%(refname) %(objectname) %(tree)",
    refOf(base),
    refOf(branch),
  ]);
  const read = (name: string): [string, string] => {
    const line = refs.split("\n").find((line) => line.startsWith(`${refOf(name)} `));
    if (!line) throw new RoostError("not_found", `The branch "${name}" no longer exists in ${repository.cwd}`);
    return line.split(" ").slice(1) as [string, string];
  };
  const [onto, baseTree] = read(base);
  const [tip] = read(branch);

  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", onto, tip];
  const format = `--format=%P%x1f%(trailers:key=${TASK_TRAILER},valueonly)%x1f%B%x00`;
  const [merged, log, committer] = await Promise.all([
    tryGit(repository, args),
    git(repository, ["rev-list", "--no-commit-header", format, `${onto}..${tip}`, "--"]),
    asCommitter(repository),
  ]);
  const [tree, ...files] = fieldsOf(merged.stdout);
  if (!tree) throw gitFailure(repository, args, merged);
  if (!merged.ok) return { kind: "conflict", files, onto, tip };
  if (tree === baseTree) return { kind: "contained", onto, tip };

  const commits = fieldsOf(log).map((record) => {
    const [parents, trailer, body] = record.trimStart().split("\x1f");
    return { parents, byRoost: Boolean(trailer), body };
  });
  if (commits.length === 1 && commits[0]!.parents === onto) return { kind: "candidate", commit: tip, onto, tip };
  const squashes = commits.every(({ byRoost }) => byRoost);
  const parents = squashes ? ["-p", onto] : ["-p", onto, "-p", tip];
  const commit = await git(committer, ["commit-tree", ...(committer.signs ? ["-S"] : []), ...parents, tree], {
    // The first commit's message has been through the user's hooks, which may have added to it.
    input: squashes ? commits.at(-1)!.body : message,
  });
  return { kind: "candidate", commit, onto, tip };
}

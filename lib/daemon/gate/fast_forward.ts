import { existsSync } from "node:fs";
import { namesOf, refOf, tipOf } from "../../git/repository.ts";
import { fieldsOf, git, type GitPlace, tryGit } from "../../git/run_git.ts";
import { withoutSession } from "../../platform/environment.ts";

/** `moved`: the base is no longer where the candidate was built. `held`: only the user can clear the way. */
export type Forwarded = { kind: "landed" } | { kind: "moved" } | { kind: "held"; reason: string };

/**
 * Moves `base` from `onto` to its descendant `commit`, with the files of the checkout that has it, if one does.
 * Uncommitted changes, untracked files and ignored files there are never overwritten, stashed or moved.
 */
export async function fastForward(
  repository: GitPlace,
  base: string,
  { onto, commit }: { onto: string; commit: string },
): Promise<Forwarded> {
  const checkout = await checkoutOf(repository, base);
  const tip = checkout?.tip ?? await tipOf(repository, base);
  if (tip === commit) return { kind: "landed" };
  if (tip !== onto) return { kind: "moved" };
  // Nothing may interrupt this step and leave the user's files half updated, so it drops the signal and roost's marks.
  const place = { env: withoutSession(repository.env), umask: repository.umask, cwd: checkout?.path ?? repository.cwd };
  const reason = checkout ? await forwardCheckout(place, base, onto, commit) : await forwardRef(place, base, commit);
  const now = await tipOf(place, base);
  if (now === commit) return { kind: "landed" };
  if (now !== onto || reason === undefined) return { kind: "moved" };
  return { kind: "held", reason };
}

async function checkoutOf(repository: GitPlace, branch: string): Promise<{ path: string; tip: string } | undefined> {
  const list = await git(repository, ["worktree", "list", "--porcelain", "-z"]);
  const entry = list.split("\0\0").map(fieldsOf).find((fields) => fields.includes(`branch ${refOf(branch)}`));
  if (!entry) return undefined;
  const [path, tip] = [entry[0]!.slice("worktree ".length), entry[1]!.slice("HEAD ".length)];
  // In a submodule, or with a separate git folder, git lists that folder in place of the main checkout.
  const isGitFolder = !existsSync(`${path}/.git`) && existsSync(`${path}/HEAD`);
  return { path: isGitFolder ? repository.cwd : path, tip };
}

async function forwardCheckout(
  place: GitPlace,
  base: string,
  onto: string,
  commit: string,
): Promise<string | undefined> {
  const inTheWay = (files: string[]): string =>
    `Uncommitted changes in ${place.cwd} are in the way: ${namesOf(files)}. Commit, stash or move them`;
  // git guards every other uncommitted change, but would bring a deleted file back.
  const deleted = new Set(fieldsOf(await git(place, ["ls-files", "--deleted", "-z"])));
  if (deleted.size > 0) {
    const written = await git(place, ["diff-tree", "-r", "--name-only", "--diff-filter=d", "-z", onto, commit]);
    const files = fieldsOf(written).filter((path) => deleted.has(path));
    if (files.length > 0) return inTheWay(files);
  }
  const flags = ["--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore"];
  const { ok, stderr } = await tryGit(place, ["merge", ...flags, commit]);
  if (ok) return undefined;
  const files = [...stderr.matchAll(/^\t(.+)$/gm)].map((match) => match[1]!);
  return files.length > 0 ? inTheWay(files) : `git would not move ${base} in ${place.cwd}: ${stderr.trim()}`;
}

/** Unlike `update-ref`, a fetch from the repository itself refuses a branch that is being rebased or bisected. */
async function forwardRef(place: GitPlace, base: string, commit: string): Promise<string | undefined> {
  const flags = ["--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules"];
  const { ok, stderr } = await tryGit(place, ["fetch", ...flags, ".", `${commit}:${refOf(base)}`]);
  return ok ? undefined : `git would not move ${base}, which may be in the middle of a rebase: ${stderr.trim()}`;
}

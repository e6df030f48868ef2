import { exists } from "../platform/home.ts";
import { RoostError } from "../protocol/errors.ts";
import { looseTipOf } from "./ref_files.ts";
import { fieldsOf, git, gitFailure, type GitPlace, tryGit } from "./run_git.ts";

/** `git merge-tree --write-tree` came with this version. */
const GIT_VERSION_MIN = "2.38";
/** A filter that hangs costs the start of a pool this long, and the hint that the checkout is dirty. */
const FILTER_PATIENCE_MS = 5000;
const REFLOG_READ_MAX = 1000;
export const FALLBACK_IDENTITY = { name: "roost", email: "roost@localhost" };

/** A place that can commit. `signs` is `commit.gpgSign`, and `hasHooks` is false only if no hook can run. */
export type Committer = GitPlace & { signs: boolean; hasHooks: boolean };

/** What tasks branch from and merge into. */
export interface Base {
  /** The short name of the branch. */
  branch: string;
  /** Where the user stands in the checkout, such as `packages/api/`. Empty at its top. */
  subfolder: string;
  /** Whether the checkout has uncommitted changes to tracked files, which no task's checkout will have. */
  isDirty: boolean;
}

/** @param version What `git version` prints. */
export function requireRecentGit(version: string): void {
  if (version.localeCompare(`git version ${GIT_VERSION_MIN}`, "en", { numeric: true }) >= 0) return;
  throw new RoostError("bad_request", `Worktrees need git ${GIT_VERSION_MIN} or newer, and this is ${version}`);
}

/** The branch that is checked out at `place`. Refuses, with the way out, where there is none to build on. */
export async function currentBase(place: GitPlace): Promise<Base> {
  const up = { searchesUp: true };
  const [version, prefix, head, commit, changes] = await Promise.all([
    git(place, ["version"]),
    tryGit(place, ["rev-parse", "--is-inside-work-tree", "--show-prefix"], up),
    tryGit(place, ["symbolic-ref", "--quiet", "HEAD"], up),
    tryGit(place, ["rev-parse", "--quiet", "--verify", "HEAD"], up),
    tryGit({ ...place, timeoutMs: FILTER_PATIENCE_MS }, ["status", "--porcelain", "-uno"], { ...up, maxBytes: 1 }),
  ]);
  const refuse = (why: string): RoostError => new RoostError("bad_request", why);
  requireRecentGit(version);
  const [inside, subfolder = ""] = prefix.stdout.split("\n");
  if (inside !== "true") {
    const cause = prefix.ok || /not a git repository/.test(prefix.stderr) ? "" : `: ${prefix.stderr.trim()}`;
    throw refuse(`Worktrees need a git checkout, and ${place.cwd} is not in one${cause}`);
  }
  if (!head.ok) {
    throw refuse("HEAD is detached, so there is no branch to merge into. Check one out with: git switch BRANCH");
  }
  if (!commit.ok) {
    throw refuse('This branch has no commits to start from. Make one with: git commit --allow-empty -m "Start"');
  }
  const branch = head.stdout.trim().replace("refs/heads/", "");
  if (isRemoteTracking(branch)) {
    throw refuse(`The name ${branch} reads as a remote's branch. Change it with: git branch -m NAME`);
  }
  return { branch, subfolder, isDirty: changes.stdout !== "" };
}

/** The full name of a branch, which no tag or file of the same name can be mistaken for. */
export function refOf(branch: string): string {
  return isRemoteTracking(branch) ? `refs/${branch}` : `refs/heads/${branch}`;
}

/** Whether a name is spelled as `git branch --all` spells a remote's branches. */
export function isRemoteTracking(branch: string): boolean {
  return branch.startsWith("remotes/");
}

/** The commit that a branch points at, or undefined if there is no such branch. */
export async function tipOf(place: GitPlace, branch: string): Promise<string | undefined> {
  place.signal?.throwIfAborted();
  const loose = looseTipOf(place.cwd, refOf(branch));
  if (loose) return loose;
  const args = ["rev-parse", "--quiet", "--verify", refOf(branch)];
  const result = await tryGit(place, args);
  if (result.status === 1) return undefined;
  if (!result.ok) throw gitFailure(place, args, result);
  return result.stdout.trim();
}

/** Whether `commit` is `descendant` or in its history. False too if either is unknown. */
export async function isAncestor(place: GitPlace, commit: string, descendant: string): Promise<boolean> {
  return (await tryGit(place, ["merge-base", "--is-ancestor", commit, descendant])).ok;
}

/** The commits that the branch has been at lately, the newest first. Even one that the user removed is no task's work. */
export async function recentTipsOf(place: GitPlace, branch: string): Promise<string[]> {
  const [tip, log] = await Promise.all([
    tipOf(place, branch),
    tryGit(place, ["rev-list", "--walk-reflogs", `--max-count=${REFLOG_READ_MAX}`, refOf(branch), "--"]),
  ]);
  return [tip ?? "", ...log.stdout.split("\n")].filter(Boolean);
}

/** `place`, able to commit: as the user, or as roost where git has no identity. */
export async function asCommitter(place: GitPlace): Promise<Committer> {
  const pattern = "^((user|author|committer)\\.(name|email)|commit\\.gpgsign|core\\.hookspath|hook\\..*)$";
  const { stdout } = await tryGit(place, ["config", "-z", "--get-regexp", pattern], { hooks: true });
  return committerWith(
    place,
    new Map(fieldsOf(stdout).map((entry) => entry.split("\n", 2) as [string, string | undefined])),
  );
}

/** Like {@link asCommitter}, where the place's config has been read. */
export function committerWith(place: GitPlace, config: Map<string, string | undefined>): Committer {
  const env = { ...place.env };
  for (const role of ["author", "committer"]) {
    for (const part of ["name", "email"] as const) {
      if (config.get(`${role}.${part}`) || config.get(`user.${part}`) || (part === "email" && env.EMAIL)) continue;
      env[`GIT_${role}_${part}`.toUpperCase()] ||= FALLBACK_IDENTITY[part];
    }
  }
  const signs = config.has("commit.gpgsign") && isTrue(config.get("commit.gpgsign") ?? "true");
  const hasHooks = exists(`${place.cwd}/.git/hooks`) ||
    config.keys().some((key) => /^(core\.hookspath|hook\.)/.test(key));
  return { ...place, env, signs, hasHooks };
}

/** Whether a setting of git's config is on. */
export function isTrue(value: string | undefined): boolean {
  return !/^(false|no|off|0|)$/i.test(value ?? "");
}

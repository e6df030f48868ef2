/** Talks to the remote whose branch is the base. It never prompts and never forces. */
import { withoutSession } from "../platform/environment.ts";
import { RoostError } from "../protocol/errors.ts";
import type { Candidate, Change, Upstream } from "../protocol/gate.ts";
import { excerpt } from "../protocol/text.ts";
import { land, type Landed } from "./land.ts";
import { isAncestor, refOf, tipOf } from "./repository.ts";
import { git, type GitPlace, type GitResult, tryGit } from "./run_git.ts";

/** git has no terminal, and these keep it and its helpers from opening a window instead. */
const NO_PROMPTS = { GIT_ASKPASS: "", SSH_ASKPASS_REQUIRE: "never", GCM_INTERACTIVE: "never" };
/** A connection that has gone silent would otherwise be waited for until git's own timeout. */
const FETCH_TIMEOUT_MS = 5 * 60_000;
/** git's words when another fetch has moved the remote-tracking branch first. */
const RACED = /cannot lock ref|unable to update local ref/;
/** git repeats a URL's user name when it lacks the password, and that name may be a token. */
const LOGIN_IN_URL = /:\/\/[^\s/@]+@/g;
const FETCHES_MAX = 4;

/** The remote could not be reached, or has refused. No work on the task would change that. */
export class RemoteRefusal extends RoostError {
  constructor(what: string, { stdout, stderr }: GitResult) {
    const lines = `${stdout}\n${stderr}`.split("\n").filter((line) =>
      !/^(To |Done$|hint:|error: failed to push|\s*$)/.test(line)
    );
    super("unreachable", `${what}: ${excerpt(lines.join(" ").replace(LOGIN_IN_URL, "://"), 1000)}`);
  }
}

/** The upstream of the user's branch, and the name of its remote-tracking branch. Refuses where it has none. */
export async function findUpstream(place: GitPlace, local: string): Promise<{ base: string; upstream: Upstream }> {
  const format = "--format=%(upstream)%00%(upstream:remotename)%00%(upstream:remoteref)";
  const listing = await git(place, ["for-each-ref", format, refOf(local)], { searchesUp: true });
  const [tracking = "", remote = "", ref = ""] = listing.split("\0");
  if (!tracking.startsWith("refs/remotes/") || !ref.startsWith("refs/heads/")) {
    throw new RoostError(
      "bad_request",
      `${local} has no upstream on a remote. Give it one with: git push -u origin ${local}`,
    );
  }
  return { base: tracking.slice("refs/".length), upstream: { remote, branch: ref.slice("refs/heads/".length), local } };
}

/** Runs a git that talks to a remote, as the user and with their hooks. */
export function callRemote(place: GitPlace, args: string[]): Promise<GitResult> {
  const options = { hooks: true, durable: true, variables: NO_PROMPTS };
  return tryGit({ ...place, env: withoutSession(place.env) }, args, options);
}

/**
 * Brings the remote-tracking branch `base` up to date.
 *
 * @throws {RemoteRefusal}
 */
export async function fetchBase(
  place: GitPlace,
  base: string,
  { remote, branch }: Omit<Upstream, "local">,
): Promise<void> {
  const flags = ["--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules"];
  const args = ["fetch", ...flags, "--", remote, `+refs/heads/${branch}:${refOf(base)}`];
  for (let tries = 1;; tries++) {
    const result = await callRemote({ ...place, timeoutMs: FETCH_TIMEOUT_MS }, args);
    if (result.ok) return;
    if (tries === FETCHES_MAX || !RACED.test(result.stderr)) {
      throw new RemoteRefusal(`Cannot fetch ${branch} from ${remote}`, result);
    }
  }
}

/** Pushes one commit to one branch of a remote, and nothing else. */
export function pushCommit(place: GitPlace, remote: string, commit: string, branch: string): Promise<GitResult> {
  const flags = ["--porcelain", "--no-follow-tags", "--recurse-submodules=no"];
  return callRemote(place, ["push", ...flags, "--", remote, `${commit}:refs/heads/${branch}`]);
}

/**
 * Moves the upstream to a candidate, unless somebody was faster.
 *
 * @throws {RemoteRefusal}
 */
export async function pushCandidate(
  place: GitPlace,
  base: string,
  upstream: Upstream,
  { onto, commit }: Candidate,
): Promise<Landed> {
  const { remote, branch } = upstream;
  // A push would also succeed on a branch that was rewound, and bring back the commits that were removed from it.
  await fetchBase(place, base, upstream);
  if (await tipOf(place, base) !== onto) return { kind: "moved" };
  const result = await pushCommit(place, remote, commit, branch);
  if (result.ok) {
    await tryGit(place, ["update-ref", "-m", "roost: push a task", refOf(base), commit, onto]);
    return { kind: "landed" };
  }
  // The answer may have been lost after the remote took the commit.
  await fetchBase(place, base, upstream).catch(() => place.signal?.throwIfAborted());
  if (await isAncestor(place, commit, refOf(base))) return { kind: "landed" };
  if (await tipOf(place, base) !== onto) return { kind: "moved" };
  throw new RemoteRefusal(`${remote} refused the push to ${branch}`, result);
}

/** Moves the user's branch up to `base`, unless it has commits of its own. Gives why it could not, if so. */
export async function followBase(place: GitPlace, base: string, { local }: Upstream): Promise<string | undefined> {
  const [onto, commit] = await Promise.all([tipOf(place, local), tipOf(place, base)]);
  if (!onto || !commit || onto === commit) return undefined;
  if (!await isAncestor(place, onto, commit)) return "it has commits that are not pushed";
  const landed = await land(place, local, { onto, commit });
  return landed.kind === "landed" ? undefined : landed.kind === "moved" ? "it has just moved" : landed.reason;
}

/** Whether a change has a commit of the user's own branch that the upstream lacks. */
export async function hasUnpushedCommits(
  place: GitPlace,
  base: string,
  { local }: Upstream,
  { fork, tip }: Change,
): Promise<boolean> {
  const own = ["rev-list", "--count", tip, `^${fork}`, `^${refOf(base)}`];
  const localTip = await tipOf(place, local);
  return localTip !== undefined &&
    await git(place, [...own, "--"]) !== await git(place, [...own, `^${localTip}`, "--"]);
}

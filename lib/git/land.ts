/**
 * Moves the base to a candidate, with the files of the user's checkout that has it: whole or not at all. Uncommitted,
 * untracked and ignored files there are never overwritten, stashed or moved.
 */
import { readdirSync, rmSync } from "node:fs";
import { delay } from "../platform/delay.ts";
import { withoutSession } from "../platform/environment.ts";
import { readIfPresent, replaceFile } from "../platform/files.ts";
import { exists, realPathOf } from "../platform/home.ts";
import { formatDuration } from "../protocol/duration.ts";
import { messageOf, RoostError } from "../protocol/errors.ts";
import type { Candidate } from "../protocol/gate.ts";
import { hasHook, runHook } from "./hooks.ts";
import { abandonedClaimOf, lockIndex, outwaitReaders, reserve } from "./index_lock.ts";
import type { Lender } from "./lender.ts";
import { filesUnder, namesOf, type RawPath, statAt } from "./raw_path.ts";
import { isOnlyCheckout } from "./ref_files.ts";
import { refOf, tipOf } from "./repository.ts";
import { commonFolderOf, gitFolderOf, isKnownToBeOn, topOf } from "./repository_of.ts";
import { fieldsOf, git, gitFailure, type GitPlace, type GitResult, startGit, tryGit } from "./run_git.ts";
import { type Difference, differences, diffTrees, isLargeIndex, isSubmodule } from "./trees.ts";
import { editIndex, hasLanded, type Journal, journalFileOf, undoLanding } from "./undo_landing.ts";

/** `moved`: the base is no longer where the candidate was built. `obstructed`: only the user can clear the way. */
export type Landed = { kind: "landed" } | { kind: "moved" } | { kind: "obstructed"; reason: string };

/** How long the user's own git may hold the index, as it does while `git commit -a` waits in an editor. */
const LOCK_PATIENCE_MS = 30_000;
/** How long a merge or a rebase of the user's is given to finish, before it is taken to have stopped. */
const OPERATION_PATIENCE_MS = 1000;
/** Only reached if something stalls, such as the daemon, which must not keep the user from their git. */
const RESERVATION_MS = 3000;
const OPERATIONS = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply", "sequencer"];
/** git's words when it refuses an update before it has touched any file. */
const REFUSED_WHOLE = /not uptodate|would be (overwritten|removed)|would lose|resolve your current index/;
/** git's words when a branch is not at the commit that an update expects. */
const FOUND_ELSEWHERE = /cannot lock ref .*: is at \w+ but expected/;

export async function land(repository: GitPlace, base: string, candidate: Candidate): Promise<Landed> {
  for (const deadline = performance.now() + OPERATION_PATIENCE_MS;; await delay(20)) {
    const [top, changes] = await Promise.all([
      checkoutOf(repository, base),
      diffTrees(repository, candidate.onto, candidate.commit),
    ]);
    const isBusy = top
      ? OPERATIONS.some((name) => exists(`${gitFolderOf(top)}/${name}`))
      : isBeingRebased(repository.cwd, base);
    if (!isBusy) {
      return top
        ? landInCheckout({ ...repository, cwd: top }, base, candidate, changes)
        : moveBranch(repository, base, candidate);
    }
    if (performance.now() > deadline) {
      return { kind: "obstructed", reason: `${base} is in the middle of a merge, a rebase or the like. Finish that` };
    }
  }
}

/**
 * Keeps the user's git from committing to the base until the next landing, for one that would otherwise never win the
 * race with their commits. Gives the way to let go if nothing is to land after all.
 */
export async function reserveBase(repository: GitPlace, base: string): Promise<() => void> {
  const top = await checkoutOf(repository, base);
  const lock = top && await lockIndex({ ...repository, cwd: top }, RESERVATION_MS);
  if (!lock) return () => {};
  try {
    await outwaitReaders(top);
    await undoLanding(lock);
  } catch (error) {
    lock.release();
    throw error;
  }
  return reserve(lock, RESERVATION_MS);
}

/** Undoes what a killed roost left half landed, and tells whether the candidate did land, even if it was removed since. */
export async function recoverLanding(repository: GitPlace, base: string, { commit }: Candidate): Promise<boolean> {
  // The checkout that the landing began in may be on another branch by now.
  const abandoned = (await listCheckouts(repository)).map(({ path }) => path)
    .filter((path) => exists(`${path}/.git`) && abandonedClaimOf(path));
  for (const top of new Set([...abandoned, await checkoutOf(repository, base)])) {
    const lock = top && await lockIndex({ ...repository, cwd: top }, LOCK_PATIENCE_MS);
    if (lock) await undoLanding(lock).finally(lock.release);
  }
  return await hasLanded(repository, base, commit);
}

/** Runs the user's post-merge hook, as a merge of their own would have. Its failure changes nothing. */
export async function runPostMergeHook(
  repository: GitPlace,
  lender: Lender,
  base: string,
  { onto }: Candidate,
): Promise<void> {
  const top = hasHook(lender, lender.top, "post-merge") && await checkoutOf(repository, base);
  if (!top) return;
  await git({ ...repository, cwd: top }, ["update-ref", "ORIG_HEAD", onto]);
  await runHook({ ...repository, cwd: top, env: withoutSession(repository.env) }, "post-merge", "0");
}

async function listCheckouts(repository: GitPlace): Promise<{ path: string; facts: string[] }[]> {
  const list = await git(repository, ["worktree", "list", "--porcelain", "-z"]);
  return list.split("\0\0").map(fieldsOf)
    .flatMap(([first, ...facts]) => first ? { path: first.slice("worktree ".length), facts } : []);
}

async function checkoutOf(repository: GitPlace, branch: string): Promise<string | undefined> {
  const { cwd } = repository;
  if (isOnlyCheckout(cwd) && isKnownToBeOn(cwd, branch)) return cwd;
  const path = (await listCheckouts(repository)).find(({ facts }) => facts.includes(`branch ${refOf(branch)}`))?.path;
  if (!path || exists(`${path}/.git`)) return path;
  // In a submodule, or with a separate git folder, git lists that folder in place of the main checkout.
  const tops = [repository.cwd, repository.startedIn && topOf(repository.startedIn)];
  const top = tops.find((top) => top && top !== path && realPathOf(gitFolderOf(top)) === realPathOf(path));
  if (top) return top;
  throw new RoostError(
    "conflict",
    `${branch} is checked out in ${path}, which roost cannot find. Run \`git worktree prune\`, or repair it`,
  );
}

/** While a branch is rebased or bisected no checkout has it, but git will put it back when that is over. */
function isBeingRebased(repository: string, branch: string): boolean {
  const common = commonFolderOf(repository);
  const linked = exists(`${common}/worktrees`) ? readdirSync(`${common}/worktrees`) : [];
  return [common, ...linked.map((name) => `${common}/worktrees/${name}`)].some((folder) =>
    ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"]
      .some((name) => [refOf(branch), branch].includes(readIfPresent(`${folder}/${name}`)?.trim() ?? ""))
  );
}

async function moveBranch(repository: GitPlace, base: string, candidate: Candidate): Promise<Landed> {
  const place = { ...repository, env: withoutSession(repository.env), signal: undefined };
  const update = await prepareUpdate(place, base, candidate);
  return outcomeOf(place, base, candidate, await update.end("commit"));
}

async function landInCheckout(
  outside: GitPlace,
  base: string,
  candidate: Candidate,
  changes: Difference[],
): Promise<Landed> {
  const top = outside.cwd;
  const lock = await lockIndex(outside, LOCK_PATIENCE_MS);
  if (!lock) {
    const reason = `Another git has held ${gitFolderOf(top)}/index.lock for ${
      formatDuration(LOCK_PATIENCE_MS)
    }. If none is running, delete that file`;
    return { kind: "obstructed", reason };
  }
  const { place } = lock;
  let update: RefUpdate | undefined;
  try {
    await outwaitReaders(top);
    await undoLanding(lock);
    const journal: Journal = { ...candidate, base, startedAt: Date.now() };
    const isOnBase = isKnownToBeOn(top, base) ||
      (await tryGit(place, ["rev-parse", "--symbolic-full-name", "HEAD"])).stdout.trim() === refOf(base);
    if (!isOnBase) return { kind: "moved" };
    const inTheWay = await filesInTheWay(place, changes);
    // The branch is locked before any file is touched, so that nobody can move it in between.
    update = await prepareUpdate(place, base, candidate);
    if (!update.isPrepared) return await outcomeOf(place, base, candidate, await update.end("abort"));
    if (inTheWay.length > 0) return obstructedBy(top, inTheWay);

    replaceFile(journalFileOf(top), JSON.stringify(journal), { durable: true });
    const refusal = await updateFiles(place, candidate, changes);
    const landed = refusal ?? await outcomeOf(place, base, candidate, await update.end("commit"));
    if (refusal || landed.kind === "landed") rmSync(journalFileOf(top));
    else await undoLanding(lock);
    if (landed.kind === "landed") await outwaitReaders(top);
    return landed;
  } catch (error) {
    await undoLanding(lock);
    rmSync(`${journalFileOf(top)}.new`, { force: true });
    return {
      kind: "obstructed",
      reason: `${top} could not be updated, and is as it was: ${messageOf(error)}\nPut that right`,
    };
  } finally {
    await update?.end("abort");
    lock.release();
  }
}

/** Updates the files and the index, or gives the reason why it touched neither. Throws if it stopped halfway. */
async function updateFiles(
  place: GitPlace,
  { onto, commit }: Candidate,
  changes: Difference[],
): Promise<Landed | undefined> {
  let refusal: Landed | undefined;
  await editIndex(place, async (draft) => {
    // With nothing staged to carry over, one tree does the same as two, in 90 ms for 50,000 files instead of 200.
    const isOneWay = isLargeIndex(draft.index!) &&
      (await differences(draft, ["diff-index", "--cached", onto, "--"])).length === 0;
    const args = ["read-tree", "-m", "-u", ...isOneWay ? [] : [onto], commit];
    let result = await tryGit(draft, args);
    if (!result.ok && REFUSED_WHOLE.test(result.stderr)) {
      // A file that was only touched looks changed until the index is refreshed.
      await tryGit(draft, ["update-index", "-q", "--refresh"]);
      result = await tryGit(draft, args);
    }
    if (result.ok) return;
    if (!REFUSED_WHOLE.test(result.stderr)) throw gitFailure(draft, args, result);
    const dirty = new Set((await differences(draft, ["diff-index", onto, "--"])).map(({ path }) => path));
    const files = changes.map(({ path }) => path).filter((path) => dirty.has(path));
    refusal = files.length > 0
      ? obstructedBy(place.cwd, files)
      : { kind: "obstructed", reason: `git would not update ${place.cwd}: ${result.stderr.trim()}\nPut that right` };
  });
  return refusal;
}

/** What git would overwrite or bring back without a word: ignored files, and files that the user has deleted. */
async function filesInTheWay(place: GitPlace, changes: Difference[]): Promise<RawPath[]> {
  const top = place.cwd;
  // On a disk that ignores case, a file that is renamed in case alone is found under its new name too.
  const leaving = new Set(changes.filter(({ before }) => before !== null).map(({ path }) => path.toLowerCase()));
  const found = new Set<RawPath>();
  const missing: RawPath[] = [];
  for (const { path, before, after } of changes) {
    if (after === null || isSubmodule(after)) continue;
    if (before !== null) {
      if (!statAt(top, path)) missing.push(path);
      continue;
    }
    const parent = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index))
      .find((folder) => statAt(top, folder)?.isDirectory() === false);
    const present = parent ? [parent] : filesUnder(top, path).map(([file]) => file);
    for (const file of present) if (!leaving.has(file.toLowerCase())) found.add(file);
  }
  if (missing.length === 0) return [...found];
  const deleted = new Set(fieldsOf(await git(place, ["ls-files", "--deleted", "-z"], { raw: true })));
  return [...found, ...missing.filter((path) => deleted.has(path))];
}

function obstructedBy(top: string, files: RawPath[]): Landed {
  return {
    kind: "obstructed",
    reason: `Uncommitted changes in ${top} are in the way: ${namesOf(files)}. Commit, stash or move them`,
  };
}

interface RefUpdate {
  /** Whether the branch is at `onto`, and locked. */
  isPrepared: boolean;
  /** Only the first call counts. */
  end(how: "commit" | "abort"): Promise<GitResult>;
}

async function prepareUpdate(place: GitPlace, base: string, { onto, commit }: Candidate): Promise<RefUpdate> {
  const args = ["update-ref", "-m", "roost: merge a task", "--stdin"];
  const { stdin, stdout, result } = startGit(place, args, { hooks: true, durable: true });
  let answers = "";
  const prepared = new Promise<boolean>((resolve) =>
    stdout?.on("data", (chunk) => (answers += chunk).includes("prepare: ok") && resolve(true))
  );
  stdin?.write(`start\nupdate ${refOf(base)} ${commit} ${onto}\nprepare\n`);
  const isPrepared = await Promise.race([prepared, result.then(() => false)]);
  return {
    isPrepared,
    end(how) {
      if (!stdin.writableEnded) stdin.end(`${how}\n`);
      return result;
    },
  };
}

async function outcomeOf(
  place: GitPlace,
  base: string,
  { onto, commit }: Candidate,
  result: GitResult,
): Promise<Landed> {
  const tip = result.ok ? commit : await tipOf(place, base);
  if (tip === commit) return { kind: "landed" };
  // The user may have moved the base back since git found it elsewhere.
  if (tip !== onto || FOUND_ELSEWHERE.test(result.stderr)) return { kind: "moved" };
  return { kind: "obstructed", reason: `git would not move ${base}: ${result.stderr.trim()}\nPut that right` };
}

/** Turns a linked worktree, as store format 1 has them, into a checkout in the same folder. No working file is touched. */
import { cpSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { readIfPresent, removeFolder } from "../platform/files.ts";
import { exists } from "../platform/home.ts";
import { RoostError } from "../protocol/errors.ts";
import type { Change, Checkout } from "../protocol/gate.ts";
import { addKnownCommits, createRepository } from "./borrowed_repository.ts";
import { excludeByproducts, treeOfEverything } from "./byproducts.ts";
import { freshNotes, readNotes, saveNotes } from "./checkout_notes.ts";
import { type Account, withTrailer } from "./commit_message.ts";
import { type Lender, readLender } from "./lender.ts";
import { statAt, toRaw } from "./raw_path.ts";
import { recentTipsOf, refOf } from "./repository.ts";
import { gitFolderOf, LENDER_FILE } from "./repository_of.ts";
import { git, type GitPlace, tryGit } from "./run_git.ts";
import { submodulesOf } from "./submodules.ts";
import { copyObjects } from "./take_objects.ts";
import { readTaskRefs, writeTaskRefs } from "./task_refs.ts";
import { diffTrees, entriesOf, unmergedOf } from "./trees.ts";

/** What format 1 kept in a file beside each worktree. */
interface LinkedNotes {
  halfMade: boolean;
  setUp: boolean;
  /** Each file that setup or verify left, with its size, time and mode. */
  byproducts: [path: string, fingerprint: string][];
}

/** The files of a worktree's git folder that tie it to the repository. All others are its own state. */
const TIES = new Set(["commondir", "gitdir", "locked", "config.worktree", "modules", "refs", "reftable", "info"]);

/** Gives the change that the task's branch holds. It can be repeated after a kill at any point. */
export async function convertWorktree(
  repository: GitPlace,
  names: Checkout,
  account: Account,
  setup: string | null,
): Promise<Change | null> {
  const { path, branch, base } = names;
  const lender = await readLender(repository, base);
  const refs = await readTaskRefs(repository, branch);
  const tip = refs.branch;
  if (!tip && !exists(path)) return null;
  if (!tip) throw new RoostError("not_found", `its branch ${branch} no longer exists`);
  const fork = refs.fork ?? await git(repository, ["merge-base", tip, ...await recentTipsOf(repository, base)]);
  await writeTaskRefs(repository, branch, refs, { start: fork, fork, tip, shown: tip });

  const linkedNotes: LinkedNotes | undefined = JSON.parse(readIfPresent(`${path}.json`) || "null") ?? undefined;
  const draft = `${path}.converted`;
  // Nobody has worked in a worktree that git never finished checking out.
  if (linkedNotes?.halfMade) await removeFolder(path);
  if (statSync(`${path}/.git`, { throwIfNoEntry: false })?.isFile()) {
    await removeFolder(draft);
    await buildGitFolder(lender, names, tip, draft);
    rmSync(`${path}/.git`);
  }
  if (exists(path) && !exists(`${path}/.git`) && exists(draft)) renameSync(`${draft}/.git`, `${path}/.git`);
  if (exists(`${path}/.git/${LENDER_FILE}`) && !readNotes(path)) {
    await convertNotes(lender, names, { fork, tip }, linkedNotes, setup);
  }

  await removeFolder(draft);
  await forgetWorktree(lender, path);
  rmSync(`${path}.json`, { force: true });
  return { fork, tip, message: withTrailer(account.title, account.task) };
}

/** Removes the checkout in which format 1 verified a merge. Nobody has worked there. */
export async function removeTrialWorktree(repository: GitPlace, base: string, path: string): Promise<void> {
  if (!exists(path)) return;
  await forgetWorktree(await readLender(repository, base), path);
  await removeFolder(path);
}

async function buildGitFolder(lender: Lender, { path, branch }: Checkout, tip: string, draft: string): Promise<void> {
  const [linked, built] = [{ ...lender.place, cwd: path }, { ...lender.place, cwd: draft }];
  const own = ownFoldersOf(lender).find(([, top]) => top === path)?.[0];
  if (!own) throw new RoostError("not_found", `${lender.place.cwd} no longer knows of it`);
  // The repository may have moved since the worktree was made.
  writeFileSync(`${path}/.git`, `gitdir: ${own}\n`);
  await embedSubmodules(linked);
  createRepository(lender, draft, tip, branch);
  for (const name of readdirSync(own).filter((name) => !TIES.has(name) && !name.endsWith(".lock"))) {
    cpSync(`${own}/${name}`, `${draft}/.git/${name}`, { recursive: true, preserveTimestamps: true });
  }
  const [head, name] = (await git(linked, ["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"])).split("\n");
  writeFileSync(`${draft}/.git/HEAD`, name === refOf(branch) ? `ref: ${name}\n` : `${head}\n`);
  // Objects that only this worktree's HEAD and index lead to would otherwise be left to the user's `git gc`.
  await copyObjects(linked, built, [head!, `^${tip}`], { flags: ["--indexed-objects"] });
}

/** Moves each submodule's git folder into the submodule, out of the worktree's own, which is about to go. */
async function embedSubmodules(place: GitPlace): Promise<void> {
  for (const { path } of await submodulesOf(place)) {
    const top = join(place.cwd, path);
    if (!statSync(`${top}/.git`, { throwIfNoEntry: false })?.isFile()) continue;
    await embedSubmodules({ ...place, cwd: top });
    const gitFolder = gitFolderOf(top);
    await removeFolder(`${top}/.git-embedded`);
    cpSync(gitFolder, `${top}/.git-embedded`, { recursive: true });
    await tryGit(place, ["config", `--file=${top}/.git-embedded/config`, "--unset", "core.worktree"]);
    rmSync(`${top}/.git`);
    renameSync(`${top}/.git-embedded`, `${top}/.git`);
  }
}

async function convertNotes(
  lender: Lender,
  names: Checkout,
  { fork, tip }: Pick<Change, "fork" | "tip">,
  linked: LinkedNotes | undefined,
  setup: string | null,
): Promise<void> {
  const { path: top } = names;
  const notes = {
    ...freshNotes(fork),
    published: tip,
    setUpAt: 0,
    setup: linked?.setUp ? { command: setup, fork } : null,
  };
  const checkout = { ...names, lender, notes, place: { ...lender.place, cwd: top } };
  const { place } = checkout;
  const isUntouched = ([path, fingerprint]: [string, string]): boolean => {
    const stats = statAt(top, toRaw(path));
    const [size, mtimeMs] = fingerprint.split(" ").map(Number);
    return stats ? stats.size === size && Math.abs(stats.mtimeMs - mtimeMs!) < 1 : fingerprint === "absent";
  };
  const untouched = new Set(linked?.byproducts.filter(isUntouched).map(([path]) => toRaw(path)));
  const tree = await treeOfEverything(checkout);
  notes.byproducts = (await diffTrees(place, "HEAD", tree)).filter(({ path }) => untouched.has(path));

  const unmerged = await unmergedOf(place);
  const entries = await entriesOf(place, tree);
  notes.conflicts = [...unmerged].map(([path, stages]) => ({ path, stages, entry: entries.get(path) ?? null }));
  // Format 1 caught up by merging the base in. Its files are then the work on top of that commit of the base.
  const merging = readIfPresent(`${top}/.git/MERGE_HEAD`)?.trim();
  if (merging && (await recentTipsOf(lender.place, names.base)).includes(merging)) {
    addKnownCommits(top, [tip]);
    await git(place, ["update-ref", "HEAD", merging]);
    Object.assign(notes, { fork: merging, published: null });
  }
  await excludeByproducts(checkout);
  saveNotes(top, notes);
  if (notes.fork === merging) rmSync(`${top}/.git/MERGE_HEAD`);
}

/** The git folder of each linked worktree, with the worktree's top. */
function ownFoldersOf({ commonFolder }: Lender): [string, string][] {
  const folder = `${commonFolder}/worktrees`;
  return (exists(folder) ? readdirSync(folder) : []).map((name) => {
    const dotGit = readIfPresent(`${folder}/${name}/gitdir`)?.trim() ?? "";
    return [`${folder}/${name}`, dirname(resolve(`${folder}/${name}`, dotGit))];
  });
}

async function forgetWorktree(lender: Lender, path: string): Promise<void> {
  for (const [own, top] of ownFoldersOf(lender)) if (top === path) await removeFolder(own);
}

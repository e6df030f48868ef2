import { hash } from "node:crypto";
import { join, resolve } from "node:path";
import { readIfPresent } from "../platform/files.ts";
import { exists } from "../platform/home.ts";
import { RoostError } from "../protocol/errors.ts";
import { TASK_BRANCH_PREFIX } from "../protocol/gate.ts";
import { fromRaw, toRaw } from "./raw_path.ts";
import { readConfigOf, type RepositoryConfig } from "./read_config.ts";
import { isOnlyCheckout, refsInFiles } from "./ref_files.ts";
import { isRemoteTracking, isTrue, refOf } from "./repository.ts";
import { commonFolderOf, gitFolderOf } from "./repository_of.ts";
import { git, type GitPlace } from "./run_git.ts";

/** The user's repository, as far as a checkout that borrows from it must know it. */
export interface Lender extends RepositoryConfig {
  /** At the repository's main folder. */
  place: GitPlace;
  /** The checkout that has the base, else the main one. Its hooks and its sparse patterns are the ones that count. */
  top: string;
  commonFolder: string;
  /** Undefined if the base no longer exists. */
  baseTip: string | undefined;
  /** `ID NAME` for each branch, tag and remote branch, as raw text. Other tasks' branches are left out. */
  refs: string[];
  /** The patterns of a sparse checkout. */
  sparse: string | undefined;
  /** The same for all checkouts that can be made from one another. */
  kind: string;
}

export async function readLender(place: GitPlace, base: string): Promise<Lender> {
  const [entries, mainConfig] = await Promise.all([listRefs(place, base), readConfigOf(place)]);
  const own = entries.find(([ref]) => ref!.endsWith(` ${toRaw(refOf(base))}`));
  const baseTip = own?.[0]?.split(" ")[0];
  const followers = entries.filter(([, , upstream]) => isRemoteTracking(base) && upstream === `${toRaw(refOf(base))}.`);
  // A worker that rebases on the user's own branch must not find commits there that they have not pushed.
  if (baseTip) { for (const entry of followers) entry[0] = entry[0]!.replace(/^\w+/, baseTip); }
  const worktree = own?.[1] || followers.find(([, worktree]) => worktree)?.[1];
  // In a submodule, git names its git folder in the place of its checkout.
  const top = worktree && exists(join(fromRaw(worktree), ".git")) ? fromRaw(worktree) : place.cwd;
  const { config, configFiles } = top === place.cwd ? mainConfig : await readConfigOf({ ...place, cwd: top });
  const commonFolder = commonFolderOf(place.cwd);
  const isSparse = isTrue(config.get("core.sparsecheckout"));
  const sparse = isSparse ? readIfPresent(join(gitFolderOf(top), "info/sparse-checkout"), "latin1") : undefined;
  return {
    place,
    top,
    commonFolder,
    baseTip,
    refs: entries.map(([ref]) => ref!).filter((ref) => !ref.includes(` ${refOf(TASK_BRANCH_PREFIX)}`)),
    configFiles,
    config,
    sparse,
    kind: hash("sha256", JSON.stringify([commonFolder, sparse, config.get("extensions.objectformat")])).slice(0, 10),
  };
}

/** For each ref, `ID NAME`, the checkout that has it and its upstream. The last two only where they bear on the base. */
async function listRefs(place: GitPlace, base: string): Promise<string[][]> {
  const names = ["refs/heads", "refs/remotes", "refs/tags"];
  const refs = !isRemoteTracking(base) && isOnlyCheckout(place.cwd) && refsInFiles(place.cwd, names);
  if (refs) return [...refs].map(([name, id]) => [`${id} ${name}`]);
  const format = "--format=%(objectname) %(refname)%00%(worktreepath)%00%(upstream).%00";
  const listing = await git(place, ["for-each-ref", format, ...names], { raw: true });
  return `${listing}\n`.split("\0\n").filter((entry) => entry.includes("\0")).map((entry) => entry.split("\0"));
}

export function lfsFolderOf({ commonFolder, config }: Lender): string {
  return resolve(commonFolder, config.get("lfs.storage") ?? "lfs");
}

/** The stores that the object store `folder` borrows from, as after `git clone --reference`. git follows five steps. */
export function alternatesOf(folder: string, steps = 5): string[] {
  const lines = steps > 0 ? readIfPresent(`${folder}/info/alternates`)?.split("\n") ?? [] : [];
  return lines.filter((line) => line && !line.startsWith("#")).map((line) => resolve(folder, line))
    .flatMap((store) => [store, ...alternatesOf(store, steps - 1)]);
}

export function requireBase({ baseTip, place }: Lender, base: string): string {
  if (baseTip) return baseTip;
  throw new RoostError("not_found", baseGoneText(base, place.cwd));
}

export function baseGoneText(base: string, repository: string): string {
  return `The base branch "${base}" no longer exists in ${repository}. Bring it back, or have a pool on another ` +
    "branch take the task, which moves its work there. A task in review needs `roost task back` first";
}

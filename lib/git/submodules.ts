import { readdirSync } from "node:fs";
import { join } from "node:path";
import { exists } from "../platform/home.ts";
import { namesOf, statAt, toRaw } from "./raw_path.ts";
import { gitFolderOf } from "./repository_of.ts";
import { fieldsOf, git, type GitPlace, tryGit } from "./run_git.ts";
import { type Difference, isSubmodule } from "./trees.ts";

interface Submodule {
  name: string;
  path: string;
}

export async function submodulesOf(place: GitPlace): Promise<Submodule[]> {
  if (!exists(`${place.cwd}/.gitmodules`)) return [];
  const { stdout } = await tryGit(place, [
    "config",
    "--file=.gitmodules",
    "-z",
    "--get-regexp",
    "^submodule\\..*\\.path$",
  ]);
  return fieldsOf(stdout).map((entry) => {
    const [key = "", path = ""] = entry.split("\n");
    return { name: key.slice("submodule.".length, -".path".length), path };
  }).filter(({ path }) => path !== "" && !/^\/|(^|\/)(\.\.?|\.git)(\/|$)/.test(path));
}

/**
 * Checks out the submodules that the user has checked out, from the user's own copies, so that it needs no network.
 * Gives the paths of those that stay empty.
 *
 * @param usersTop The user's checkout of the same repository.
 */
export async function fillSubmodules(place: GitPlace, usersTop: string): Promise<string[]> {
  const empty: string[] = [];
  for (const { name, path } of await submodulesOf(place)) {
    const [theirs, ours] = [join(usersTop, path), join(place.cwd, path)];
    const update = ["submodule", "update", "--quiet", "--init", "--checkout", "--", path];
    if (exists(`${theirs}/.git`)) {
      const local = ["-c", "protocol.file.allow=always", "-c", `submodule.${name}.url=${gitFolderOf(theirs)}`];
      const isNew = !exists(`${ours}/.git`);
      if (!isNew) await tryGit({ ...place, cwd: ours }, [...local, "fetch", "--quiet", gitFolderOf(theirs), "HEAD"]);
      const isFilled = (await tryGit(place, [...local, ...update])).ok;
      // From here on the submodule fetches from its real origin, which may have a commit that the user's copy lacks.
      if (isNew) await tryGit(place, ["submodule", "sync", "--quiet", "--", path]);
      if (!isFilled) await fillFromOrigin(place, theirs, { name, path }, update);
    }
    if (!exists(`${ours}/.git`)) empty.push(path);
    else empty.push(...(await fillSubmodules({ ...place, cwd: ours }, theirs)).map((inner) => `${path}/${inner}`));
  }
  return empty;
}

/** The URL is that of the user's own copy, since a worker can put any in `.gitmodules` and git has the user's credentials. */
async function fillFromOrigin(
  place: GitPlace,
  usersCopy: string,
  { name, path }: Submodule,
  update: string[],
): Promise<void> {
  const url = (await tryGit({ ...place, cwd: usersCopy }, ["config", "remote.origin.url"])).stdout.trim();
  if (!url) return;
  await tryGit({ ...place, cwd: join(place.cwd, path) }, ["remote", "set-url", "origin", "--", url]);
  await tryGit(place, ["-c", `submodule.${name}.url=${url}`, ...update]);
}

/** What is wrong with the submodules and nested repositories of a checkout whose change is `changes`, if anything. */
export async function findSubmoduleProblem(place: GitPlace, changes: Difference[]): Promise<string | undefined> {
  const submodules = await submodulesOf(place);
  const declared = new Set(submodules.map(({ path }) => toRaw(path)));
  const moved = changes.filter(({ after }) => isSubmodule(after));
  const nested = moved.filter(({ path }) => !declared.has(path)).map(({ path }) => `${path}/`);
  if (nested.length > 0) return nestedProblem(namesOf(nested));
  for (const { path } of submodules) {
    const inside = { ...place, cwd: join(place.cwd, path) };
    if (!exists(`${inside.cwd}/.git`)) {
      const hasFiles = statAt(place.cwd, toRaw(path))?.isDirectory() && readdirSync(inside.cwd).length > 0;
      if (hasFiles) return `${path} is a submodule that is not checked out, so its files cannot be committed`;
      continue;
    }
    if (await git(inside, ["status", "--porcelain"], { maxBytes: 1 })) {
      return `roost does not commit inside a submodule, and ${path} has changes`;
    }
    const isMoved = moved.some((change) => change.path === toRaw(path));
    if (isMoved && await git(inside, ["rev-list", "--max-count=1", "HEAD", "--not", "--remotes", "--tags", "--"])) {
      return `The submodule ${path} is at a commit that exists only in this checkout. Use one that its origin has`;
    }
  }
}

export function nestedProblem(names: string): string {
  return `git cannot commit the files of a nested repository: ${names}. Remove its .git, or ignore it`;
}

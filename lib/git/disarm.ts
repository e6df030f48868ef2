/** Takes out of a checkout whatever a confined worker wrote that git would run. */
import { chmodSync, lstatSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { removeFolder } from "../platform/files.ts";
import { orNothing } from "../platform/processes.ts";
import { configFilesOf, OUTSIDE_CONFIG, quote } from "./borrowed_repository.ts";
import { copyOwnHooks } from "./hooks.ts";
import type { Lender } from "./lender.ts";
import { LIST_NESTED, nestedIn } from "./nested_repositories.ts";
import { fileAt, fromRaw, statAt, toRaw } from "./raw_path.ts";
import { gitFolderOf } from "./repository_of.ts";
import { fieldsOf, type GitPlace, tryGit } from "./run_git.ts";

/** The settings that a submodule needs, none of which names a program or another config. */
const HARMLESS =
  /^(core\.(repositoryformatversion|filemode|logallrefupdates|symlinks|ignorecase|precomposeunicode|sparsecheckout)|extensions\.(objectformat|refstorage)|remote\..+\.(url|fetch)|branch\..+\.(remote|merge)|submodule\..+\.(url|active))$/;

/**
 * Gives a checkout roost's config and the user's hooks again, and leaves the repositories inside it no hook and only
 * harmless settings. The user may run git there, or have a prompt that does. No process of the worker's may be left.
 */
export async function disarm(lender: Lender, top: string): Promise<void> {
  if (!reclaim(top)) return;
  const folder = `${top}/.git`;
  // A link, or a file that names another git folder, would lead git to a config of the worker's.
  if (!reclaim(folder)) await removeFolder(folder);
  else {
    const files = configFilesOf(lender);
    const hasOwnFolder = reclaim(`${folder}/roost`);
    await removeFrom(folder, hasOwnFolder ? [...Object.keys(files), OUTSIDE_CONFIG] : ["config", "roost"]);
    await removeFrom(folder, ["commondir", "config.worktree", "hooks"]);
    writeFileSync(`${folder}/config`, files.config);
    if (hasOwnFolder) {
      writeFileSync(`${folder}/roost/config`, files["roost/config"]);
      pointAtUsersHooks(lender, folder);
    }
    copyOwnHooks(lender, top);
  }
  // This must also be done when an attempt is stopped.
  const real = realpathSync(top);
  await disarmBelow({ ...lender.place, cwd: real, signal: undefined }, real);
}

/** A folder of hooks among the checkout's files, as husky's is, may have been written by the worker. */
function pointAtUsersHooks({ config, top }: Lender, gitFolder: string): void {
  const path = config.get("core.hookspath");
  if (path === undefined || /^[/~]/.test(path)) return;
  writeFileSync(`${gitFolder}/${OUTSIDE_CONFIG}`, `[core]\nhooksPath = ${quote(resolve(top, path))}\n`);
}

/** `git status` runs itself in each submodule, under that one's config. The repository at `place` is harmless already. */
async function disarmBelow(place: GitPlace, top: string): Promise<void> {
  const { cwd } = place;
  const { ok, stdout } = await tryGit(place, LIST_NESTED, { raw: true, variables: { GIT_DIR: `${cwd}/.git` } });
  // Where `.git` is no repository, git would take the folder itself for one, and obey its file `config`.
  if (!ok && statAt(cwd, "HEAD")) setAside(cwd, "HEAD");
  for (const path of nestedIn(stdout)) {
    // A path that goes through a link may lead to one of the user's own repositories.
    const [real] = orNothing(() => [realpathSync(fileAt(cwd, path), "latin1")]);
    if (real !== `${toRaw(cwd)}/${path}` || !reclaim(fileAt(cwd, path)) || !statAt(cwd, `${path}/.git`)) continue;
    const nested = `${cwd}/${fromRaw(path)}`;
    const [folder] = orNothing(() => [realpathSync(gitFolderOf(nested))]);
    if (toRaw(nested) === real && folder?.startsWith(`${top}/`) && folder !== `${top}/.git` && reclaim(folder)) {
      await keepHarmless(place, folder, nested, top);
      await disarmBelow({ ...place, cwd: nested }, top);
    } else setAside(cwd, `${path}/.git`);
  }
}

/** Rewrites the git folder of the repository at `nested`. */
async function keepHarmless(place: GitPlace, folder: string, nested: string, top: string): Promise<void> {
  const list = ["config", `--file=${folder}/config`, "--no-includes", "--list", "-z"];
  const { stdout } = statAt(folder, "config")?.isFile() ? await tryGit({ ...place, cwd: "/" }, list) : { stdout: "" };
  const kept = fieldsOf(stdout).flatMap((entry) => {
    const [key = "", value = "true"] = entry.split("\n");
    if (!HARMLESS.test(key)) return [];
    const [section, ...middle] = key.split(".");
    const name = middle.pop();
    return `[${section}${middle.length > 0 ? ` ${quote(middle.join("."))}` : ""}]\n${name} = ${quote(value)}\n`;
  });
  // A worktree that the worker added shares the checkout's own config.
  const isLinked = folder.startsWith(`${top}/.git/worktrees/`);
  await removeFrom(folder, ["config", "config.worktree", "commondir", "hooks"]);
  if (isLinked) return writeFileSync(`${folder}/commondir`, `${relative(folder, `${top}/.git`)}\n`);
  writeFileSync(`${folder}/config`, `${kept.join("")}[core]\nworktree = ${quote(relative(folder, nested))}\n`);
}

/** Tells whether `path` is a folder and no link, and if so undoes a `chmod` that would keep roost out of it. */
function reclaim(path: string | ReturnType<typeof fileAt>): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return false;
  if ((stats.mode & 0o700) !== 0o700) chmodSync(path, stats.mode | 0o700);
  return true;
}

async function removeFrom(folder: string, names: string[]): Promise<void> {
  await Promise.all(names.map((name) => removeFolder(`${folder}/${name}`)));
}

function setAside(top: string, path: string): void {
  renameSync(fileAt(top, path), fileAt(top, `${path}.disarmed-${crypto.randomUUID().slice(0, 8)}`));
}

import { lstatSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { isAbsolute } from "node:path";
import { realPathOf } from "../platform/home.ts";
import { quote } from "./borrowed_repository.ts";
import { fieldsOf, type GitPlace, tryGit } from "./run_git.ts";

/** The settings that a submodule needs, none of which names a program. */
const HARMLESS =
  /^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|worktree|ignorecase|symlinks|precomposeunicode)|extensions\.(objectformat|refstorage)|remote\..*\.(url|fetch)|branch\..*\.(remote|merge)|submodule\..*\.(url|active))$/;
const LINK_MAX_BYTES = 8192;

/**
 * Takes the hooks, and every setting that could run a program, out of the submodules and other repositories inside a
 * checkout. git obeys a submodule's config even for a `git status` at the top. This reads every folder, so it is left to
 * the moment when the user comes. No process of the worker's may be left.
 */
export async function disarmNested(place: GitPlace, checkout: string): Promise<void> {
  const top = realPathOf(checkout);
  const own = `${top}/.git`;
  const folders = new Set<string>();
  const visit = async (folder: string): Promise<void> => {
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    const has = (wanted: string): boolean => entries.some(({ name }) => name.toLowerCase() === wanted);
    const isInGitFolder = folder.startsWith(`${own}/modules/`);
    if (isInGitFolder && has("head") && has("config")) folders.add(folder);
    if (has(".git") && folder !== top) {
      const target = gitFolderAt(folder);
      if (target?.startsWith(`${top}/`) && target !== own) folders.add(target);
      else rmSync(`${folder}/.git`, { force: true });
    }
    for (const entry of entries) {
      if (entry.isDirectory() && entry.name !== ".git") await visit(`${folder}/${entry.name}`);
    }
  };
  await visit(top);
  const modules = lstatSync(`${own}/modules`, { throwIfNoEntry: false });
  if (modules?.isDirectory()) await visit(`${own}/modules`);
  else if (modules) rmSync(`${own}/modules`);
  for (const folder of folders) await disarmFolder(place, folder);
}

/** The folder that `.git` is, or leads to. */
function gitFolderAt(folder: string): string | undefined {
  const path = `${folder}/.git`;
  try {
    const stats = lstatSync(path);
    if (stats.isDirectory()) return path;
    const isLink = stats.isFile() && stats.size < LINK_MAX_BYTES;
    const named = isLink ? /^gitdir: ([^]*?)[\r\n]*$/.exec(readFileSync(path, "utf8"))?.[1] : undefined;
    // git follows the links in the path before its dots.
    const target = named && realpathSync.native(isAbsolute(named) ? named : `${folder}/${named}`);
    return target && lstatSync(target).isDirectory() ? target : undefined;
  } catch {
    return undefined;
  }
}

async function disarmFolder(place: GitPlace, folder: string): Promise<void> {
  const config = `${folder}/config`;
  const { stdout } = lstatSync(config, { throwIfNoEntry: false })?.isFile()
    ? await tryGit(place, ["config", `--file=${config}`, "--no-includes", "--list", "-z"])
    : { stdout: "" };
  const kept = fieldsOf(stdout).flatMap((entry) => {
    const [, key = "", section, subsection, name, value] = /^((\w+)\.(?:(.*)\.)?(\w+))\n(.*)$/.exec(entry) ?? [];
    if (!HARMLESS.test(key)) return [];
    return `[${section}${subsection === undefined ? "" : ` ${quote(subsection)}`}]\n\t${name} = ${quote(value!)}\n`;
  });
  for (const name of ["config", "config.worktree", "commondir", "hooks"]) {
    rmSync(`${folder}/${name}`, { recursive: true, force: true });
  }
  writeFileSync(config, kept.join(""));
}

import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { orNothing } from "../platform/processes.ts";
import { commonFolderOf, gitFolderOf } from "./repository_of.ts";
import { git, type GitPlace } from "./run_git.ts";

export interface RepositoryConfig {
  /** The last value of each setting. */
  config: Map<string, string>;
  /** The config files that apply to the repository alone, the weakest first. */
  configFiles: string[];
}

/** The variables that decide which git runs, and which files it reads. */
const DECIDING_VARIABLE = /^(GIT_.*|HOME|XDG_CONFIG_HOME|PATH)$/;

/** The last answer, with the files that it may depend on, and with all that was known to decide it before git was asked. */
let last: { answer: RepositoryConfig; sources: string[]; inputs: string } | undefined;

/** Asks git only if one of its files or variables is not as it was the last time. */
export async function readConfigOf(place: GitPlace): Promise<RepositoryConfig> {
  const inputs = JSON.stringify([
    place.cwd,
    Object.entries(place.env).filter(([name]) => DECIDING_VARIABLE.test(name)),
    last?.sources.map((file) => [file, orNothing(() => [readFileSync(file, "latin1")])]),
  ]);
  if (last?.inputs !== inputs) last = { ...await askGit(place), inputs };
  return last.answer;
}

async function askGit(place: GitPlace): Promise<{ answer: RepositoryConfig; sources: string[] }> {
  // Without `hooks`, the setting that turns them off would hide the user's own.
  const listing = await git(place, ["config", "--list", "--show-scope", "--show-origin", "-z"], { hooks: true });
  const fields = listing.split("\0");
  const config = new Map<string, string>();
  const [files, sources] = [new Set<string>(), new Set(usualSourcesOf(place))];
  const scopesSeen = new Set<string>();
  let [lastKey, lastOrigin] = ["", ""];
  for (let at = 0; at + 2 < fields.length; at += 3) {
    const [scope = "", origin = "", entry = ""] = fields.slice(at, at + 3);
    const [key = "", ...lines] = entry.split("\n");
    const value = lines.length > 0 ? lines.join("\n") : "true";
    const file = origin.startsWith("file:") ? resolve(place.cwd, origin.slice("file:".length)) : undefined;
    // A checkout reads the user's global files by itself, but is not where their `includeIf` conditions hold.
    const isConditional = lastKey.startsWith("includeif.") && origin !== lastOrigin;
    const isOwn = (scope === "local" || scope === "worktree") && !scopesSeen.has(scope);
    if (file && (isConditional || isOwn)) files.add(file);
    if (file) sources.add(file);
    if (/^include(if\..*)?\.path$/s.test(key)) {
      sources.add(resolve(dirname(file ?? "/"), value.replace(/^~(?=\/)/, () => place.env.HOME ?? "~")));
    }
    scopesSeen.add(scope);
    config.set(key, value);
    [lastKey, lastOrigin] = [key, origin];
  }
  return { answer: { config, configFiles: [...files] }, sources: [...sources] };
}

/** git names no file that is missing or empty. HEAD is among them because an include may depend on the branch. */
function usualSourcesOf({ cwd, env }: GitPlace): string[] {
  return [
    env.GIT_CONFIG_SYSTEM ?? "/etc/gitconfig",
    env.GIT_CONFIG_GLOBAL ?? `${env.HOME}/.gitconfig`,
    `${env.XDG_CONFIG_HOME || `${env.HOME}/.config`}/git/config`,
    `${commonFolderOf(cwd)}/config`,
    ...["config.worktree", "HEAD"].map((name) => `${gitFolderOf(cwd)}/${name}`),
  ];
}

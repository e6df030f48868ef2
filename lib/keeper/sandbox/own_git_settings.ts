/** The paths through which work in the user's own checkout could make the user's git run a program. */
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { LIST_NESTED, nestedIn } from "../../git/nested_repositories.ts";
import { fromRaw } from "../../git/raw_path.ts";
import { commonFolderOf, gitFolderOf } from "../../git/repository_of.ts";
import { fieldsOf, withoutRepositoryVariables } from "../../git/run_git.ts";
import type { Environment } from "../../platform/environment.ts";
import { exists, realPathOf } from "../../platform/home.ts";
import { orNothing } from "../../platform/processes.ts";

/** What a git folder may hold that makes git run a program, or read a config that does. */
const GIT_SETTINGS = ["config", "config.worktree", "hooks", "commondir", "gitdir", "modules", "worktrees"];

/**
 * The hooks and the config of the checkout at `top` and of its submodules. Only what exists can be made read-only, so
 * a missing folder of hooks, or a missing config that git would read, is made empty.
 */
export function ownGitSettings(top: string, env: Environment): string[] {
  const ask = (...args: string[]): string =>
    spawnSync("git", ["-c", "core.fsmonitor=false", ...args], {
      cwd: top,
      env: { ...withoutRepositoryVariables(env), GIT_CEILING_DIRECTORIES: dirname(top) },
      encoding: "latin1",
      maxBuffer: Infinity,
    }).stdout ?? "";
  const [gitFolder, commonFolder] = [gitFolderOf(top), commonFolderOf(top)];
  const hooks = [`${commonFolder}/hooks`];
  const configs: string[] = [];
  const fields = fieldsOf(fromRaw(ask("config", "--list", "--show-origin", "-z")));
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const [key = "", value = ""] = fields[at + 1]!.split("\n");
    const origin = resolve(top, fields[at]!.replace(/^file:/, ""));
    const path = value.replace(/^~(?=\/)/, env.HOME ?? "~");
    if (key === "core.hookspath") hooks.push(resolve(top, path));
    else if (/^include(if\..*)?\.path$/.test(key)) configs.push(resolve(dirname(origin), path));
    else if (key === "extensions.worktreeconfig") configs.push(`${gitFolder}/config.worktree`);
  }
  const isWithin = (path: string): boolean => [top, gitFolder, commonFolder].some((own) => path.startsWith(`${own}/`));
  for (const path of hooks.filter(isWithin)) orNothing(() => [mkdirSync(path, { recursive: true })]);
  const isUnseen = (path: string): boolean => path.startsWith(`${gitFolder}/`) && !exists(path);
  for (const path of configs.filter(isUnseen)) orNothing(() => [writeFileSync(path, "")]);
  const nested = nestedIn(ask(...LIST_NESTED)).map((path) => `${top}/${fromRaw(path)}`)
    .filter((path) => exists(`${path}/.git`) && realPathOf(path) === path);
  return [
    ...gitFolder === `${top}/.git` ? [] : [`${top}/.git`],
    `${top}/.husky`,
    ...[gitFolder, commonFolder].flatMap((folder) => GIT_SETTINGS.map((name) => `${folder}/${name}`)),
    ...[...hooks, ...configs].filter(isWithin),
    ...nested.flatMap((path) => ownGitSettings(path, env)),
  ];
}

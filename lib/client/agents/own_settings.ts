/** Carries the user's settings for an agent over to where roost runs it, so that it may do no more and no less. */
import { parse, type ParseError } from "jsonc-parser";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { repositoryOf } from "../../git/repository_of.ts";
import type { Environment } from "../../platform/environment.ts";
import { exists, realPathOf } from "../../platform/home.ts";

export interface Adjustment {
  env?: Environment;
  args?: string[];
}

/** @param origin Where the user started it, which is `cwd` unless it runs in a worktree. */
export function ownSettings(agent: string, env: Environment, cwd: string, origin: string): Adjustment {
  if (agent === "codex") {
    const mode = env.INITIAL_AGENT_MODE || codexMode(env, cwd, origin);
    return mode ? { env: { INITIAL_AGENT_MODE: mode } } : {};
  }
  if (cwd === origin) return {};
  if (agent === "gemini" && geminiTrusts(origin, env)) {
    return { env: { GEMINI_CLI_TRUST_WORKSPACE: env.GEMINI_CLI_TRUST_WORKSPACE ?? "true" } };
  }
  if (agent === "pi") {
    const trusted = nearestRule(origin, Object.entries(readRules(join(piFolder(env), "trust.json"))));
    if (typeof trusted === "boolean") return { args: [trusted ? "--approve" : "--no-approve"] };
  }
  return {};
}

export function piFolder(env: Environment): string {
  return env.PI_CODING_AGENT_DIR?.replace(/^~(?=\/|$)/, env.HOME ?? "~") || `${env.HOME}/.pi/agent`;
}

/**
 * Left alone, the ACP adapter overrides config.toml with a mode that writes anywhere in the folder, and in which a
 * model, not the user, grants requests. This is the adapter's mode that allows no more than Codex itself would, or
 * undefined for a permission profile, which the adapter keeps only if it is given no mode.
 */
function codexMode(env: Environment, cwd: string, origin: string): string | undefined {
  const own = readText(`${env.CODEX_HOME || `${env.HOME}/.codex`}/config.toml`);
  const projects = [...new Set([cwd, origin].flatMap(upToCheckout))].map((folder) => `${folder}/.codex`);
  const others = ["/etc/codex", ...projects].map((folder) => readText(`${folder}/config.toml`));
  const all = [own, ...others].join("\n");
  // A table further down may be one that is not in use.
  const topLevel = own.split(/^\s*\[/m)[0]!;

  const sandboxes = [...valuesOf(all, "sandbox_mode"), ...valuesOf(all, "default_permissions")];
  const [profile] = valuesOf(topLevel, "default_permissions");
  if (profile && !profile.startsWith(":") && sandboxes.length === 1) return undefined;
  const isStrict = sandboxes.some((name) => !/^(workspace-write|:workspace|:?danger-full-access)$/.test(name)) ||
    valuesOf(all, "approval_policy|trust_level").includes("untrusted") ||
    valuesOf(all, "exclude_slash_tmp|exclude_tmpdir_env_var").includes("true");
  if (isStrict) return "read-only";

  const folders = [origin, repositoryOf(origin)].filter(Boolean).map(realPathOf);
  const isTrusted = [...own.matchAll(/^\s*\[\s*projects\s*\.\s*["'](.+)["']\s*\]([^[]*)/gm)].some(([, path, table]) =>
    folders.includes(path!) && valuesOf(table!, "trust_level").includes("trusted")
  );
  return isTrusted || valuesOf(topLevel, "sandbox_mode|default_permissions").length > 0
    ? "workspace-write"
    : "read-only";
}

/** The one-word values of these keys in a TOML text, in whichever table, inline or not. */
function valuesOf(toml: string, keys: string): string[] {
  const setting = new RegExp(String.raw`(?:^|[{,.])\s*["']?(?:${keys})["']?\s*=\s*["']*([^\s"',}#]+)`, "gm");
  return [...toml.replace(/^\s*#.*/gm, "").matchAll(setting)].map(([, value]) => value!);
}

/** `folder` and those above it in its checkout. Just `folder` if it is in none. */
function upToCheckout(folder: string): string[] {
  const folders = [folder];
  for (let at = folder; !exists(`${at}/.git`); folders.push(at = dirname(at))) {
    if (at === dirname(at)) return [folder];
  }
  return folders;
}

function geminiTrusts(folder: string, env: Environment): boolean {
  const file = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || `${env.GEMINI_CLI_HOME || env.HOME}/.gemini/trustedFolders.json`;
  const rules = Object.entries(readRules(file)).map(([path, level]): [string, unknown] => [
    level === "TRUST_PARENT" ? dirname(path) : path,
    level,
  ]);
  const level = nearestRule(folder, rules);
  return level === "TRUST_FOLDER" || level === "TRUST_PARENT";
}

/** The value of the innermost rule whose folder holds `folder`. */
function nearestRule(folder: string, rules: [string, unknown][]): unknown {
  const target = join(realPathOf(folder), "/");
  return rules
    .filter(([path]) => exists(path))
    .map(([path, value]) => ({ path: join(realPathOf(path), "/"), value }))
    .filter(({ path }) => target.startsWith(path))
    .sort((a, b) => b.path.length - a.path.length)[0]?.value;
}

function readText(path: string): string {
  return exists(path) ? new TextDecoder().decode(readFileSync(path)) : "";
}

/** Gemini CLI allows comments. A file that cannot be understood grants no trust. */
function readRules(path: string): object {
  const errors: ParseError[] = [];
  const rules = parse(readText(path), errors);
  return errors.length === 0 && rules || {};
}

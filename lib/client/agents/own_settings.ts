/** Carries the user's settings for an agent over to where roost runs it, so that it may do no more and no less. */
import { parse, type ParseError } from "jsonc-parser";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Environment } from "../../platform/environment.ts";
import { exists, realPathOf } from "../../platform/home.ts";
import { codexMode } from "./codex_mode.ts";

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

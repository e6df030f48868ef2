/** Carries the user's settings for an agent over to where roost runs it, so that it may do no more and no less. */
import { parse, type ParseError } from "jsonc-parser";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Environment } from "../platform/environment.ts";
import { exists, realPathOf } from "../platform/home.ts";

export interface Adjustment {
  env?: Environment;
  args?: string[];
}

/** @param origin The user's own checkout, when the agent runs in a worktree of it. */
export function ownSettings(agent: string, env: Environment, origin: string | undefined): Adjustment {
  if (agent === "codex") return { env: { INITIAL_AGENT_MODE: env.INITIAL_AGENT_MODE ?? codexMode(env) } };
  if (agent === "gemini" && origin && geminiTrusts(origin, env)) {
    return { env: { GEMINI_CLI_TRUST_WORKSPACE: env.GEMINI_CLI_TRUST_WORKSPACE ?? "true" } };
  }
  if (agent === "pi" && origin) {
    const trusted = nearestRule(origin, Object.entries(readRules(join(piFolder(env), "trust.json"))));
    if (typeof trusted === "boolean") return { args: [trusted ? "--approve" : "--no-approve"] };
  }
  return {};
}

export function piFolder(env: Environment): string {
  return env.PI_CODING_AGENT_DIR?.replace(/^~(?=\/|$)/, env.HOME ?? "~") || `${env.HOME}/.pi/agent`;
}

/** Left alone, the ACP adapter overrides config.toml with a mode in which a model, not the user, grants requests. */
function codexMode(env: Environment): string {
  const config = readText(`${env.CODEX_HOME || `${env.HOME}/.codex`}/config.toml`);
  const strict = /^\s*(sandbox_mode\s*=\s*["']read-only|(approval_policy|trust_level)\s*=\s*["']untrusted)/m;
  return strict.test(config) ? "read-only" : "workspace-write";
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

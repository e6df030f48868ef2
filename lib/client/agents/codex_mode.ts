import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { parse } from "smol-toml";
import { repositoryOf } from "../../git/repository_of.ts";
import type { Environment } from "../../platform/environment.ts";
import { exists, realPathOf } from "../../platform/home.ts";

/** What one `config.toml`, or one profile in it, says of Codex's sandbox. */
interface Settings {
  sandbox_mode?: unknown;
  default_permissions?: unknown;
  approval_policy?: unknown;
  sandbox_workspace_write?: { exclude_slash_tmp?: unknown; exclude_tmpdir_env_var?: unknown };
  projects?: Record<string, { trust_level?: unknown }>;
  profile?: string;
  profiles?: Record<string, Settings>;
}

const WRITING_SANDBOX = /^(workspace-write|:workspace|:?danger-full-access)$/;

/**
 * Left alone, the ACP adapter overrides config.toml with a mode that writes anywhere in the folder, and in which a
 * model, not the user, grants requests. This is the adapter's mode that allows no more than Codex itself would, or
 * undefined for a permission profile, which the adapter keeps only if it is given no mode.
 */
export function codexMode(env: Environment, cwd: string, origin: string): string | undefined {
  const own = readSettings(env.CODEX_HOME || `${env.HOME}/.codex`);
  const projects = [...new Set([cwd, origin].flatMap(upToCheckout))].map((folder) => `${folder}/.codex`);
  const files = [own, ...["/etc/codex", ...projects].map(readSettings)];
  const chosenProfiles = files.flatMap(({ profile }) => profile ? files.map((file) => file.profiles?.[profile]) : []);
  const all = [...files, ...chosenProfiles].filter((settings) => settings !== undefined);

  const sandboxes = all.flatMap(sandboxesOf);
  const profile = own.default_permissions;
  if (typeof profile === "string" && !profile.startsWith(":") && sandboxes.length === 1) return undefined;

  const folders = [origin, repositoryOf(origin)].filter(Boolean).map(realPathOf);
  const trustIn = ({ projects }: Settings): unknown[] => folders.map((folder) => projects?.[folder]?.trust_level);
  const isStrict = sandboxes.some((name) => !WRITING_SANDBOX.test(name)) ||
    all.some((settings) => [settings.approval_policy, ...trustIn(settings)].includes("untrusted")) ||
    all.some(({ sandbox_workspace_write: write }) => write?.exclude_slash_tmp || write?.exclude_tmpdir_env_var);
  const mayWrite = trustIn(own).includes("trusted") || sandboxesOf(own).length > 0;
  return mayWrite && !isStrict ? "workspace-write" : "read-only";
}

function sandboxesOf({ sandbox_mode, default_permissions }: Settings): string[] {
  return [sandbox_mode, default_permissions].filter((name) => name !== undefined).map(String);
}

/** A file that cannot be understood counts as the strictest one. Codex itself then says what is wrong with it. */
function readSettings(folder: string): Settings {
  const path = `${folder}/config.toml`;
  try {
    return exists(path) ? parse(new TextDecoder().decode(readFileSync(path)), { integersAsBigInt: "asNeeded" }) : {};
  } catch {
    return { sandbox_mode: "read-only" };
  }
}

/** `folder` and those above it in its checkout. Just `folder` if it is in none. */
function upToCheckout(folder: string): string[] {
  const folders = [folder];
  for (let at = folder; !exists(`${at}/.git`); folders.push(at = dirname(at))) {
    if (at === dirname(at)) return [folder];
  }
  return folders;
}

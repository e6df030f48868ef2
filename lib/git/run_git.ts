import { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Environment } from "../platform/environment.ts";
import { trySignal } from "../platform/processes.ts";
import { withUmask } from "../platform/umask.ts";
import { errnoOf, RoostError } from "../protocol/errors.ts";

/** Where git runs, and as whom. The environment is the user's: it finds git, their config and their hooks' tools. */
export interface GitPlace {
  cwd: string;
  env: Environment;
  /** For the files that git writes, where the umask of this process is not the user's. */
  umask?: number;
  /** Ends a running git, with its hooks. */
  signal?: AbortSignal;
}

export interface GitOptions {
  input?: string;
  /** Bytes of stdout after which git is ended and `truncated` is set. */
  maxBytes?: number;
}

export interface GitResult {
  ok: boolean;
  status: number | null;
  stdout: string;
  /** The end of what git and its hooks wrote to stderr. */
  stderr: string;
  truncated: boolean;
}

/** What points git at another repository, index or commit date. A hook or an alias that runs roost passes these on. */
const REPOSITORY_VARIABLES =
  /^GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|GRAFT_FILE|SHALLOW_FILE|NAMESPACE|PREFIX|CONFIG|DIFF_OPTS|REFLOG_ACTION|AUTHOR_DATE|COMMITTER_DATE|(GLOB|NOGLOB|ICASE)_PATHSPECS)$/;
const UNATTENDED = { GIT_TERMINAL_PROMPT: "0", GIT_EDITOR: ":", GIT_OPTIONAL_LOCKS: "0", LANGUAGE: "en" };
/** Commits reach the disk before roost records them, and no repack starts under the other workers' feet. */
const SETTINGS = ["--no-pager", "-c", "core.fsync=committed", "-c", "maintenance.auto=false"];
/** Another git holds a lock, or is halfway through adding or removing a worktree. */
const CONTENTION =
  /^(fatal|error): .*(\.lock': File exists|worktrees\/.*(commondir|No such file or directory)|Invalid path '.*worktrees)/m;
const CONTENTION_WAITS_MS = [5, 20, 50, 150, 400, 1000];
const STDERR_MAX_CHARS = 16_384;
/** Generous, since hooks and large checkouts count. It only keeps a hung git from holding a queue for ever. */
const GIT_TIMEOUT_MS = 30 * 60 * 1000;
/** How long output is awaited once git has exited: a hook's background child may keep the pipes open. */
const DRAIN_MS = 1000;

/** `env` without whatever would point git at another repository than that of the current folder. */
export function withoutRepositoryVariables(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLES.test(name)));
}

/** Runs git and gives its outcome, trying again while another git is in the way. Throws only if git cannot start. */
export async function tryGit(place: GitPlace, args: string[], options: GitOptions = {}): Promise<GitResult> {
  for (const waitMs of CONTENTION_WAITS_MS) {
    const result = await spawnGit(place, args, options);
    if (result.ok || !isContention(result.stderr)) return result;
    await sleep(waitMs);
  }
  return await spawnGit(place, args, options);
}

/** Runs git and gives its stdout without the last line break. A failure throws, in git's own words. */
export async function git(place: GitPlace, args: string[], options?: GitOptions): Promise<string> {
  const result = await tryGit(place, args, options);
  if (!result.ok) throw gitFailure(place, args, result);
  return result.stdout.replace(/\n$/, "");
}

export function gitFailure(place: GitPlace, args: string[], result: GitResult): RoostError {
  const cause = result.stderr.trim() || `exit status ${result.status}`;
  return new RoostError("internal", `git ${args[0]} failed in ${place.cwd}: ${cause}`);
}

/** Whether git failed only because another git was at work. */
function isContention(stderr: string): boolean {
  return CONTENTION.test(stderr);
}

/** The fields of output that was asked for with `-z`. */
export function fieldsOf(output: string): string[] {
  return output.split("\0").filter((field) => field !== "");
}

function spawnGit({ cwd, env, umask, signal }: GitPlace, args: string[], options: GitOptions): Promise<GitResult> {
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    // Detached, git has no terminal to prompt on, and finishes its step even if roost is killed.
    const child = withUmask(umask, () =>
      spawn("git", [...SETTINGS, ...args], {
        cwd,
        env: { ...withoutRepositoryVariables(env), ...UNATTENDED },
        detached: true,
        stdio: [options.input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
      }));
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    let stderr = "";
    let truncated = false;
    // TERM, because git then removes its lock files.
    const end = (): void => void trySignal(-child.pid!, "SIGTERM");
    let timer = setTimeout(() => {
      stderr += `\nIt was ended after ${GIT_TIMEOUT_MS / 60_000} minutes.`;
      end();
    }, GIT_TIMEOUT_MS);
    const release = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
    };
    const finish = (status: number | null): void => {
      release();
      const stdout = Buffer.concat(chunks, Math.min(bytes, options.maxBytes ?? bytes)).toString();
      resolve({ ok: status === 0 || truncated, status, stdout, stderr, truncated });
    };
    signal?.addEventListener("abort", end);
    child.on("error", (error) => {
      release();
      if (errnoOf(error) !== "ENOENT") return reject(error);
      const cause = existsSync(cwd) ? "git is not on the PATH. Install it" : `The folder ${cwd} no longer exists`;
      reject(new RoostError("not_found", cause));
    });
    child.stdin?.on("error", () => {}).end(options.input);
    child.stdout?.on("data", (chunk: Uint8Array) => {
      if (truncated) return;
      chunks.push(chunk);
      bytes += chunk.length;
      truncated = bytes > (options.maxBytes ?? Infinity);
      if (truncated) end();
    });
    child.stderr?.setEncoding("utf8").on("data", (text: string) => stderr = (stderr + text).slice(-STDERR_MAX_CHARS));
    child.on("exit", (status) => {
      release();
      timer = setTimeout(() => finish(status), DRAIN_MS);
    });
    child.on("close", finish);
  });
}

import { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { later } from "../platform/delay.ts";
import type { Environment } from "../platform/environment.ts";
import { processTable, trySignal } from "../platform/processes.ts";
import { withUmask } from "../platform/umask.ts";
import { formatDuration } from "../protocol/duration.ts";
import { errnoOf, RoostError } from "../protocol/errors.ts";
import type { TaskWriter } from "./task_refs.ts";

/** Where git runs, and as whom. The environment is the user's: it finds git, their config and their hooks' tools. */
export interface GitPlace {
  cwd: string;
  env: Environment;
  /** For the files that git writes, where the umask of this process is not the user's. */
  umask?: number;
  /** Ends a running git, with its hooks. */
  signal?: AbortSignal;
  /** How long the user's hooks, filters, merge drivers or signing program may take. */
  timeoutMs?: number;
  /** Where the user started roost. Nothing else leads to the checkout of a git folder that lies apart from it. */
  startedIn?: string;
  /** An index file to use in the place of the checkout's own. */
  index?: string;
  /** Set at the user's repository where that is read-only, as it is in a sandbox. */
  writer?: TaskWriter;
}

export interface GitOptions {
  input?: string;
  /** Bytes of stdout after which git is ended and `truncated` is set. */
  maxBytes?: number;
  /** Input and output have one character for each byte, since a file's name need not be UTF-8. */
  raw?: boolean;
  /** The user's hooks run, within the place's timeout. Otherwise none does. */
  hooks?: boolean;
  /** The user's signing program may run, within the place's timeout. */
  signs?: boolean;
  /** What git writes reaches the disk before it exits. */
  durable?: boolean;
  /** The place may be a subfolder of its checkout. Otherwise git never looks above it, and so finds no other repository. */
  searchesUp?: boolean;
  variables?: Environment;
}

export interface GitResult {
  ok: boolean;
  status: number | null;
  stdout: string;
  /** The end of what git and its hooks wrote to stderr. */
  stderr: string;
  truncated: boolean;
  timedOut: boolean;
}

/** A git that is still running. */
export interface RunningGit {
  stdin: Writable;
  stdout: Readable;
  result: Promise<GitResult>;
}

/** What points git at another repository, index or commit date. A hook or an alias that runs roost passes these on. */
const REPOSITORY_VARIABLES =
  /^GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|GRAFT_FILE|SHALLOW_FILE|CEILING_DIRECTORIES|NAMESPACE|PREFIX|CONFIG|DIFF_OPTS|REFLOG_ACTION|AUTHOR_DATE|COMMITTER_DATE|(GLOB|NOGLOB|ICASE)_PATHSPECS)$/;
const UNATTENDED = {
  GIT_TERMINAL_PROMPT: "0",
  GIT_EDITOR: ":",
  GIT_OPTIONAL_LOCKS: "0",
  LANGUAGE: "en",
  ROOST_GIT: "1",
};
const settings = (...pairs: string[]): string[] => pairs.flatMap((pair) => ["-c", pair]);
/** No repack starts under the other workers' feet, no watcher is left running, and a ref's lock is waited for. */
const SETTINGS = [
  "--no-pager",
  ...settings("maintenance.auto=false", "gc.auto=0", "core.fsmonitor=false", "submodule.recurse=false"),
  ...settings("core.filesRefLockTimeout=2000", "core.packedRefsTimeout=5000", "reftable.lockTimeout=5000"),
];
const NO_HOOKS = settings("core.hooksPath=/dev/null");
const DURABLE = settings("core.fsync=committed", "core.fsyncMethod=batch");
/** Another git holds a lock. */
const CONTENTION = /^(fatal|error): .*(\.lock': File exists|cannot lock references)/m;
/** Every git of roost's has this `NAME=value`, which tells it from the user's. */
export const OWN_GIT_MARK = "ROOST_GIT=1";
const CONTENTION_WAITS_MS = [5, 20, 50, 150, 400, 1000];
const STDERR_MAX_CHARS = 16_384;
/** Generous, since large checkouts count. It only keeps a hung git from holding a queue for ever. */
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
    const result = await runOnce(place, args, options);
    if (result.ok || result.timedOut || !CONTENTION.test(result.stderr)) return result;
    await sleep(waitMs);
  }
  return await runOnce(place, args, options);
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

/** The fields of output that was asked for with `-z`. */
export function fieldsOf(output: string): string[] {
  return output.split("\0").filter((field) => field !== "");
}

/** Starts git, for a caller that talks to it. Its `result` has no stdout. */
export function startGit(place: GitPlace, args: string[], options: GitOptions = {}): RunningGit & { end(): void } {
  const { cwd, umask, signal, index } = place;
  signal?.throwIfAborted();
  const env = {
    ...withoutRepositoryVariables(place.env),
    ...UNATTENDED,
    ...!options.searchesUp && { GIT_CEILING_DIRECTORIES: dirname(cwd) },
    ...index && { GIT_INDEX_FILE: index },
    ...options.variables,
  };
  const words = [...SETTINGS, ...options.hooks ? [] : NO_HOOKS, ...options.durable ? DURABLE : [], ...args];
  // Detached, git has no terminal to prompt on, and finishes its step even if roost is killed.
  const child = withUmask(umask, () => spawn("git", words, { cwd, env, detached: true }));
  let [stderr, timedOut] = ["", false];
  // TERM, because git then removes its lock files.
  const end = (): void => void (child.pid && trySignal(-child.pid, "SIGTERM"));
  const [timeoutMs, startedAt] = [place.timeoutMs || GIT_TIMEOUT_MS, performance.now()];
  const result = new Promise<GitResult>((resolve, reject) => {
    const timeOut = (): void => {
      const program = programRunBy(child.pid!);
      // git's own work, as on a large checkout, may take longer than the user's programs are given.
      if (!options.hooks && !options.signs && !program && performance.now() - startedAt < GIT_TIMEOUT_MS) {
        return void (cancelTimer = later(timeoutMs, timeOut));
      }
      timedOut = true;
      stderr += `\nIt timed out after ${formatDuration(timeoutMs)}`;
      stderr += program && !options.hooks && !options.signs ? `, waiting for ${program}: a filter or the like.` : ".";
      end();
    };
    let cancelTimer = later(timeoutMs, timeOut);
    const release = (): void => {
      cancelTimer();
      signal?.removeEventListener("abort", end);
    };
    const finish = (status: number | null): void => {
      release();
      // A hook may have ignored the TERM that ended git.
      if (timedOut || signal?.aborted) trySignal(-child.pid!, "SIGKILL");
      resolve({ ok: status === 0, status, stdout: "", stderr, truncated: false, timedOut });
    };
    signal?.addEventListener("abort", end);
    child.on("error", (error) => {
      release();
      if (errnoOf(error) !== "ENOENT") return reject(error);
      const cause = existsSync(cwd) ? "git is not on the PATH. Install it" : `The folder ${cwd} no longer exists`;
      reject(new RoostError("not_found", cause));
    });
    child.stdin?.on("error", () => {});
    child.stderr?.setEncoding("utf8").on("data", (text: string) => stderr = (stderr + text).slice(-STDERR_MAX_CHARS));
    child.on("exit", (status) => {
      release();
      cancelTimer = later(DRAIN_MS, () => finish(status));
    });
    child.on("close", finish);
  });
  return { stdin: child.stdin, stdout: child.stdout, result, end };
}

/** The name of a program other than git that runs below the process, if one does. */
function programRunBy(pid: number): string | undefined {
  return processTable.childrenOf(pid).map((child) => {
    const name = processTable.read(child)?.name;
    return programRunBy(child) ?? (name === "git" ? undefined : name);
  }).find(Boolean);
}

async function runOnce(place: GitPlace, args: string[], options: GitOptions): Promise<GitResult> {
  const { maxBytes = Infinity, input = "" } = options;
  const encoding = options.raw ? "latin1" : "utf8";
  const running = startGit(place, args, options);
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  running.stdin?.end(Buffer.from(input, encoding));
  running.stdout?.on("data", (chunk: Uint8Array) => {
    if (bytes > maxBytes) return;
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > maxBytes) running.end();
  });
  const result = await running.result;
  // A git that was ended has not given its answer, which must not be taken for a "no".
  if (!result.ok) place.signal?.throwIfAborted();
  const truncated = bytes > maxBytes;
  const stdout = Buffer.concat(chunks, Math.min(bytes, maxBytes)).toString(encoding);
  return { ...result, ok: result.ok || truncated, stdout, truncated };
}

/** The system's program that confines a process. */
import { spawnSync } from "node:child_process";
import { readFileSync, readlinkSync } from "node:fs";
import type { Environment } from "./environment.ts";
import { findProgram } from "./find_program.ts";
import { orNothing, processTable } from "./processes.ts";

const PROBE_PATIENCE_MS = 10_000;

/** The whole machine, read-only, with its network and none of its processes. The sandbox ends with its keeper. */
export const BUBBLEWRAP_FLAGS: string[] = [
  ...["--unshare-user", "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL"],
  ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
];

/** The path of bubblewrap, or on macOS of `sandbox-exec`. */
export function findSandboxTool(env: Environment): string | undefined {
  // A folder that is named by a relative path would be one of the worker's.
  const PATH = (env.PATH ?? "").split(":").filter((folder) => folder.startsWith("/")).join(":");
  return findProgram(process.platform === "darwin" ? "sandbox-exec" : "bwrap", { env: { PATH } });
}

/** Why no sandbox can start here, with the fix. Undefined if one can. */
export function sandboxFault(env: Environment): string | undefined {
  const tool = findSandboxTool(env);
  const isMac = process.platform === "darwin";
  if (!tool) {
    return isMac
      ? "sandbox-exec is not on the PATH. Add /usr/bin to it"
      : "bubblewrap is not installed. Run: sudo apt-get install bubblewrap";
  }
  const flags = isMac ? ["-p", "(version 1) (allow default)"] : BUBBLEWRAP_FLAGS;
  const { status, stderr, error } = spawnSync(tool, [...flags, "/bin/sh", "-c", ":"], {
    env,
    encoding: "utf8",
    timeout: PROBE_PATIENCE_MS,
  });
  if (status === 0) return undefined;
  const advice = isMac
    ? "Start roost outside any other sandbox"
    : "It needs user namespaces: on Ubuntu, allow them with an AppArmor profile for bwrap; in a container, in its settings";
  return `${(stderr?.trim().split("\n")[0] || error?.message || `${tool} failed`).replace(/\.$/, "")}. ${advice}`;
}

/** Whether a process is in a sandbox of any roost's that this process is not in. Only Linux tells. */
export function isConfinedApart(pid: number | undefined): boolean {
  if (pid === undefined || process.platform !== "linux") return false;
  const namespaceOf = (name: string | number): unknown => orNothing(() => [readlinkSync(`/proc/${name}/ns/pid`)])[0];
  if (namespaceOf(pid) === (ownNamespace ??= namespaceOf("self"))) return false;
  // A terminal in a container has a namespace of its own too, and is the user's.
  const flags = `\0${BUBBLEWRAP_FLAGS.join("\0")}\0`;
  for (let at = pid; at > 1;) {
    if (orNothing(() => [readFileSync(`/proc/${at}/cmdline`, "latin1")])[0]?.includes(flags)) return true;
    const entry = processTable.read(at);
    // A caller that has ended, or that has lost its parent just now, cannot be told from a confined one.
    if (!entry) return true;
    at = entry.parent;
  }
  return false;
}

let ownNamespace: unknown;
let canNest: boolean | undefined;

/**
 * Whether a program can start a sandbox of its own inside roost's. macOS never allows that. Linux refuses it to root,
 * and may to anyone under a security module, so there it is tried once.
 */
export function canNestSandboxes(env: Environment): boolean {
  const tool = process.platform === "linux" && findSandboxTool(env);
  if (!tool) return false;
  const args = [...BUBBLEWRAP_FLAGS, tool, ...BUBBLEWRAP_FLAGS, "/bin/sh", "-c", ":"];
  return canNest ??= spawnSync(tool, args, { env, stdio: "ignore", timeout: PROBE_PATIENCE_MS }).status === 0;
}

/** The system's program that confines a process. */
import { spawnSync } from "node:child_process";
import process from "node:process";
import type { Environment } from "./environment.ts";
import { findProgram } from "./find_program.ts";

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

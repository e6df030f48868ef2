/** Runs a command where no server of the machine's can answer it or be in its way. Only Linux can. */
import { spawnSync } from "node:child_process";
import type { Enclosure } from "./child.ts";
import type { Environment } from "./environment.ts";
import { findSandboxTool } from "./sandbox_tool.ts";

const PROBE_PATIENCE_MS = 10_000;
const OWN_NETWORK = "--unshare-net";
const ALL_ELSE_SHARED = ["--dev-bind", "/", "/", "--"];

let isAllowed: boolean | undefined;

export function canHaveOwnNetwork(env: Environment): boolean {
  const tool = process.platform === "linux" && findSandboxTool(env);
  if (!tool) return false;
  const args = [OWN_NETWORK, ...ALL_ELSE_SHARED, "/bin/sh", "-c", ":"];
  return isAllowed ??= spawnSync(tool, args, { env, stdio: "ignore", timeout: PROBE_PATIENCE_MS }).status === 0;
}

/** `sandbox`, or none, with a network that has a loopback and nothing else. */
export function withOwnNetwork(sandbox: Enclosure | undefined): Enclosure {
  return {
    enclose(command, cwd, env) {
      const enclosed = sandbox?.enclose(command, cwd, env) ??
        { command: [findSandboxTool(env)!, ...ALL_ELSE_SHARED, ...command], env };
      return { ...enclosed, command: enclosed.command.toSpliced(1, 0, OWN_NETWORK) };
    },
  };
}

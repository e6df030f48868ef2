import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { peerOf } from "./libc.ts";

/** The pid at the other end of a unix socket, if that process can be seen and is stopped, as by Ctrl-Z or a debugger. */
export function suspendedPeer(fd: number): number | undefined {
  const pid = peerOf(fd);
  try {
    return pid && /^t/i.test(stateOf(pid)) ? pid : undefined;
  } catch {
    return undefined;
  }
}

function stateOf(pid: number): string {
  if (process.platform !== "linux") {
    return spawnSync("/bin/ps", ["-o", "state=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim();
  }
  const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
  return stat.slice(stat.lastIndexOf(")") + 2);
}

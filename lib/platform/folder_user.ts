import { execFile } from "node:child_process";
import { readdirSync, readlinkSync } from "node:fs";
import { realPathOf } from "./home.ts";
import { type ProcessEntry, processTable } from "./processes.ts";

/**
 * The processes whose current folder is `folder` or lies inside it.
 *
 * @param name Only those of this program count.
 * @param pids Only these count.
 */
export async function usersOfFolder(folder: string, name?: string, pids?: number[]): Promise<ProcessEntry[]> {
  const inside = `${realPathOf(folder)}/`;
  const folders = process.platform === "linux" ? foldersFromProc(pids) : await foldersFromLsof(name, pids);
  return folders.filter(([, cwd]) => `${cwd}/`.startsWith(inside)).flatMap(([pid]) => processTable.read(pid) ?? [])
    .filter((entry) => name === undefined || entry.name === name);
}

function foldersFromProc(pids = readdirSync("/proc").map(Number).filter(Number.isInteger)): [number, string][] {
  return pids.map((pid) => {
    try {
      return [pid, readlinkSync(`/proc/${pid}/cwd`)];
    } catch {
      // The process has ended, or is another user's.
      return [pid, ""];
    }
  });
}

function foldersFromLsof(name: string | undefined, pids: number[] | undefined): Promise<[number, string][]> {
  const args = ["-w", "-a", ...name ? ["-c", name] : [], ...pids ? ["-p", pids.join(",")] : [], "-d", "cwd", "-Fpn"];
  return new Promise((resolve) => {
    // lsof exits 1 whenever it could not read some process, so only its output counts.
    execFile("/usr/sbin/lsof", args, { maxBuffer: 1 << 26 }, (_error, output) => {
      resolve([...output.matchAll(/^p(\d+)\n(?:f.*\n)?n(.*)$/gm)].map((match) => [Number(match[1]), match[2]!]));
    });
  });
}

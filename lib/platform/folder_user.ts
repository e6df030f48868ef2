import { execFile } from "node:child_process";
import { readdir, readlink, realpath } from "node:fs/promises";
import process from "node:process";

/** The pid of some process whose current folder is `folder` or lies inside it. */
export async function findFolderUser(folder: string): Promise<number | undefined> {
  const inside = `${await realpath(folder)}/`;
  const folders = await (process.platform === "linux" ? foldersFromProc() : foldersFromLsof());
  return folders.find(([, cwd]) => `${cwd}/`.startsWith(inside))?.[0];
}

async function foldersFromProc(): Promise<[number, string][]> {
  const pids = (await readdir("/proc")).map(Number).filter(Number.isInteger);
  // A process may have ended, or be another user's.
  return await Promise.all(pids.map(async (pid) => [pid, await readlink(`/proc/${pid}/cwd`).catch(() => "")]));
}

function foldersFromLsof(): Promise<[number, string][]> {
  return new Promise((resolve) => {
    // lsof exits 1 whenever it could not read some process, so only its output counts.
    execFile("/usr/sbin/lsof", ["-w", "-d", "cwd", "-Fpn"], { maxBuffer: 1 << 26 }, (_error, output) => {
      resolve([...output.matchAll(/^p(\d+)\n(?:f.*\n)?n(.*)$/gm)].map((match) => [Number(match[1]), match[2]!]));
    });
  });
}

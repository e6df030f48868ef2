import { execFileSync } from "node:child_process";
import { constants, openSync, rmSync } from "node:fs";
import { closeOnExec, libc } from "./libc.ts";

export interface Pipe {
  readFd: number;
  writeFd: number;
}

const BATCH_MAX = 32;
const spare: Pipe[] = [];
let batchSize = 2;

/**
 * A true pipe. Bun gives a child sockets instead, on which a script's `echo > /dev/stderr` fails. Neither runtime offers
 * pipe(2), so on Linux pipes are made in batches by `mkfifo` and unlinked at once.
 *
 * @param folder A private folder to make them in.
 */
export function takePipe(folder: string): Pipe {
  // macOS does not tell an event loop when a named pipe has lost its last writer.
  if (process.platform === "darwin") return anonymousPipe();
  if (spare.length === 0) {
    const paths = Array.from({ length: batchSize }, () => `${folder}/pipe-${crypto.randomUUID()}`);
    batchSize = Math.min(batchSize * 4, BATCH_MAX);
    try {
      execFileSync("mkfifo", ["-m", "600", ...paths], { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } });
      for (const path of paths) {
        const readFd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
        spare.push({ readFd, writeFd: openSync(path, constants.O_WRONLY) });
      }
    } finally {
      for (const path of paths) rmSync(path, { force: true });
    }
  }
  return spare.pop()!;
}

function anonymousPipe(): Pipe {
  const fds = new Int32Array(2);
  if (libc().pipe(fds) !== 0) throw new Error("Cannot make a pipe: too many files are open");
  for (const fd of fds) closeOnExec(fd);
  return { readFd: fds[0]!, writeFd: fds[1]! };
}

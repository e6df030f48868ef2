import { execFileSync } from "node:child_process";
import { constants, openSync, rmSync } from "node:fs";
import process from "node:process";

export interface Pipe {
  readFd: number;
  writeFd: number;
}

const BATCH_MAX = 32;
const spare: Pipe[] = [];
let batchSize = 2;

/**
 * A true pipe. Bun gives a child sockets instead, on which a script's `echo > /dev/stderr` fails. Neither runtime offers
 * pipe(2), so pipes are made in batches by `mkfifo` and unlinked at once.
 *
 * @param folder A private folder to make them in.
 */
export function takePipe(folder: string): Pipe {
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

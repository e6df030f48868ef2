/**
 * Keeps hold of processes that detach. A server may leave its session and overwrite its environment, as Redis and
 * PostgreSQL do, and then neither its group nor its mark finds it. On Linux its orphaning can be redirected here.
 */
import process from "node:process";
import { SERVICE_MARK, sessionMark } from "./environment.ts";
import { readIfPresent } from "./files.ts";
import { libc } from "./libc.ts";
import { endTree } from "./process_tree.ts";
import { identify, processTable } from "./processes.ts";

const PR_SET_CHILD_SUBREAPER = 36;
const WNOHANG = 1;
const REAP_EVERY_MS = 100;

export interface Orphans {
  /** Ends every process that is left, and stops reaping. Call it once this process's own children have ended. */
  end(): Promise<void>;
}

/**
 * From now on, this process adopts those of its descendants whose parents end.
 *
 * @param isSpared Picks the orphans that are to live on, with their own descendants.
 */
export function adoptOrphans(mark: string, isSpared: (pid: number) => boolean = () => false): Orphans {
  if (process.platform !== "linux") return { end: () => endTree({ roots: [], mark }) };
  libc().prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
  // Neither runtime reaps a child that it did not start. One of its own is gone by the next look, and so is left to it.
  let ended: number[] = [];
  const reap = (): void => {
    const endedBefore = new Set(ended);
    ended = childrenOfSelf().filter((pid) => !processTable.read(pid));
    for (const pid of ended) if (endedBefore.has(pid)) libc().waitpid(pid, null, WNOHANG);
  };
  const timer = setInterval(reap, REAP_EVERY_MS);
  return {
    async end() {
      // A process that is ending may start another, which then arrives here too.
      for (let round = 0; round < ROUNDS_MAX; round++) {
        const roots = childrenOfSelf().filter((pid) => !isSpared(pid)).flatMap((pid) => identify(pid) ?? []);
        if (roots.length === 0) break;
        await endTree({ roots, mark }, round === 0 ? undefined : 0);
      }
      clearInterval(timer);
      for (const pid of childrenOfSelf()) libc().waitpid(pid, null, WNOHANG);
    },
  };
}

const ROUNDS_MAX = 10;

function childrenOfSelf(): number[] {
  const listed = readIfPresent(`/proc/${process.pid}/task/${process.pid}/children`);
  // A kernel may be built without that file.
  if (listed === undefined) {
    return processTable.readAll().filter(({ parent }) => parent === process.pid).map(({ pid }) => pid);
  }
  return listed.split(" ").filter(Boolean).map(Number);
}

/** Picks a daemon that a process with `env` has started on demand, and the keepers that such a daemon leaves. */
export function isRoostsOwn(env: Record<string, string | undefined>): (pid: number) => boolean {
  return (pid) =>
    processTable.carries(pid, `ROOST_HOME=${env.ROOST_HOME}`) && processTable.carries(pid, SERVICE_MARK) &&
    !processTable.carries(pid, sessionMark(env.ROOST_TOKEN ?? ""));
}

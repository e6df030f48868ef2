/**
 * Keeps hold of processes that detach. A server may leave its session and overwrite its environment, as Redis and
 * PostgreSQL do, and then neither its group nor its mark finds it. On Linux its orphaning can be redirected here, which
 * also keeps it a descendant, by which the daemon knows whose it is.
 */
import { SERVICE_MARK } from "./environment.ts";
import { libc } from "./libc.ts";
import { endOwnTree, noteAdoptingOrphans } from "./own_trees.ts";
import { identify, processTable } from "./processes.ts";
import { endStrays, type Tenancy } from "./strays.ts";

const PR_SET_CHILD_SUBREAPER = 36;
const WNOHANG = 1;
const REAP_AFTER_MS = 100;
const ROUNDS_MAX = 10;

/** Whether a process can adopt its orphaned descendants. */
export const CAN_ADOPT: boolean = process.platform === "linux";

/**
 * Ends every process that is left, but for those that `isSpared` picks. This process's own children must have ended.
 *
 * @param tenancy Where else to look, on a system where orphans cannot be adopted.
 */
export type EndOrphans = (isSpared?: (pid: number) => boolean, tenancy?: Tenancy) => Promise<void>;

/** From now on, this process adopts those of its descendants whose parents end. */
export function adoptOrphans(mark: string): EndOrphans {
  if (!CAN_ADOPT) return (isSpared, tenancy) => endStrays(mark, tenancy, isSpared);
  libc().prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
  noteAdoptingOrphans();
  const children = (): number[] => processTable.childrenOf(process.pid);
  // Neither runtime reaps a child that it did not start. One of its own is gone by the next look, and so is left to it.
  let [ended, isLookDue] = [new Set<number>(), false];
  const lookSoon = (): void => {
    if (!isLookDue) setTimeout(reap, REAP_AFTER_MS);
    isLookDue = true;
  };
  const reap = (): void => {
    const zombies = new Set(children().filter((pid) => !processTable.read(pid)));
    for (const pid of zombies.intersection(ended)) libc().waitpid(pid, null, WNOHANG);
    [ended, isLookDue] = [zombies.difference(ended), false];
    if (ended.size > 0) lookSoon();
  };
  process.on("SIGCHLD", lookSoon);
  return async (isSpared = () => false) => {
    // A process that is ending may start another, which then arrives here too.
    for (let round = 0; round < ROUNDS_MAX; round++) {
      const roots = children().filter((pid) => !isSpared(pid)).flatMap((pid) => identify(pid) ?? []);
      if (roots.length === 0) break;
      await endOwnTree({ roots, mark }, round === 0 ? undefined : 0);
    }
    // An ended process that nobody has reaped still holds its id, so a script would take it for a running one.
    for (const pid of children()) libc().waitpid(pid, null, WNOHANG);
  };
}

/** Picks a daemon of the home at `folder` that was started on demand, and the keepers that such a daemon leaves. */
export function isRoostsOwn(folder: string, sessionMark: string): (pid: number) => boolean {
  return (pid) =>
    processTable.carries(pid, `ROOST_HOME=${folder}`) && processTable.carries(pid, SERVICE_MARK) &&
    !processTable.carries(pid, sessionMark);
}

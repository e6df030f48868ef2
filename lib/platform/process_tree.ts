import process from "node:process";
import { delay } from "./delay.ts";
import { type ProcessEntry, type ProcessId, processTable, signal } from "./processes.ts";

/** How long a process has between SIGTERM and SIGKILL. */
export const STOP_GRACE_MS = 3000;
/** How long SIGKILL is repeated before a process is taken to be beyond reach, as one that became root is. */
const KILL_PATIENCE_MS = 10_000;

export interface ProcessTree {
  /** Each was started as the leader of a session of its own. */
  roots: ProcessId[];
  /** A `NAME=value` that the members inherit, which finds those that left their parent and their session. */
  mark?: string;
  /** This process started the roots, so if it adopts orphans, the members are all among its descendants. */
  isOwn?: boolean;
}

let adoptsOrphans = false;

export function noteAdoptingOrphans(): void {
  adoptsOrphans = true;
}

/** Reading only these spares each of many keepers a look at every other one's processes. */
function descendantsAnd(roots: ProcessId[]): ProcessEntry[] {
  const pids = new Set([process.pid, ...roots.map(({ pid }) => pid)]);
  for (const pid of pids) processTable.childrenOf(pid).forEach((child) => pids.add(child));
  return [...pids].flatMap((pid) => processTable.read(pid) ?? []);
}

/** The tree's live processes: its roots, their sessions, all that carry the mark, and all their descendants. */
export function membersOf({ roots, mark, isOwn }: ProcessTree): ProcessEntry[] {
  const table: (ProcessEntry & { isMarked?: boolean })[] = isOwn && adoptsOrphans
    ? descendantsAnd(roots).map((entry) => ({ ...entry, isMarked: !!mark && processTable.carries(entry.pid, mark) }))
    : mark
    ? processTable.readMarked(mark)
    : processTable.readAll();
  const all = table.filter(({ pid }) => pid !== process.pid);
  const known = new Set(roots.map(({ pid, start }) => `${pid} ${start}`));
  const isRoot = ({ pid, start }: ProcessId): boolean => known.has(`${pid} ${start}`);
  const members = new Set(all.filter((entry) => isRoot(entry) || entry.isMarked));
  const followers = new Map<number, ProcessEntry[]>();
  for (const entry of all) {
    for (const pid of [entry.parent, entry.leader]) followers.get(pid)?.push(entry) ?? followers.set(pid, [entry]);
  }
  for (const member of members) followers.get(member.pid)?.forEach((entry) => members.add(entry));
  return [...members];
}

/** What is left of the session of a child that has only just exited, whose pid cannot have been reused yet. */
export function orphansOf(leader: number): ProcessId[] {
  return (adoptsOrphans ? descendantsAnd([]) : processTable.readAll()).filter((entry) => entry.leader === leader);
}

/** Ends every process of the tree: SIGTERM, then SIGKILL after the grace. Resolves once they are gone. */
export async function endTree(tree: ProcessTree, graceMs: number = STOP_GRACE_MS): Promise<void> {
  const startedAt = performance.now();
  // Members are carried over as roots, since a child loses its ancestry when its parent dies first.
  let members = membersOf(tree);
  for (const member of members) {
    // bubblewrap answers SIGTERM by killing all that it confines. Left alone, it ends when its program does.
    if (graceMs === 0 || member.name !== "bwrap") signal(member, graceMs > 0 ? "SIGTERM" : "SIGKILL");
  }
  for (let pauseMs = 2; members.length > 0; pauseMs = Math.min(pauseMs * 2, 100)) {
    await delay(pauseMs);
    members = membersOf({ ...tree, roots: members });
    const overdueMs = performance.now() - startedAt - graceMs;
    if (overdueMs > KILL_PATIENCE_MS) return;
    if (overdueMs >= 0) members.forEach((member) => signal(member, "SIGKILL"));
  }
}

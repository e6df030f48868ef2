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
}

/** A process that may belong to a tree, and whether it carries the tree's mark. */
export type Suspect = ProcessEntry & { isMarked?: boolean };

export function everyProcess({ mark }: ProcessTree): Suspect[] {
  return mark ? processTable.readMarked(mark) : processTable.readAll();
}

/**
 * The tree's live processes: its roots, their sessions, all that carry the mark, and all their descendants.
 *
 * @param among Reads the processes that may be members.
 */
export function membersOf(tree: ProcessTree, among: typeof everyProcess = everyProcess): ProcessEntry[] {
  const all = among(tree).filter(({ pid }) => pid !== process.pid);
  const known = new Set(tree.roots.map(({ pid, start }) => `${pid} ${start}`));
  const isRoot = ({ pid, start }: ProcessId): boolean => known.has(`${pid} ${start}`);
  const members = new Set(all.filter((entry) => isRoot(entry) || entry.isMarked));
  const followers = new Map<number, ProcessEntry[]>();
  for (const entry of all) {
    for (const pid of [entry.parent, entry.leader]) followers.get(pid)?.push(entry) ?? followers.set(pid, [entry]);
  }
  for (const member of members) followers.get(member.pid)?.forEach((entry) => members.add(entry));
  return [...members];
}

/** Ends every process of the tree: SIGTERM, then SIGKILL after the grace. Resolves once they are gone. */
export async function endTree(
  tree: ProcessTree,
  graceMs: number = STOP_GRACE_MS,
  among: typeof everyProcess = everyProcess,
): Promise<void> {
  const startedAt = performance.now();
  // Members are carried over as roots, since a child loses its ancestry when its parent dies first.
  let members = membersOf(tree, among);
  for (const member of members) {
    // bubblewrap answers SIGTERM by killing all that it confines. Left alone, it ends when its program does.
    if (graceMs === 0 || member.name !== "bwrap") signal(member, graceMs > 0 ? "SIGTERM" : "SIGKILL");
  }
  for (let pauseMs = 2; members.length > 0; pauseMs = Math.min(pauseMs * 2, 100)) {
    await delay(pauseMs);
    members = membersOf({ ...tree, roots: members }, among);
    const overdueMs = performance.now() - startedAt - graceMs;
    if (overdueMs > KILL_PATIENCE_MS) return;
    if (overdueMs >= 0) members.forEach((member) => signal(member, "SIGKILL"));
  }
}

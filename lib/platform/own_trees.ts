/** Ending what this process has started itself. */
import { endTree, everyProcess, type ProcessTree, type Suspect } from "./process_tree.ts";
import { processTable } from "./processes.ts";

let ownProcesses: (tree: ProcessTree) => Suspect[] = everyProcess;

/** From now on, all that this process has started stays among its descendants, so no other process need be read. */
export function noteAdoptingOrphans(): void {
  ownProcesses = descendants;
}

/** Reading only these spares each of many keepers a look at every other one's processes. */
function descendants({ roots, mark }: ProcessTree): Suspect[] {
  const pids = new Set([process.pid, ...roots.map(({ pid }) => pid)]);
  for (const pid of pids) processTable.childrenOf(pid).forEach((child) => pids.add(child));
  return [...pids].flatMap((pid) => processTable.read(pid) ?? [])
    .map((entry) => ({ ...entry, isMarked: !!mark && processTable.carries(entry.pid, mark) }));
}

/** Like `endTree`, for a tree whose roots this process has started. */
export function endOwnTree(tree: ProcessTree, graceMs?: number): Promise<void> {
  return endTree(tree, graceMs, ownProcesses);
}

/** Ends what is left of a child that has only just exited, whose pid cannot have been reused yet. */
export function endOrphansOf(child: number, mark: string | undefined): Promise<void> {
  return endOwnTree({ roots: ownProcesses({ roots: [] }).filter(({ leader }) => leader === child), mark });
}

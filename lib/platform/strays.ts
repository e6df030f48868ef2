/**
 * Orphans on macOS, where no process can adopt them. The mark finds most, but not the system's own programs, such as
 * `/bin/sh`, whose environment is hidden. Those are told by the folder that they run in.
 */
import { usersOfFolder } from "./folder_user.ts";
import { endTree, membersOf } from "./process_tree.ts";
import type { ProcessId } from "./processes.ts";
import { readWithEnvironments } from "./ps_table.ts";

const ROUNDS_MAX = 10;

/** A folder of roost's own, and since when one command or agent has had it to itself. */
export interface Tenancy {
  folder: string;
  since: number;
}

/** Ends all that carries the mark or was left in the tenancy, except what `isSpared` picks and all that runs under that. */
export async function endStrays(
  mark: string,
  tenancy?: Tenancy,
  isSpared: (pid: number) => boolean = () => false,
): Promise<void> {
  // A process that is ending may start another.
  for (let round = 0; round < ROUNDS_MAX; round++) {
    const found = membersOf({ roots: tenancy ? await unmarkedOrphansIn(tenancy) : [], mark });
    const sparedRoots = found.filter(({ pid }) => isSpared(pid));
    const spared = new Set(sparedRoots.length > 0 ? membersOf({ roots: sparedRoots }).map(({ pid }) => pid) : []);
    const roots = found.filter(({ pid }) => !spared.has(pid));
    if (roots.length === 0) return;
    await endTree({ roots }, round === 0 ? undefined : 0);
  }
}

/** What the user starts in the folder, such as a shell or an editor, has a terminal or shows its environment. */
async function unmarkedOrphansIn({ folder, since }: Tenancy): Promise<ProcessId[]> {
  // `ps` gives a start time in whole seconds.
  const suspects = readWithEnvironments().filter(({ parent, hasTerminal, text, start }) =>
    parent === 1 && !hasTerminal && !/ (PATH|HOME)=/.test(text) && Date.parse(`${start} UTC`) > since - 1000
  );
  return suspects.length === 0 ? [] : await usersOfFolder(folder, undefined, suspects.map(({ pid }) => pid));
}

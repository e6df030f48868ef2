/** The checkers of the merge scenario. Each gives one sentence for each violation. */

export interface BaseState {
  commit: string;
  verifies: boolean;
}

export function everyStateVerifies(states: BaseState[]): string[] {
  if (states.length < 2) return ["The base never moved"];
  return states.filter(({ verifies }) => !verifies).map(({ commit }) => `The base was at ${commit}, which fails`);
}

/** @param lines Every line of every file of the base, and every line of its commits' messages. */
export function everyChangeOnce(ids: number[], lines: { files: string[]; messages: string[] }): string[] {
  const [inFiles, inMessages] = [lines.files, lines.messages].map((all) => Map.groupBy(all, (line) => line));
  return ids.flatMap((id) => {
    const written = inFiles!.get(`task ${id}`)?.length ?? 0;
    const committed = inMessages!.get(`Roost-Task: ${id}`)?.length ?? 0;
    return written === 1 && committed === 1
      ? []
      : `Task ${id} is ${written} times in the files, in ${committed} commits`;
  });
}

/** Each argument is the lines of a git listing. */
export function nothingLeftOver(left: { worktrees: string[]; branches: string[]; changes: string[] }): string[] {
  return [
    ...left.worktrees.slice(1).map((worktree) => `A worktree is left: ${worktree}`),
    ...left.branches.filter((branch) => branch !== "main").map((branch) => `A branch is left: ${branch}`),
    ...left.changes.map((change) => `The checkout is not clean: ${change}`),
  ];
}

/** @param counts How often each kind of trouble occurred. A run that met none of a kind proved nothing about it. */
export function troubleWasMet(counts: Record<string, number>): string[] {
  return Object.entries(counts).filter(([, count]) => count === 0).map(([trouble]) => `There was no ${trouble}`);
}

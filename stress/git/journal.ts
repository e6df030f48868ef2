/** Reads what the scripts wrote down. Each entry is a line: a task's id, a word, and what the word is about. */

/** `PATH:TEXT`, a line of a file. No two in a run are alike, so each shows who wrote it. */
export type Line = string;

export interface Difference {
  added: Line[];
  removed: Line[];
}

/** What one task's workers did, over all its attempts. */
export interface Deeds {
  /** What must land, if the task does. */
  change: Difference;
  /** What they left where no change has it: in an ignored file, or in a stash. */
  aside: Line[];
  /** All that they wrote, even if they removed it again. */
  written: Line[];
}

export interface Journal {
  deeds: Map<number, Deeds>;
  /** The trees that passed the verify command. */
  verified: Set<string>;
  /** The pids of the detached servers. */
  servers: number[];
  /** For each script that ran to its end, the kind of its task. */
  kindsDone: string[];
  /** The tasks whose workers have come to wait for the cue `go`. */
  waiting: Set<number>;
}

export function parseJournal(text: string): Journal {
  const entries = [...text.matchAll(/^(\d+) (\w+) ?(.*)\n/gm)].map(([, task, word, rest]) => ({
    task: Number(task),
    word: word!,
    rest: rest!,
  }));
  const about = (wanted: string): typeof entries => entries.filter(({ word }) => word === wanted);
  return {
    deeds: new Map([...Map.groupBy(entries, ({ task }) => task)].map(([task, own]) => [task, deedsOf(own)])),
    verified: new Set(about("verified").map(({ rest }) => rest)),
    servers: about("server").map(({ rest }) => Number(rest)),
    kindsDone: about("did").map(({ rest }) => rest),
    waiting: new Set(about("waits").map(({ task }) => task)),
  };
}

function deedsOf(entries: { word: string; rest: Line }[]): Deeds {
  const [added, removed, aside] = [new Set<Line>(), new Set<Line>(), new Set<Line>()];
  const written: Line[] = [];
  for (const { word, rest: line } of entries) {
    if (word === "aside") aside.add(line);
    if (word === "removed" && !added.delete(line)) removed.add(line);
    if (word !== "wrote") continue;
    added.add(line);
    aside.delete(line);
    written.push(line);
  }
  return { change: { added: [...added], removed: [...removed] }, aside: [...aside], written };
}

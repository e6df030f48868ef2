/** Reads, with plain git, every move that `main` has made. */
import type { Difference } from "./journal.ts";
import { git, type Place } from "./plain_git.ts";

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  /** The task that its trailer names. */
  task: number | null;
  /** From its first parent. */
  difference: Difference;
}

export interface Move {
  from: string;
  to: string;
  /** The number of the user's act that made it. Any other move is roost's. */
  act: number | null;
  difference: Difference;
}

export interface History {
  /** The oldest first. */
  moves: Move[];
  /** Every commit that `main` has ever had. */
  commits: Map<string, Commit>;
}

/** The user's git writes this at the start of its entries in the reflog. */
export const labelOf = (act: number): string => `user act ${act}`;

export async function readHistory(place: Place): Promise<History> {
  const entries = (await git(place, ["log", "--walk-reflogs", "--format=%H %gs", "refs/heads/main", "--"])).reverse();
  const tips = entries.map((entry) => entry.split(" ")[0]!);
  const steps = entries.slice(1).map((entry, index) => {
    const act = /^\w+ user act (\d+)/.exec(entry)?.[1];
    return { from: tips[index]!, to: tips[index + 1]!, act: act === undefined ? null : Number(act) };
  });
  const format = "--format=%H,%T,%P,%(trailers:key=Roost-Task,valueonly,separator=+)";
  const commits = (await git(place, ["log", format, "--stdin"], `${tips.join("\n")}\n`)).map((line) => {
    const [id, tree, parents, task] = line.split(",") as [string, string, string, string];
    return { id, tree, parents: parents.split(" ").filter(Boolean), task: Number(task) || null };
  });
  const [ofSteps, ofCommits] = await Promise.all([
    differencesOf(place, steps.map(({ from, to }) => [from, to])),
    differencesOf(place, commits.map(({ id, parents }) => [parents[0] ?? id, id])),
  ]);
  return {
    moves: steps.map((step, index) => ({ ...step, difference: ofSteps[index]! })),
    commits: new Map(commits.map((commit, index) => [commit.id, { ...commit, difference: ofCommits[index]! }])),
  };
}

async function differencesOf(place: Place, pairs: [from: string, to: string][]): Promise<Difference[]> {
  const trees = await git(place, ["cat-file", "--batch-check=%(objectname)"], linesOf(pairs.flat(), "^{tree}"));
  const input = linesOf(pairs.map((_, index) => `${trees[2 * index]} ${trees[2 * index + 1]}`));
  const differences: Difference[] = [];
  let path = "";
  // git repeats each pair of trees before their patch.
  for (const line of await git(place, ["diff-tree", "--stdin", "-r", "--patch", "--unified=0"], input)) {
    const current = differences.at(-1)!;
    if (/^[0-9a-f]{40,} [0-9a-f]{40,}$/.test(line)) differences.push({ added: [], removed: [] });
    else if (line.startsWith("diff --git ")) path = line.slice(line.lastIndexOf(" b/") + " b/".length);
    else if (line.startsWith(`index ${"0".repeat(7)}`) && line.includes(`..${EMPTY_BLOB}`)) {
      current.added.push(`${path}:`);
    } else if (/^\+(?!\+\+ )/.test(line)) current.added.push(`${path}:${line.slice(1)}`);
    else if (/^-(?!-- )/.test(line)) current.removed.push(`${path}:${line.slice(1)}`);
  }
  return differences;
}

/** How the id of an empty file begins. A patch shows no line for one. */
const EMPTY_BLOB = "e69de29";

function linesOf(items: string[], suffix: string = ""): string {
  return items.map((item) => `${item}${suffix}\n`).join("");
}

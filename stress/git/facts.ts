/** Reads what a run has left, once roost is at rest. */
import { readdirSync, readFileSync, statSync } from "node:fs";
import { exists } from "../../lib/platform/home.ts";
import type { FeedEntry, Task } from "../../lib/protocol/shapes.ts";
import type { Landings } from "../checks/landings.ts";
import type { Remains } from "../checks/checkout.ts";
import type { Rig } from "../rig.ts";
import { type History, readHistory } from "./history.ts";
import type { Line } from "./journal.ts";
import { git, type Place, run } from "./plain_git.ts";
import type { Project } from "./project.ts";
import { RULE } from "./scripts.ts";

export interface Facts extends Landings {
  tasks: Task[];
  feed: FeedEntry[];
  /** The trees that the verify command wrote down as passed. */
  verified: Set<string>;
  /** The commits that roost put on the base and that fail when they are verified again. */
  failing: string[];
  /** What can still be had from the checkouts, the saved files and the tasks' branches. */
  kept: Set<Line>;
  remains: Remains;
  fsck: string[];
}

export async function readFacts(rig: Rig, project: Project): Promise<Facts> {
  const { place } = project;
  const board = rig.cwd;
  rig.show("Reading the history");
  await rig.hub.call("task.clean", { board });
  const { leftovers } = await rig.hub.call("leftovers", { board, waitMs: 60_000 });
  const [feed, { tasks }, history] = [await rig.readFeed(), await rig.exportTasks(), await readHistory(place)];
  const [failing, kept, fsck] = await Promise.all([
    verifyAgain(place, history, `${rig.folder}/clone`, (done, total) => rig.show("Verifying again", done, total)),
    readKept(rig, place),
    fsckComplaints(place),
  ]);
  const remains = {
    gitFiles: filesBelow(`${place.cwd}/.git`),
    refs: await git(place, ["for-each-ref", "--format=%(refname)"]),
    checkouts: foldersIn(rig.home.checkouts),
    keptTasks: leftovers.map(({ task }) => task),
  };
  const { deeds, verified } = project.journal();
  return { tasks, feed, history, deeds, verified, failing, kept, remains, fsck };
}

/** Checks out each commit that roost moved the base to, in a clone at `folder`, and gives those that fail. */
export async function verifyAgain(
  place: Place,
  { moves }: History,
  folder: string,
  onProgress: (done: number, total: number) => void = () => {},
): Promise<string[]> {
  await git(place, ["clone", "--quiet", "--template=", "--shared", ".", folder]);
  const commits = moves.filter(({ act }) => act === null).map(({ to }) => to);
  const failing: string[] = [];
  for (const [index, commit] of commits.entries()) {
    onProgress(index, commits.length);
    const script = `git checkout --quiet --detach ${commit} && ${RULE}`;
    if (!(await run({ ...place, cwd: folder }, ["/bin/sh", "-c", script])).ok) failing.push(commit);
  }
  return failing;
}

/** What `git fsck` objects to. */
export async function fsckComplaints(place: Place): Promise<string[]> {
  const { lines, stderr } = await run(place, ["git", "fsck", "--full", "--strict", "--no-dangling", "--no-progress"]);
  return [...lines, ...stderr.split("\n").filter(Boolean)];
}

async function readKept({ home }: Rig, place: Place): Promise<Set<Line>> {
  const checkouts = foldersIn(home.checkouts).map((name) => `${home.checkouts}/${name}`);
  const saved = foldersIn(home.attempts).map((name) => `${home.attempts}/${name}`);
  const lines = [...checkouts, ...saved].flatMap((folder) =>
    filesBelow(folder).filter((path) => !path.startsWith(".git/")).flatMap((path) =>
      readFileSync(`${folder}/${path}`, "utf8").split("\n").map((text) => `${path}:${text}`)
    )
  );
  const addCommitted = async (place: Place, commits: string[]): Promise<void> => {
    if (commits.length === 0) return;
    const { lines: found } = await run(place, ["git", "grep", "^task ", ...commits, "--"]);
    lines.push(...found.map((line) => line.slice(line.indexOf(":") + 1)));
  };
  await addCommitted(place, await git(place, ["for-each-ref", "--format=%(objectname)", "refs/heads/roost-task"]));
  for (const cwd of checkouts) {
    // The third parent of a stash holds its untracked files.
    const { lines: stashed } = await run({ ...place, cwd }, ["git", "rev-parse", "--verify", "--quiet", "stash^3"]);
    await addCommitted({ ...place, cwd }, stashed);
  }
  return new Set(lines);
}

function foldersIn(folder: string): string[] {
  const entries = exists(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
}

function filesBelow(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) =>
    statSync(`${folder}/${path}`).isFile()
  );
}

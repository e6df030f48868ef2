/** Scores by rules alone, so that the same plan or verdict always scores the same and no second model is paid. */
import { posix } from "node:path";
import type { DraftTask } from "../../lib/protocol/planning.ts";
import { type Review, withComments } from "../../lib/protocol/review.ts";
import type { Change } from "./changes.ts";
import type { Goal } from "./goals.ts";
import { PROJECT } from "./project.ts";

/** Whether each check holds, by what it wants. */
export type Checks = Record<string, boolean>;

function touches({ touches }: DraftTask, file: string): boolean {
  return touches.map((glob) => posix.normalize(glob).replace(/\/$/, ""))
    .some((glob) => glob === file || posix.matchesGlob(file, glob) || file.startsWith(`${glob}/`));
}

/** The task with all that it waits on, directly or not. */
function chainOf(task: DraftTask, tasks: DraftTask[]): Set<DraftTask> {
  const chain = new Set([task]);
  for (const { after } of chain) for (const other of tasks) if (after.includes(other.key)) chain.add(other);
  return chain;
}

/** With no tasks every check fails, so that giving up never scores. */
export function scorePlan(goal: Goal, tasks: DraftTask[], hasAsked: boolean): Checks {
  const { answer, taskCount: [least, most], topics, touched, spared, order, width } = goal;
  const text = tasks.flatMap(({ title, detail, accept }) => [title, detail, ...accept]).join("\n");
  const isTouched = (file: string): boolean => tasks.some((task) => touches(task, file));
  const isOrdered = (one: DraftTask, other: DraftTask): boolean =>
    chainOf(one, tasks).has(other) || chainOf(other, tasks).has(one);
  const checks: Checks = {
    [answer ? "asks" : "asks nothing"]: hasAsked === (answer !== undefined),
    [`has ${least === most ? least : `${least} to ${most}`} tasks`]: tasks.length >= least && tasks.length <= most,
    "covers the goal": topics.every((topic) => topic.test(text)),
    "names the files that must change": touched.every(isTouched),
    "leaves other files alone": !spared.some(isTouched),
    "orders tasks that share a source file": Object.keys(PROJECT).filter((file) => file.startsWith("src/"))
      .map((file) => tasks.filter((task) => touches(task, file)))
      .every((sharers) => sharers.every((one) => sharers.every((other) => isOrdered(one, other)))),
  };
  if (order) {
    const later = tasks.filter(({ title }) => order.later.test(title));
    checks[`builds on ${order.first}`] = later.length > 0 &&
      later.every((task) => chainOf(task, tasks).values().some((link) => touches(link, order.first)));
  }
  if (width) checks[`starts ${width} tasks at once`] = tasks.filter(({ after }) => after.length === 0).length >= width;
  return Object.fromEntries(Object.entries(checks).map(([name, holds]) => [name, holds && tasks.length > 0]));
}

/** No verdict is wrong for a good change and for a flawed one alike. */
export function scoreReview({ flaw }: Change, { outcome, reason, comments }: Omit<Review, "commit" | "by">): Checks {
  if (!flaw) return { "approves": outcome === "approved" };
  const rejects = outcome === "rejected";
  return { rejects, "names the flaw": rejects && flaw.signs.test(withComments(reason, comments)) };
}

export interface Scored {
  name: string;
  kind: "goal" | "good" | "flawed";
  checks: Checks;
}

/** Good and flawed changes are counted apart, since a reviewer that always says the same gets one of them all right. */
export function totalsOf(results: Scored[]): Record<string, { passed: number; of: number }> {
  const checksOf = (wanted: Scored["kind"]): Checks[] =>
    results.filter(({ kind }) => kind === wanted).map(({ checks }) => checks);
  const counts = {
    "Plans that pass every check": checksOf("goal").map((checks) => Object.values(checks).every(Boolean)),
    "Checks of plans": checksOf("goal").flatMap(Object.values),
    "Good changes approved": checksOf("good").map((checks) => checks.approves),
    "Flawed changes rejected": checksOf("flawed").map((checks) => checks.rejects),
    "Flaws named": checksOf("flawed").map((checks) => checks["names the flaw"]),
  };
  return Object.fromEntries(
    Object.entries(counts).filter(([, all]) => all.length > 0)
      .map(([name, all]) => [name, { passed: all.filter(Boolean).length, of: all.length }]),
  );
}

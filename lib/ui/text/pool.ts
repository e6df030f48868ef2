import { formatDuration } from "../../protocol/duration.ts";
import type { PoolReport, PoolStatus } from "../../protocol/ops/pools.ts";
import { resumeCommand } from "../../protocol/pool_resume.ts";
import { type PhaseCounts, type Pool, type Task } from "../../protocol/shapes.ts";
import { counted, excerpt, gistOf, oneLine } from "../../protocol/text.ts";
import { overlapsLine, poolLoad, poolSpend, totalOf } from "./facts.ts";
import { stallLines } from "./stalls.ts";
import { bold, cyan, dim, green, magenta, red, yellow } from "./style.ts";
import { renderTable } from "./table.ts";
import { countsLine } from "./tasks.ts";
import { age, dollars } from "./text.ts";

const BAR_WIDTH = 24;

export function isAllDone({ pool, counts }: PoolStatus): boolean {
  return pool.state !== "halted" && counts.done === totalOf(counts);
}

export function progressBar(counts: PhaseCounts, width: number = BAR_WIDTH): string {
  const cells = (count: number): number => Math.floor(width * count / (totalOf(counts) || 1));
  const [done, settled] = [cells(counts.done), cells(counts.done + counts.failed)];
  return green("█".repeat(done)) + red("▓".repeat(settled - done)) + dim("░".repeat(width - settled));
}

export function poolTable(pools: PoolStatus[]): Promise<string> {
  const stateOf = ({ paused, state, reason }: Pool): string =>
    paused ? `paused: ${paused}` : reason ? `${state}: ${reason}` : state;
  return renderTable(pools, [
    { title: "ID", text: ({ pool }) => String(pool.id) },
    { title: "STATE", text: ({ pool }) => stateOf(pool), flexible: true },
    { title: "RUNS", text: ({ pool }) => pool.runs, flexible: true },
    { title: "HOSTS", text: ({ pool }) => pool.hosts.join(", "), flexible: true },
    { title: "BUSY", text: poolLoad },
    { title: "AGE", text: ({ pool }) => age(pool.startedAt) },
    { title: "COST", text: ({ pool }) => poolSpend(pool) },
    { title: "LABEL", text: ({ pool }) => pool.label ?? "" },
    { title: "TASKS", text: ({ counts }) => countsLine(counts), flexible: true },
    { title: "BOARD", text: ({ pool }) => pool.board || "default", flexible: true },
  ]);
}

/** The live lines: a bar, and what each worker is on. */
export function poolProgress(
  { pool, counts, merging, workers, stalls }: PoolReport,
  now: { isConnected: boolean; isStopping: boolean },
): string[] {
  const facts = [
    merging > 0 && `${merging} being checked or merged`,
    countsLine({ ...counts, claimed: Math.max(0, counts.claimed - merging), done: 0, dropped: 0 }),
    age(pool.startedAt),
    poolSpend(pool),
  ];
  const labelOf = ({ name, host }: PoolStatus["workers"][number]): string => oneLine(host ? `${name} ${host}` : name);
  const width = Math.max(...workers.map((worker) => labelOf(worker).length));
  return [
    "",
    `${progressBar(counts)} ${bold(`${counts.done}/${totalOf(counts)}`)}  ${dim(facts.filter(Boolean).join(" · "))}`,
    ...now.isConnected ? [] : [yellow("The daemon is away. The workers go on, and it is being reached again")],
    ...now.isStopping ? [yellow("Stopping the workers")] : [],
    // A question is shown beside its worker.
    ...now.isStopping ? [] : stalls.filter(({ kind }) => kind !== "question").flatMap(stallLines),
    ...workers.map((worker) => {
      const { job, question } = worker;
      const who = `  ${dim(labelOf(worker).padEnd(width))}  `;
      if (!job) return who + dim("idle");
      if (question) return `${who}${cyan(`#${job.task}`)} ${yellow(`asks: ${oneLine(question)}`)}`;
      const attempt = job.attempt > 1 ? `, attempt ${job.attempt}` : "";
      const overlaps = job.overlaps.length > 0 ? ` ${yellow(overlapsLine(job.overlaps))}` : "";
      const step = job.isChecking ? ", being committed" : "";
      return `${who}${cyan(`#${job.task}`)} ${oneLine(job.title)} ${dim(age(job.since) + attempt + step)}${overlaps}`;
    }),
  ];
}

/** `reviews` and `failed` are the first tasks in those states. */
export function poolSummary(status: PoolReport, reviews: Task[], failed: Task[]): string {
  const { pool, counts, stalls } = status;
  if (totalOf(counts) === 0) {
    const stray = stalls.find(({ kind }) => kind === "label");
    if (stray) return stallLines(stray).join("\n");
    return 'There are no tasks to work. Add some with `roost task add "TITLE"` or `roost task import PLAN.md`';
  }
  const took = formatDuration((pool.endedAt ?? Date.now()) - pool.startedAt);
  const cost = pool.costUsd ? ` for ${dollars(pool.costUsd)}` : "";
  const verdict = isAllDone(status)
    ? green("All done")
    : status.onlyReviewsRemain
    ? magenta("Ready for review")
    : pool.state === "finished"
    ? yellow("Nothing more can run")
    : red("Stopped");
  const line = (mark: string, { id, title, reason }: Task): string =>
    `  ${mark} #${id} ${oneLine(title)}${reason ? dim(`: ${excerpt(gistOf(reason), 200)}`) : ""}`;
  const first = reviews[0]?.id;
  return [
    `\n${bold(verdict)}: ${counted(pool.done, "task")} finished in ${took}${cost}. The board has ${countsLine(counts)}`,
    pool.reason && `The pool stopped because: ${oneLine(pool.reason)}`,
    pool.state !== "finished" && !isAllDone(status) && dim(`  → ${resumeCommand(pool)} lets it go on`),
    ...reviews.map((task) => line(magenta("◆"), task)),
    counts.review > reviews.length && dim(`  … and ${counts.review - reviews.length} more: roost inbox`),
    first && dim(`  → roost task diff ${first}, then roost task merge ${first} or roost task back ${first} NOTE`),
    status.onlyReviewsRemain && counts.blocked > 0 &&
    dim(`  → then ${resumeCommand(pool)}, or use --watch to keep it going`),
    ...failed.map((task) => line(red("✗"), task)),
    failed[0] && dim(`  → roost task log ${failed[0].id}, then roost task reopen ${failed[0].id}`),
    ...(pool.state === "finished" && !status.onlyReviewsRemain ? stalls : [])
      .filter(({ kind }) => kind !== "reviews" && !(kind === "failure" && failed[0])).flatMap(stallLines),
  ].filter(Boolean).join("\n");
}

import { formatDuration } from "../../protocol/duration.ts";
import type { PoolStatus } from "../../protocol/ops/pools.ts";
import { type FeedEntry, type PhaseCounts, PHASES, type Task } from "../../protocol/shapes.ts";
import { counted, excerpt, oneLine } from "../../protocol/text.ts";
import { bold, cyan, dim, green, magenta, red, yellow } from "./style.ts";
import { countsLine } from "./tasks.ts";
import { age, dollars } from "./text.ts";

const BAR_WIDTH = 24;

/** The tasks that count towards progress. */
export function totalOf(counts: PhaseCounts): number {
  return PHASES.reduce((sum, phase) => sum + counts[phase], 0) - counts.dropped;
}

export function isAllDone({ pool, counts }: PoolStatus): boolean {
  return pool.state !== "halted" && counts.done === totalOf(counts);
}

export function progressBar(counts: PhaseCounts, width: number = BAR_WIDTH): string {
  const cells = (count: number): number => Math.floor(width * count / (totalOf(counts) || 1));
  const [done, settled] = [cells(counts.done), cells(counts.done + counts.failed)];
  return green("█".repeat(done)) + red("▓".repeat(settled - done)) + dim("░".repeat(width - settled));
}

/** The live lines: a bar, and what each worker is on. */
export function poolProgress(
  { pool, counts, workers }: PoolStatus,
  now: { isConnected: boolean; isStopping: boolean },
): string[] {
  const facts = [
    countsLine({ ...counts, done: 0, dropped: 0 }),
    age(pool.startedAt),
    pool.costUsd && dollars(pool.costUsd),
  ];
  const width = Math.max(...workers.map(({ name }) => name.length));
  return [
    "",
    `${progressBar(counts)} ${bold(`${counts.done}/${totalOf(counts)}`)}  ${dim(facts.filter(Boolean).join(" · "))}`,
    ...now.isConnected ? [] : [yellow("The daemon is away. The workers go on, and it is being reached again")],
    ...now.isStopping ? [yellow("Stopping the workers")] : [],
    ...pool.paused ? [yellow(`Paused: ${oneLine(pool.paused)}`)] : [],
    ...workers.map(({ name, job, question }) => {
      const who = `  ${dim(oneLine(name).padEnd(width))}  `;
      if (!job) return who + dim("idle");
      if (question) return `${who}${cyan(`#${job.task}`)} ${yellow(`asks: ${oneLine(question)}`)}`;
      const attempt = job.attempt > 1 ? `, attempt ${job.attempt}` : "";
      return `${who}${cyan(`#${job.task}`)} ${oneLine(job.title)} ${dim(age(job.since) + attempt)}`;
    }),
  ];
}

/** The line that stays on screen for a feed entry, if it is news of this pool. */
export function poolNews(entry: FeedEntry, workers: ReadonlySet<string>, pool: number): string | undefined {
  const { kind, why, who, task, session, subject = "", text = "" } = entry;
  if (kind === "pool" && subject === `pool ${pool}` && why === "pause") return yellow(`Paused ${oneLine(text)}`);
  if (!workers.has(who)) return undefined;
  if (kind === "question" && why === "ask") {
    return `${yellow("?")} ${oneLine(`${who} asks: ${text}`)}\n${dim(`  → roost reply ${session} TEXT`)}`;
  }
  const mark = kind === "task" && { done: green("✓"), review: magenta("◆"), retry: yellow("↻"), fail: red("✗") }[why];
  return mark ? `${mark} #${task} ${oneLine(subject)}${text ? dim(`: ${excerpt(text, 160)}`) : ""}` : undefined;
}

/** @param attention The first tasks that are in review or have failed. */
export function poolSummary(status: PoolStatus, attention: Task[]): string {
  const { pool, counts } = status;
  if (totalOf(counts) === 0) {
    return 'There are no tasks to work. Add some with `roost task add "TITLE"` or `roost task import PLAN.md`';
  }
  const took = formatDuration((pool.endedAt ?? Date.now()) - pool.startedAt);
  const cost = pool.costUsd ? ` for ${dollars(pool.costUsd)}` : "";
  const verdict = isAllDone(status)
    ? green("All done")
    : pool.state === "finished"
    ? yellow("Nothing more can run")
    : red("Stopped");
  const failed = attention.filter(({ state }) => state === "failed");
  return [
    `\n${bold(verdict)}: ${counted(pool.done, "task")} finished in ${took}${cost}. The board has ${countsLine(counts)}`,
    pool.reason && `The pool stopped because: ${oneLine(pool.reason)}`,
    ...failed.map(({ id, title, reason }) =>
      `  ${red("✗")} #${id} ${oneLine(title)}${dim(`: ${excerpt(reason ?? "", 120)}`)}`
    ),
    failed[0] && dim(`  → roost task log ${failed[0].id}, then roost task reopen ${failed[0].id}`),
    !failed[0] && counts.blocked > 0 && pool.state === "finished" &&
    dim("  → roost task list shows what the rest waits on"),
  ].filter(Boolean).join("\n");
}

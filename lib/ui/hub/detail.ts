import { later } from "../../platform/delay.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { TaskDiff } from "../../protocol/ops/gate.ts";
import type { FeedEntry } from "../../protocol/shapes.ts";
import { oneLine, plainText } from "../../protocol/text.ts";
import { followLog, latestOutput, type LogSource } from "../app/live/follow_log.ts";
import type { Live } from "../app/live/live.ts";
import { Refresher } from "../app/live/refresher.ts";
import { planText } from "../plans/proposal_text.ts";
import { renderPatch } from "../text/patch.ts";
import { cutNote } from "../text/patch_text.ts";
import { reviewSections } from "../text/review.ts";
import { bold, cyan, dim, green, red, yellow } from "../text/style.ts";
import { taskDetails } from "../text/tasks.ts";
import { indented } from "../text/text.ts";
import type { Box } from "./view/box.ts";
import { cut } from "./view/cells.ts";
import { Scroller } from "./view/scroller.ts";

type TaskView = "task" | "diff" | "since" | "attempt";

/** What the detail shows. Another `key` starts afresh; another `version` keeps the scroll position. */
export type Subject =
  & { key: string; title: string; version?: unknown; head?: string[] }
  & (
    | { kind: "text"; lines(): string[]; withOutputOf?: string }
    | { kind: TaskView; task: number }
    | { kind: "plan"; plan: number }
    | { kind: "log"; session: string; isAgent: boolean }
  );

export function taskSubject(kind: TaskView, task: number): Subject {
  const title = {
    task: `Task #${task}`,
    diff: `Diff of #${task}`,
    since: `Changes to #${task} since it was sent back`,
    attempt: `Last attempt at #${task}`,
  }[kind];
  return { kind, key: `${kind} ${task}`, title, task };
}

/** The last subject stays this long while the next loads, so that moving through a list does not flicker. */
const LINGER_MS = 100;
/** The lines of a file's header that repeat its `diff` line. No line of a hunk can begin with `index`. */
const REPEATED_HEADER = /(?<=\n)index [^\n]*\n--- [^\n]*\n\+\+\+ [^\n]*\n/g;
const MARK_PAINTS = new Map([["> ", dim], ["* ", cyan], ["! ", yellow]]);

/** Colours the marks of an agent's transcript, and a worker's headings. */
function paintLogLine(line: string, isAgent: boolean): string {
  if (line.startsWith("── ")) return dim(line);
  if (!isAgent) return line;
  if (line.startsWith("  | ")) return `  ${dim(line.slice(2))}`;
  return MARK_PAINTS.get(line.slice(0, 2))?.(line) ?? line;
}

function diffLines(diff: TaskDiff): string[] {
  const { task, base, stat, patch, truncated } = diff;
  const spaced = patch.replace(REPEATED_HEADER, "").replaceAll("\ndiff ", "\n\ndiff ");
  const bars = plainText(stat).trimEnd().replace(/ (\+*)(-*)$/gm, (_, added, cut) => ` ${green(added)}${red(cut)}`);
  return [
    `${bold(`#${task.id} ${oneLine(task.title)}`)} ${dim(oneLine(`→ ${base}`))}`,
    ...reviewSections(diff),
    bars || "It has no changes",
    patch && `\n${renderPatch(spaced).replaceAll("\r", "")}`,
    truncated && yellow(cutNote(diff)),
  ].filter(Boolean).join("\n").split("\n");
}

/** The pane that shows the selected item in full, and keeps it fresh. */
export class Detail {
  #scroller = new Scroller();
  #subject: Subject | undefined;
  /** A log that is scrolled back holds still, and has news for when the user returns to its end. */
  #isBehind = false;
  #lastBox: Box | undefined;
  #loadingSince = -Infinity;
  #cancelTimer: (() => void) | undefined;
  readonly #diffsOf = new WeakMap<string[], { task: number; commit: string }>();
  readonly #commitsShown = new Map<number, string>();
  readonly #plansOf = new WeakMap<string[], { id: number; version: string }>();
  readonly #versionsShown = new Map<number, string>();
  readonly #refresher: Refresher<string[]>;
  #log: { key: string; text: Promise<string>; stop(): void } | undefined;

  constructor(private readonly live: Live) {
    const show = (lines: string[]): void => {
      this.#isBehind = this.#scroller.followsEnd && !this.#scroller.isFollowing;
      if (!this.#isBehind) this.#scroller.setLines(lines);
      const diff = this.#diffsOf.get(lines);
      if (diff) this.#commitsShown.set(diff.task, diff.commit);
      const plan = this.#plansOf.get(lines);
      if (plan) this.#versionsShown.set(plan.id, plan.version);
      this.#loadingSince = -Infinity;
      this.#cancelTimer?.();
      live.redraw();
    };
    this.#refresher = new Refresher(
      () => this.#load(),
      show,
      (error) => show(indented(messageOf(error), "").split("\n")),
    );
  }

  /** The commit of the task's diff as the user saw it last, if they have. */
  commitShownOf(task: number): string | undefined {
    return this.#commitsShown.get(task);
  }

  /** The version of the plan as the user saw it last, if they have. */
  versionShownOf(plan: number): string | undefined {
    return this.#versionsShown.get(plan);
  }

  get pageRows(): number {
    return this.#scroller.pageRows;
  }

  scrollBy(rows: number): void {
    this.#scroller.scrollBy(rows);
    if (this.#isBehind && this.#scroller.isFollowing) this.refresh();
  }

  refresh(): void {
    if (this.#subject) this.#refresher.soon();
  }

  hear({ kind, task, session, why }: FeedEntry): void {
    const subject = this.#subject;
    if (!subject || subject.kind === "text") return;
    if (subject.kind === "plan") return kind === "plan" || kind === "task" ? this.refresh() : undefined;
    // A task's details name the state of its prerequisites and dependents too.
    const isNews = subject.kind === "log"
      ? session === subject.session
      : task === subject.task || (subject.kind === "task" && task !== undefined && why !== "note");
    // A worker's report may have changed what its task has cost.
    const isSpending = subject.kind === "task" && why === "report" &&
      this.live.sessions.some(({ id, task }) => id === session && task === subject.task);
    if (isNews || isSpending) this.refresh();
  }

  box(subject: Subject, width: number, height: number): Box {
    this.#turnTo(subject);
    if (this.#lastBox && performance.now() - this.#loadingSince < LINGER_MS) return { ...this.#lastBox, height };
    const head = (subject.head ?? []).slice(0, Math.floor(height / 3)).map((line) => cut(line, width - 4));
    const rows = [...head, ...this.#scroller.rows(width - 4, height - head.length)].map((row) => ` ${row}`);
    const { more, followsEnd, isFollowing } = this.#scroller;
    const note = followsEnd && !isFollowing ? yellow(`scrolled back, ${more}`) : dim(more);
    return this.#lastBox = { title: subject.title, note, rows, height };
  }

  #turnTo(subject: Subject): void {
    const last = this.#subject;
    this.#subject = subject;
    if (subject.key === last?.key && subject.version === last.version) return;
    if (subject.key !== last?.key) {
      this.#scroller = new Scroller(
        subject.kind === "log" || subject.kind === "attempt",
        subject.kind === "text" ? 0 : 2,
      );
      this.#loadingSince = subject.kind === "text" ? -Infinity : performance.now();
      this.#cancelTimer?.();
      this.#cancelTimer = later(LINGER_MS + 1, this.live.redraw);
      this.#log?.stop();
      this.#log = undefined;
    }
    if (subject.kind === "text") this.#scroller.setLines(subject.lines());
    // After the frame, so that a key never waits for a file.
    queueMicrotask(() => this.#refresher.now());
  }

  async #load(): Promise<string[]> {
    const subject = this.#subject!;
    const { client, overview } = this.live;
    if (subject.kind === "text") {
      const output = subject.withOutputOf ? await latestOutput(client, subject.withOutputOf) : [];
      const context = output.length > 0
        ? ["", dim("Its latest output"), ...output.map((line) => `  ${dim(line)}`)]
        : [];
      return [...subject.lines(), ...context];
    }
    if (subject.kind === "log") return this.#logLines({ session: subject.session }, subject.isAgent);
    if (subject.kind === "plan") {
      const { plan } = await client.call("plan", { plan: subject.plan });
      const lines = (await planText(plan, "top")).split("\n");
      this.#plansOf.set(lines, plan);
      return lines;
    }
    if (subject.kind === "diff" || subject.kind === "since") {
      const diff = await client.call("task.diff", { id: subject.task, since: subject.kind === "since" });
      const lines = diffLines(diff);
      if (diff.commit) this.#diffsOf.set(lines, { task: subject.task, commit: diff.commit });
      return lines;
    }
    const details = await client.call("task.show", { id: subject.task });
    const { task } = details;
    if (subject.kind === "attempt") return this.#logLines({ task: task.id, attempt: task.attempts }, true);
    return taskDetails({ ...details, task: { ...task, board: task.board === overview.board ? "" : task.board } })
      .split("\n");
  }

  async #logLines(source: LogSource, isAgent: boolean): Promise<string[]> {
    const key = JSON.stringify(source);
    if (this.#log?.key !== key) this.#follow(key, source);
    const text = (await this.#log!.text).trimEnd();
    return text ? text.split("\n").map((line) => paintLogLine(line, isAgent)) : [dim("No output")];
  }

  #follow(key: string, source: LogSource): void {
    this.#log?.stop();
    const first = Promise.withResolvers<string>();
    const show = (text: string): void => {
      first.resolve(text);
      log.text = Promise.resolve(text);
      this.#refresher.soon();
    };
    const stopFollowing = followLog(this.live.client, source, show, (error) => show(messageOf(error)));
    // A load that still waits for the first text must end, or no later one would start.
    const stop = (): void => {
      stopFollowing();
      first.resolve("");
    };
    const log = this.#log = { key, text: first.promise, stop };
  }
}

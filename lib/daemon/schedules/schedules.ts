import type { Environment } from "../../platform/environment.ts";
import { RoostError } from "../../protocol/errors.ts";
import type { Why } from "../../protocol/feed_events.ts";
import type { Launch } from "../../protocol/launch.ts";
import { shellLine } from "../../protocol/shell_line.ts";
import { type Actor, ROOST } from "../feed/actor.ts";
import type { Deliveries } from "../fleet/deliveries.ts";
import { freeName } from "../fleet/names.ts";
import type { Notices } from "../fleet/notices.ts";
import type { Questions } from "../fleet/questions.ts";
import type { Runs } from "../fleet/runs.ts";
import type { SessionRow } from "../fleet/session_row.ts";
import type { Sessions } from "../fleet/sessions.ts";
import { Alarm } from "../store/alarm.ts";
import { type Environments, NOT_IN_HOME } from "../store/environments.ts";
import type { Store } from "../store/store.ts";
import type { ScheduleRow } from "./schema.ts";
import { parseWhen } from "./when.ts";

export const SCHEDULES_MAX = 1000;
/** Sessions kept for each schedule, so that a frequent one does not push all other ended sessions out. */
export const RUNS_KEPT = 20;

export interface ScheduleParts {
  sessions: Sessions;
  runs: Runs;
  notices: Notices;
  deliveries: Deliveries;
  questions: Questions;
  environments: Environments;
}

/** Starts sessions at set times. A slot is used up in the change that starts its run, so no slot runs twice. */
export class Schedules {
  readonly alarm: Alarm;
  readonly #store: Store;

  constructor(private readonly parts: ScheduleParts) {
    const store = this.#store = parts.sessions.store;
    this.alarm = new Alarm(store, "run schedules", () => this.#runDue());
  }

  add(actor: Actor, name: string, when: string, timeZone: string, { env, ...launch }: Launch): ScheduleRow {
    const { text } = parseWhen(when, timeZone);
    if (this.#store.get("SELECT 1 FROM schedules WHERE name = ?", name)) {
      throw new RoostError(
        "conflict",
        `There is a schedule "${name}" already. Remove it first, or choose another name`,
      );
    }
    if (this.#store.value<number>("SELECT count(*) AS value FROM schedules")! >= SCHEDULES_MAX) {
      throw new RoostError("limit", `There can be at most ${SCHEDULES_MAX} schedules. Remove some`);
    }
    this.#store.run(
      "INSERT INTO schedules (name, rule, timeZone, createdAt, launch) VALUES (?, ?, ?, ?, ?)",
      ...[name, text, timeZone, this.#store.now(), JSON.stringify(launch)],
    );
    const row = this.find(name);
    this.parts.environments.keep("schedule", row.id, env);
    this.#advance(row);
    return this.#announce(row, "add", actor, text);
  }

  find(name: string): ScheduleRow {
    const row = this.#store.get<ScheduleRow>("SELECT * FROM schedules WHERE name = ?", name);
    if (!row) throw new RoostError("not_found", `There is no schedule "${name}". \`roost schedule list\` shows them`);
    return row;
  }

  all(): ScheduleRow[] {
    return this.#store.all("SELECT * FROM schedules ORDER BY id");
  }

  lastRun({ id, runs }: ScheduleRow): SessionRow | undefined {
    const sql = "SELECT session AS value FROM schedule_runs WHERE schedule = ? AND run = ?";
    return this.parts.sessions.byId(this.#store.value<string>(sql, id, runs) ?? "");
  }

  remove(actor: Actor, row: ScheduleRow): void {
    this.#store.run("DELETE FROM schedules WHERE id = ?", row.id);
    this.#store.run("DELETE FROM schedule_runs WHERE schedule = ?", row.id);
    this.parts.environments.forget("schedule", row.id);
    this.#announce(row, "rm", actor);
  }

  pause(actor: Actor, row: ScheduleRow, cause?: string): ScheduleRow {
    if (row.nextAt === null) return row;
    this.#store.update("schedules", row, { nextAt: null });
    return this.#announce(row, "pause", actor, cause);
  }

  needsEnvironment(row: ScheduleRow): boolean {
    return !this.parts.environments.has("schedule", row.id);
  }

  pauseThoseWithoutEnvironment(): void {
    for (const row of this.all()) if (row.nextAt !== null && this.needsEnvironment(row)) this.#awaitEnvironment(row);
  }

  /**
   * Slots that passed during the pause are not made up for.
   *
   * @param env The caller's, which is used only if the schedule's own is gone.
   */
  resume(actor: Actor, row: ScheduleRow, env?: Environment): ScheduleRow {
    if (this.needsEnvironment(row)) {
      if (!env) throw new RoostError("conflict", lackOfEnvironment(row));
      this.parts.environments.keep("schedule", row.id, env);
    }
    if (row.nextAt !== null) return row;
    this.#advance(row);
    return this.#announce(row, "resume", actor);
  }

  /** Starts a run, unless the last one still works. */
  run(actor: Actor, row: ScheduleRow): SessionRow {
    const { sessions, runs, environments } = this.parts;
    const env = environments.find("schedule", row.id);
    if (!env) throw new RoostError("conflict", lackOfEnvironment(row));
    if (this.#isBusy(row)) {
      const advice = `Wait for it, or run \`roost stop ${this.lastRun(row)!.id}\``;
      throw new RoostError("conflict", `The last run of "${row.name}" is still working. ${advice}`);
    }
    const sql = "SELECT session AS value FROM schedule_runs WHERE schedule = ? ORDER BY run DESC";
    this.#store.column<string>(sql, row.id).forEach((id, newer) => {
      const old = sessions.byId(id);
      // The name always leads to the latest run.
      if (old?.endedAt === null && old.name === row.name) sessions.rename(ROOST, old, freeName(this.#store, row.name));
      if (!old || old.pinned) return;
      // An agent stays on after its turn, in case the user has more to say. Its successor relieves it.
      if (old.endedAt === null && this.#isResting(old)) runs.stop(ROOST, old, "its schedule ran again");
      else if (old.endedAt !== null && newer + 1 >= RUNS_KEPT) runs.remove(ROOST, old);
    });
    const session = runs.start(actor, { launch: { ...JSON.parse(row.launch), env }, namePrefix: row.name });
    this.#store.update("schedules", row, { runs: row.runs + 1, lastAt: this.#store.now() });
    this.#store.run("INSERT INTO schedule_runs VALUES (?, ?, ?)", row.id, row.runs, session.id);
    this.#announce(row, "run", actor, undefined, session.id);
    return session;
  }

  #runDue(): number | undefined {
    // A slot that comes during a shutdown is left for the next daemon.
    if (this.parts.runs.isClosing) return undefined;
    const due = "SELECT * FROM schedules WHERE nextAt <= ? ORDER BY nextAt";
    for (const row of this.#store.all<ScheduleRow>(due, this.#store.now())) {
      try {
        this.#advance(row);
        if (this.needsEnvironment(row)) this.#awaitEnvironment(row);
        else if (this.#isBusy(row)) this.#skip(row, "the last run is still working");
        else this.#store.change(() => this.run(ROOST, row));
      } catch (error) {
        if (!(error instanceof RoostError)) throw error;
        this.#skip(row, error.message);
        this.parts.notices.add(ROOST, { text: `The schedule "${row.name}" could not run: ${error.message}` });
      }
    }
    return this.#store.value("SELECT min(nextAt) AS value FROM schedules");
  }

  #awaitEnvironment(row: ScheduleRow): void {
    this.pause(ROOST, row, `its environment ${NOT_IN_HOME}`);
    this.parts.notices.add(ROOST, { text: lackOfEnvironment(row) });
  }

  /** Counts from now and not from the slot, so that any number of missed slots come to one run. */
  #advance(row: ScheduleRow): void {
    // Paused first, so that a rule which can no longer be read is not tried over and over.
    this.#store.update("schedules", row, { nextAt: null });
    const nextAt = parseWhen(row.rule, row.timeZone).next(this.#store.now(), row.createdAt);
    this.#store.update("schedules", row, { nextAt });
    if (nextAt !== null) this.alarm.setFor(nextAt);
  }

  /** Whether a live session has finished its turn and has nothing waiting for it. */
  #isResting(row: SessionRow): boolean {
    const { questions, deliveries } = this.parts;
    return row.kind === "agent" && !questions.oldestOpen(row.id) && deliveries.isAtRest(row);
  }

  #isBusy(row: ScheduleRow): boolean {
    const last = this.lastRun(row);
    return last?.endedAt === null && !this.#isResting(last);
  }

  #skip(row: ScheduleRow, cause: string): void {
    this.#store.update("schedules", row, { skipped: row.skipped + 1 });
    this.#announce(row, "skip", ROOST, cause);
  }

  sessionRemoved({ id }: SessionRow): void {
    this.#store.run("DELETE FROM schedule_runs WHERE session = ?", id);
  }

  /** Tells the user if the session was a schedule's run, and failed. */
  /** Returns whether the user was told of its failure. */
  sessionEnded({ id, state, reason }: SessionRow): boolean {
    const sql = "SELECT name AS value FROM schedules JOIN schedule_runs ON schedule = id WHERE session = ?";
    const name = state === "failed" && this.#store.value<string>(sql, id);
    if (name) this.parts.notices.add(ROOST, { session: id, text: `A run of the schedule "${name}" failed: ${reason}` });
    return Boolean(name);
  }

  #announce(row: ScheduleRow, why: Why<"schedule">, actor: Actor, text?: string, session?: string): ScheduleRow {
    this.parts.sessions.feed.append({ kind: "schedule", why, who: actor.name, subject: row.name, text, session });
    return row;
  }
}

function lackOfEnvironment({ name }: ScheduleRow): string {
  return `The schedule "${name}" waits to be resumed: its environment ${NOT_IN_HOME}. ` +
    `\`roost schedule resume ${shellLine([name])}\` gives it yours`;
}

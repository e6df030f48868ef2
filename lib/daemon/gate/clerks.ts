import { RoostError } from "../../protocol/errors.ts";
import type { Agenda, Errand, GateStep, Sighting, Ticket } from "../../protocol/gate.ts";
import { isAtGate, type Status, statusOf } from "../board/status.ts";
import type { TaskRow } from "../board/task_row.ts";
import { ROOST } from "../feed/actor.ts";
import type { Notices } from "../fleet/notices.ts";
import type { Runs } from "../fleet/runs.ts";
import type { SessionRow } from "../fleet/session_row.ts";
import type { Sessions } from "../fleet/sessions.ts";
import type { Pools } from "../pools/pools.ts";
import { Alarm } from "../store/alarm.ts";
import type { Store } from "../store/store.ts";
import { followedPullOf } from "./pulls.ts";
import type { WorkRecords } from "./work_records.ts";
import { changeNameOf, dossierOf, pullOf } from "./work_row.ts";

/** Signalled when the board's agenda may have changed. */
export const agendaTopic = (board: number): string => `agenda:${board}`;

/** Enough for every check that can run at once, so that a long queue does not make each agenda long. */
const TICKETS_MAX = 128;
const CHORES_MAX = 16;
const PULLS_MAX = 500;
const RESTART_FIRST_MS = 25;
const RESTART_MAX_MS = 30_000;
/** The user is told once a clerk has failed this often in a row. */
const FAILURES_TOLD_AT = 5;

interface Desk {
  failures: number;
  /** No clerk is started before this time. */
  restsUntil: number;
  errands: Map<number, { task: number; terms: ErrandTerms } & PromiseWithResolvers<Sighting>>;
}

export type ErrandTerms = Pick<Errand, "revises" | "shows" | "since" | "opens" | "farWorker">;

export interface ClerkParts {
  records: WorkRecords;
  sessions: Sessions;
  runs: Runs;
  pools: Pools;
  notices: Notices;
}

/**
 * Keeps a clerk running for each board whose gate has work, and tells it what that work is. A clerk is a keeper: it
 * runs the user's commands and git, which the daemon never does, and it outlives the daemon.
 */
export class Clerks {
  readonly #desks = new Map<number, Desk>();
  /** Random, to tell this daemon's errands from an earlier one's, which a surviving clerk may still have. */
  #lastErrand = Math.floor(Math.random() * 2 ** 48);
  readonly #restarts: Alarm;
  readonly #store: Store;

  constructor(private readonly parts: ClerkParts) {
    const store = this.#store = parts.records.store;
    this.#restarts = new Alarm(store, "start the clerks", () => this.#startAllDue());
  }

  /** Starts the clerks that an earlier daemon left work for. */
  resume(): void {
    if (this.parts.records.isUsed) this.#restarts.ring();
  }

  /** The board's agenda may have changed. */
  wake(board: number): void {
    this.#store.signal(agendaTopic(board));
    this.#startIfDue(board);
  }

  /** The board that a session is the clerk of. */
  boardOf({ kind, board }: SessionRow): number {
    if (kind !== "clerk") throw new RoostError("unsupported", "This session is no board's clerk");
    return this.#store.value("SELECT id AS value FROM boards WHERE path = ?", board)!;
  }

  agendaOf(board: number): Agenda {
    const { records, pools } = this.parts;
    const { tasks } = records;
    let checksMax = 1;
    const tickets = records.atGate(board, TICKETS_MAX).flatMap((id): Ticket | [] => {
      const [row, task] = [records.find(id)!, tasks.loadBrief(id)];
      const status = statusOf(task);
      if (row.presence === "linked" || !isAtGate(status)) return [];
      checksMax = Math.max(checksMax, row.checksMax);
      const summary = status.stage === "collecting" ? tasks.load(id).result ?? "" : "";
      const { pass, pool } = row;
      const terms = { takesTurns: pools.find(pool)?.takesTurns === 1, attemptsLeft: row.attemptsMax - task.failures };
      const isAccepted = row.accepted !== null && row.accepted === changeNameOf(row);
      const passage = { turn: status.turn, step: stepOf(status), summary, pass, isAccepted, pull: pullOf(row) };
      const needs = status.stage === "queued" || status.stage === "landing"
        ? records.landedPrerequisites(id)
        : undefined;
      return { ...dossierOf(row, task), ...passage, pool, ...terms, needs };
    });
    const chores = ([["linked", "convert"], ["due", "tidy"]] as const).flatMap(([presence, kind]) =>
      records.idle(board, presence, CHORES_MAX).map((row) => ({
        ...dossierOf(row, tasks.loadBrief(row.id)),
        kind,
        round: row.chores,
      }))
    );
    const errands = [...this.#deskOf(board).errands].flatMap(([id, { task, terms }]): Errand | [] => {
      const row = records.find(task)!;
      return row.presence === "linked" ? [] : { ...dossierOf(row, tasks.loadBrief(task)), id, ...terms };
    });
    const pulls = records.withPulls(board, PULLS_MAX).map((row) => followedPullOf(row, tasks.loadBrief(row.id)));
    const expectsMore = pools.gated(board).length > 0;
    const version = this.#store.versions.of(agendaTopic(board));
    return { version, board, tickets, chores, errands, pulls, checksMax, expectsMore };
  }

  /** Has the clerk look at a task's work. An errand is only in memory: after a crash its client asks again. */
  sendErrand({ id: task, board }: TaskRow, terms: ErrandTerms): Promise<Sighting> {
    if (this.parts.runs.isClosing) {
      throw new RoostError("conflict", "The daemon is shutting down. Try again in a moment");
    }
    const { errands } = this.#deskOf(board);
    const [id, answer] = [++this.#lastErrand, Promise.withResolvers<Sighting>()];
    errands.set(id, { task, terms, ...answer });
    try {
      this.wake(board);
    } catch (error) {
      // The request is refused or run again, and nobody waits for this errand.
      errands.delete(id);
      throw error;
    }
    // If the clerk's start cannot be saved, as on a full disk, nobody would ever answer.
    this.#store.onOutcome((failure) => failure && answer.reject(failure));
    return answer.promise.finally(() => errands.delete(id));
  }

  /** Whether the clerk is making the task's checkout ready for the user. */
  isOpening({ id, board }: TaskRow): boolean {
    return this.#deskOf(board).errands.values().some(({ task, terms }) => task === id && terms.opens);
  }

  answerErrand(board: number, id: number, sighting: Sighting | undefined, failure: string = ""): void {
    const desk = this.#deskOf(board);
    const errand = desk.errands.get(id);
    desk.errands.delete(id);
    if (sighting) errand?.resolve(sighting);
    else errand?.reject(new RoostError("conflict", failure));
    this.wake(board);
  }

  /** The board's clerk has reported something, and so is not failing. */
  heardFrom(board: number): void {
    this.#deskOf(board).failures = 0;
  }

  sessionEnded(row: SessionRow): void {
    const { runs, notices } = this.parts;
    const board = this.boardOf(row);
    const desk = this.#deskOf(board);
    runs.remove(ROOST, row);
    if (row.state === "failed") {
      desk.restsUntil = this.#store.now() + Math.min(RESTART_FIRST_MS * 2 ** desk.failures++, RESTART_MAX_MS);
      if (desk.failures >= FAILURES_TOLD_AT) {
        const text = `The merge queue of ${row.board || "the default board"} keeps failing: ${row.reason}`;
        notices.add(ROOST, { text });
        for (const errand of desk.errands.values()) errand.reject(new RoostError("internal", text));
      }
    }
    this.#startIfDue(board);
  }

  #startAllDue(): undefined {
    for (const board of this.parts.records.tasks.boards.all()) this.#startIfDue(board);
  }

  #startIfDue(board: number): void {
    const { records, runs, pools } = this.parts;
    const path = records.tasks.boards.pathOf(board);
    const sql = "SELECT 1 FROM sessions WHERE endedAt IS NULL AND kind = 'clerk' AND board = ?";
    if (runs.isClosing || this.#store.get(sql, path)) return;
    const { errands, restsUntil } = this.#deskOf(board);
    const isIdle = errands.size === 0 && !records.isBusy(board) && records.withPulls(board, 1).length === 0;
    if (isIdle && pools.gated(board).length === 0) return;
    // A rest that seems longer than any can be was set before the clock went back.
    const restMs = restsUntil - this.#store.now();
    if (restMs > 0 && restMs <= RESTART_MAX_MS) this.#restarts.setFor(restsUntil);
    else runs.startClerk(path, { cwd: "/", env: {} });
  }

  #deskOf(board: number): Desk {
    if (!this.#desks.has(board)) this.#desks.set(board, { failures: 0, restsUntil: 0, errands: new Map() });
    return this.#desks.get(board)!;
  }
}

function stepOf(status: Extract<Status, { turn: number }>): GateStep {
  switch (status.stage) {
    case "collecting":
      return { kind: "collect", submission: status.submission };
    case "checking":
      return { kind: "check", folder: status.folder };
    case "queued":
      return { kind: "queue" };
    case "landing":
      return { kind: "land", candidate: status.candidate };
  }
}

import type { Home } from "../../platform/home.ts";
import { readRunFile } from "../../platform/run_files.ts";
import { type Meter, TOTALS_MAX } from "../../protocol/costs.ts";
import { meterSchema } from "../../protocol/ops/costs.ts";
import type { Boards } from "../board/boards.ts";
import type { TaskRow } from "../board/task_row.ts";
import type { SessionRow } from "../fleet/session_row.ts";
import type { Store } from "../store/store.ts";
import { type CostRow, dayOf } from "./cost_row.ts";

export interface Usage {
  tokens: number;
  costUsd: number;
}

/** Records what each run spends, and keeps each day's sums in step, so that no question has to read every run. */
export class Ledger {
  constructor(private readonly store: Store, private readonly boards: Boards, private readonly home: Home) {}

  attemptBegan(worker: SessionRow, { id, board, attempts }: TaskRow): void {
    const sql = "INSERT INTO costs (board, kind, session, task, attempt, startedAt) VALUES (?, 'work', ?, ?, ?, ?)";
    this.store.run(sql, board, worker.id, id, attempts, this.store.now());
  }

  attemptEnded(worker: string): void {
    const row = this.#openRunOf(worker);
    if (row) this.#save(row, { endedAt: Math.max(row.startedAt, this.store.now()) });
  }

  merged(task: number): void {
    const sql = "SELECT * FROM costs WHERE task = ? AND kind = 'work' AND day IS NOT NULL ORDER BY id DESC LIMIT 1";
    const row = this.store.get<CostRow>(sql, task);
    if (row) this.#save(row, { merged: row.merged + 1 });
  }

  /** Records a keeper's meter. Returns what of it had not been counted yet, if anything. */
  read(session: SessionRow, { id, agent, model, conversation, isLive, totalUsd, ...totals }: Meter): Usage | undefined {
    const meter = `${session.id} ${id}`;
    const sql = "SELECT total(tokens) AS tokens, total(costUsd) AS costUsd FROM costs WHERE meter = ?";
    const counted = this.store.get<Usage>(sql, meter)!;
    const tokens = Math.max(0, totals.tokens - counted.tokens);
    // Sums of the same prices differ in their last digits.
    const costUsd = totals.costUsd - counted.costUsd < 1e-12 ? 0 : totals.costUsd - counted.costUsd;
    const usage = tokens + costUsd > 0 ? { tokens, costUsd } : undefined;
    const last = this.#lastOf(meter);
    const onTask = last ? last.task !== null && last : this.#openRunOf(session.id);
    const row = onTask || (usage && this.#todayOf(session, meter, last));
    if (row) this.#add(row, { tokens, costUsd }, isLive, { meter, agent, model, conversation, totalUsd });
    return usage;
  }

  /** Records the meter of a task's reviewer, several of which run in one clerk. */
  readReview(clerk: SessionRow, { id, board, attempts }: TaskRow, reading: Meter): Usage | undefined {
    const [meter, now] = [`${clerk.id} ${reading.id}`, this.store.now()];
    const sql = `INSERT INTO costs (board, kind, session, task, attempt, meter, startedAt, endedAt)
      VALUES (?, 'review', ?, ?, ?, ?, ?, ?)`;
    const row = this.#lastOf(meter);
    if (row) this.#save(row, { endedAt: Math.max(row.startedAt, now) });
    else this.store.run(sql, board, clerk.id, id, attempts, meter, now, now);
    return this.read(clerk, reading);
  }

  /** Reads the meter that a session's keeper has left, which is ahead if the keeper died while no daemon ran. */
  readLast(session: SessionRow): Usage | undefined {
    if (session.agent === null || session.kind === "peer") return undefined;
    const { data } = meterSchema.safeParse(readRunFile(this.home, session.id, "meter"));
    return data && this.read(session, data);
  }

  /** Records what a command or a peer says that it has spent. */
  spend(session: SessionRow, usage: Usage): void {
    if (usage.tokens + usage.costUsd === 0) return;
    const row = this.#openRunOf(session.id) ?? this.#todayOf(session, session.id, this.#lastOf(session.id));
    this.#add(row, usage, false, { agent: row.agent ?? session.agent });
  }

  /** The last totals that the agent told of a task's conversation, the newest first. */
  totalsOf(task: number, conversation: string): number[] {
    const sql = `SELECT totalUsd AS value FROM costs WHERE task = ? AND conversation = ? AND totalUsd IS NOT NULL
      ORDER BY id DESC LIMIT ${TOTALS_MAX}`;
    return this.store.column(sql, task, conversation);
  }

  #openRunOf(session: string): CostRow | undefined {
    return this.store.get("SELECT * FROM costs WHERE session = ? AND endedAt IS NULL", session);
  }

  #lastOf(meter: string): CostRow | undefined {
    return this.store.get("SELECT * FROM costs WHERE meter = ? ORDER BY id DESC LIMIT 1", meter);
  }

  /** A session can last for weeks, so it has a row for each day. */
  #todayOf(session: SessionRow, meter: string, last: CostRow | undefined): CostRow {
    const now = this.store.now();
    if (last?.day === dayOf(now)) return last;
    const sql = "INSERT INTO costs (board, kind, session, meter, startedAt, endedAt) VALUES (?, ?, ?, ?, ?, ?)";
    const kind = session.plan === null ? session.role ?? "session" : "plan";
    this.store.run(sql, this.boards.of(session.board), kind, session.id, meter, now, now);
    return this.#lastOf(meter)!;
  }

  #add(row: CostRow, usage: Usage, isLive: boolean, facts: Partial<CostRow>): void {
    const [tokens, costUsd] = [row.tokens + usage.tokens, row.costUsd + usage.costUsd];
    const isPriced = Number(costUsd > 0 || (isLive && tokens === 0));
    this.#save(row, { ...facts, tokens, costUsd, isPriced, day: row.day ?? dayOf(row.startedAt) });
  }

  #save(row: CostRow, changes: Partial<CostRow>): void {
    this.#tally(row, -1);
    this.store.update("costs", row, changes);
    this.#tally(row, 1);
  }

  #tally(row: CostRow, sign: 1 | -1): void {
    if (row.day === null) return;
    const timeMs = (row.endedAt ?? row.startedAt) - row.startedAt;
    this.store.run(
      `INSERT INTO cost_days VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
        runs = runs + excluded.runs, unpricedRuns = unpricedRuns + excluded.unpricedRuns, tokens = tokens + excluded.tokens,
        costUsd = costUsd + excluded.costUsd, timeMs = timeMs + excluded.timeMs, merged = merged + excluded.merged`,
      ...[row.board, row.day, row.kind, row.agent ?? "", row.model ?? ""],
      ...[1, 1 - row.isPriced, row.tokens, row.costUsd, timeMs, row.merged].map((value) => sign * value),
    );
  }
}

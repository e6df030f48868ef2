import { formatDuration } from "../../protocol/duration.ts";
import { RoostError } from "../../protocol/errors.ts";
import type { Why } from "../../protocol/feed_events.ts";
import type { Launch } from "../../protocol/launch.ts";
import { excerpt } from "../../protocol/text.ts";
import { type Actor, ROOST, USER } from "../feed/actor.ts";
import type { NewEntry } from "../feed/feed.ts";
import type { SessionRow } from "../fleet/session_row.ts";
import { NOT_IN_HOME } from "../store/environments.ts";
import { Budget } from "./budget.ts";
import { ASK_MAX } from "./lines.ts";
import { openAsk, openAsks, settleAsks } from "./mail.ts";
import { Orders } from "./orders.ts";
import type { Parts } from "./parts.ts";
import type { ConciergeRow } from "./schema.ts";
import { CONCIERGE_NAME, loadConcierge, saveConcierge } from "./settings.ts";
import { Waker } from "./waker.ts";
import { Wakes } from "./wakes.ts";

const RETRY_FIRST_MS = 2000;
const RETRY_MAX_MS = 15 * 60_000;
/** The user is told at this many failures in a row. One or two are often the provider's bad minute. */
const FAILURES_TOLD_AT = 3;
/** The id of the one row of the table `concierge`, which owns the environment. */
const ROW = 1;
const NO_FAILURES = { failures: 0, failure: null, retryAt: null };

export type Settings = Partial<Pick<ConciergeRow, "answer" | "act" | "wakesPerHour" | "budgetUsd" | "heartbeatMs">>;

/**
 * Turns the concierge on and off, and keeps a session running for it. Being on outlasts any one run of that session:
 * it is started again after a crash, a shutdown or a day's budget.
 */
export class Concierge {
  readonly orders: Orders;
  readonly budget: Budget;
  readonly wakes: Wakes;
  readonly waker: Waker;

  constructor(private readonly parts: Parts) {
    const { store, feed, sessions } = parts;
    this.orders = new Orders(store, feed);
    this.budget = new Budget(sessions);
    this.wakes = new Wakes(parts, this.orders, this.budget);
    this.waker = new Waker(parts, this.orders, this.budget, {
      prepare: () => this.#prepare(),
      wake: (cause) => this.wakes.begin(cause),
    });
  }

  sessionSpent(row: SessionRow, costUsd: number): void {
    if (row.role !== "concierge") return;
    this.budget.spend(costUsd);
    this.#stopIfOverBudget();
  }

  runEnded(row: SessionRow, cause: string): void {
    if (!this.isCurrent(row)) return;
    this.wakes.abandon(cause, true);
    this.waker.catchUp();
  }

  sessionEnded(row: SessionRow): void {
    if (!this.isCurrent(row) || row.state === "stopped") return;
    if (row.run > 1 || row.pid !== null) return this.#noteFailure(row.reason ?? row.state);
    // The session never came up, so the choice of agent or model is at fault, and is not kept for the next time.
    this.turnOff(ROOST, row.reason);
    saveConcierge(this.parts.store, { agent: null, model: null });
  }

  /** Follows the feed. When the user stops the concierge's session, the concierge is turned off. */
  hear(entry: NewEntry): void {
    const { kind, why, who, session, subject } = entry;
    if (why === "deliver" && subject === CONCIERGE_NAME) this.wakes.noteArrival();
    this.waker.hear(entry);
    if (why !== "stop" || kind !== "session" || subject !== CONCIERGE_NAME || who !== USER.name) return;
    const row = this.parts.sessions.byId(session!)!;
    if (this.isCurrent(row) && row.stopping === "stop" && !this.parts.runs.isClosing) this.turnOff(USER);
  }

  /** Whether this is the session of a concierge that is on. */
  isCurrent({ id, role }: SessionRow): boolean {
    return role !== null && loadConcierge(this.parts.store).session === id;
  }

  /** Starts it, in place of one that is running. */
  turnOn(actor: Actor, launch: Launch): void {
    const { store, runs } = this.parts;
    this.turnOff(actor);
    const { id: session } = runs.start(actor, { launch, role: "concierge" });
    const { name: agent, model = null } = launch.agent!;
    const stored = JSON.stringify({ ...launch, env: undefined });
    this.parts.environments.keep("concierge", ROW, launch.env);
    saveConcierge(store, { onSince: store.now(), session, agent, model, launch: stored, ...NO_FAILURES });
    this.#announce("on", actor, [agent, model].filter(Boolean).join(" "));
    this.waker.catchUp();
  }

  turnOff(actor: Actor, reason: string | null = null): void {
    const { store, sessions, runs } = this.parts;
    const { onSince, session } = loadConcierge(store);
    if (onSince === null) return;
    const failure = reason ?? "it was turned off";
    this.wakes.abandon(failure, false);
    settleAsks(store, openAsks(store), { failure });
    saveConcierge(store, { onSince: null, session: null, launch: null });
    this.parts.environments.forget("concierge", ROW);
    this.#announce("off", actor, reason);
    const row = sessions.byId(session!);
    if (row) runs.stop(actor, row);
  }

  turnOffIfWithoutEnvironment(): void {
    const { store, environments, notices } = this.parts;
    if (loadConcierge(store).onSince === null || environments.has("concierge", ROW)) return;
    const reason = `its environment ${NOT_IN_HOME}`;
    this.turnOff(ROOST, reason);
    notices.add(ROOST, { text: `The concierge is off: ${reason}. \`roost concierge on\` starts it with yours` });
  }

  configure(actor: Actor, settings: Settings): void {
    const given = Object.entries(settings).filter(([, value]) => value !== undefined);
    if (given.length === 0) return;
    const { store, questions } = this.parts;
    const { answer = "never" } = settings;
    // Questions that it could only make suggestions for are worth a second look.
    const isEntrusted = answer !== "never" && answer !== loadConcierge(store).answer && questions.count() > 0;
    saveConcierge(store, Object.fromEntries(given));
    const told = given.map(([name, value]) => `${name} ${name === "act" ? (value ? "on" : "off") : value}`);
    this.#announce(isEntrusted ? "entrust" : "set", actor, told.join(", "));
    this.#stopIfOverBudget();
  }

  /** Queues the user's words for a digest of their own. Returns the ask's id. */
  ask(actor: Actor, text: string): number {
    const { store, deliveries } = this.parts;
    const row = loadConcierge(store);
    if (row.onSince === null) throw new RoostError("conflict", "The concierge is off. `roost concierge on` starts it");
    if (text.length > ASK_MAX) throw new RoostError("limit", `An ask is at most ${ASK_MAX} characters`);
    const limit = this.waker.hardLimit(row);
    if (limit) {
      const wait = formatDuration(limit.until - store.now());
      const advice = `Wait ${wait}, or raise the limit with \`roost concierge budget\``;
      throw new RoostError("limit", `The concierge is held back: ${limit.reason}. ${advice}`);
    }
    // The user may have just put right what made it fail.
    saveConcierge(store, { failures: 0, retryAt: null });
    const { id } = deliveries.send(actor, this.#liveSession(), { kind: "reply", text });
    openAsk(store, id);
    return id;
  }

  /** The keeper's word that the concierge has finished with its digest. */
  rest(text: string, hasFailed: boolean): void {
    if (hasFailed) {
      this.wakes.abandon(excerpt(text, 300), false);
      this.#noteFailure(text);
      this.waker.catchUp();
    } else {
      this.wakes.finish(text);
      saveConcierge(this.parts.store, NO_FAILURES);
    }
  }

  #prepare(): boolean {
    try {
      return this.parts.store.change(() => this.#liveSession()).stopping === null;
    } catch (error) {
      if (!(error instanceof RoostError)) throw error;
      this.#noteFailure(error.message);
      return false;
    }
  }

  #liveSession(): SessionRow {
    const { store, sessions, runs } = this.parts;
    const { session, launch } = loadConcierge(store);
    const row = sessions.byId(session!);
    if (row) return row.endedAt === null ? row : runs.respawn(ROOST, row);
    // The ended session was removed, and with it whatever was queued for it.
    settleAsks(store, openAsks(store), { failure: "its session was removed" });
    const env = this.parts.environments.find("concierge", ROW);
    if (!env) throw new RoostError("conflict", `Its environment ${NOT_IN_HOME}. Run \`roost concierge on\``);
    const fresh = runs.start(ROOST, { launch: { ...JSON.parse(launch!), env }, role: "concierge" });
    saveConcierge(store, { session: fresh.id });
    return fresh;
  }

  /** Holding back the next wake is not enough: a model that keeps calling tools spends within one. */
  #stopIfOverBudget(): void {
    const { store, sessions, runs, notices } = this.parts;
    const row = loadConcierge(store);
    const limit = this.budget.moneyLimit(row);
    const session = limit && sessions.byId(row.session ?? "");
    if (!session || session.endedAt !== null || session.stopping === "stop") return;
    runs.stop(ROOST, session, limit.reason);
    const text =
      `The concierge rests until midnight: ${limit.reason}. \`roost concierge budget --usd N\` raises the limit`;
    notices.add({ ...ROOST, name: CONCIERGE_NAME }, { text, session: session.id });
  }

  #noteFailure(cause: string): void {
    const { store, notices } = this.parts;
    const { failures: earlier, session } = loadConcierge(store);
    const failure = excerpt(cause, 300);
    const retryAt = store.now() + Math.min(RETRY_FIRST_MS * 4 ** earlier, RETRY_MAX_MS);
    saveConcierge(store, { failures: earlier + 1, failure, retryAt });
    this.#announce("fail", ROOST, failure);
    if (earlier + 1 !== FAILURES_TOLD_AT) return;
    const text = `The concierge keeps failing: ${failure}. See \`roost logs concierge\``;
    notices.add({ ...ROOST, name: CONCIERGE_NAME }, { text, session });
  }

  #announce(why: Why<"concierge">, actor: Actor, text?: string | null): void {
    this.parts.feed.append({ kind: "concierge", why, who: actor.name, text });
  }
}

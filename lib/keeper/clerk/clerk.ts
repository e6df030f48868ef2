import { readLender } from "../../git/lender.ts";
import { scrubSpare, usedSpares } from "../../git/spares.ts";
import { within } from "../../platform/delay.ts";
import { onAbort } from "../../platform/on_abort.ts";
import { STOP_GRACE_MS } from "../../platform/process_tree.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { Agenda, Dossier, Ticket, Verdict } from "../../protocol/gate.ts";
import type { Site } from "../checks/site.ts";
import type { KeeperContext, RunEnd } from "../context/keeper_context.ts";
import { landerOf } from "../landing/lander_of.ts";
import { Blame, type Judges } from "./blame.ts";
import { runChore, runErrand } from "./chores.ts";
import { Desk } from "./desk.ts";
import { FarChecker } from "./far_checker.ts";
import { PullWatch } from "./pull_watch.ts";
import { Queue } from "./queue.ts";
import { Reviews } from "./reviews.ts";
import { PortTaken } from "./rivalry.ts";
import { Slots } from "./slots.ts";
import { checkStep, collectStep } from "./steps.ts";
import { Turns } from "./turns.ts";

/** How long a clerk with nothing to do stays, in case more comes. */
const IDLE_MS = 10_000;
/** How long a stopping clerk waits for its checks to end and for a landing to be recorded. */
const LAST_WORD_MS = 7000;

/** One ticket, chore or errand that is being done, or has been and is still on an agenda that was on its way. */
interface Duty {
  abort: AbortController;
  ended: Promise<void>;
  isOver: boolean;
}

/**
 * Does the slow work of one board's gate: checks, merges and the care of checkouts. All that it must remember is in the
 * store and in git, so a new clerk carries on where a killed one stopped, and it needs no daemon to finish a check.
 */
export async function runClerk(context: KeeperContext): Promise<RunEnd> {
  const { client, stopping } = context;
  const clerk = new Clerk(context);
  const stopped = new Promise<undefined>((resolve) => onAbort(stopping, () => resolve(undefined)));
  try {
    let seen: string | undefined;
    while (true) {
      const asked: Promise<Agenda> = clerk.desk.report("gate-agenda", { seen, waitMs: IDLE_MS });
      const agenda = await Promise.race([asked, stopped, clerk.fault]);
      if (!agenda) break;
      if (isIdle(agenda) && agenda.version === seen) break;
      seen = agenda.version;
      clerk.follow(agenda);
    }
  } finally {
    await within(client.isConnected ? LAST_WORD_MS : STOP_GRACE_MS, clerk.stop());
  }
  return { state: "done", exitCode: 0, reason: null };
}

function isIdle({ tickets, chores, errands, pulls, expectsMore }: Agenda): boolean {
  return tickets.length + chores.length + errands.length + pulls.length === 0 && !expectsMore;
}

class Clerk {
  readonly desk: Desk;
  readonly #judges: Judges;
  readonly #reviews: Reviews;
  readonly #pullWatch: PullWatch;
  readonly #queues = new Map<string, Queue>();
  readonly #duties = new Map<string, Duty>();
  /** By task, the last duty that touches its checkout. Those of one task run one after another. */
  readonly #lastOnCheckout = new Map<number, Promise<void>>();
  /** Chores change the user's refs and delete many files, so they take turns. */
  readonly #choreSlots = new Slots();
  /** Where git last ran for a task with a checkout, unless the spares have been scrubbed since. */
  #lastSite: { site: Site; base: string } | undefined;
  #scrubbing = Promise.resolve();
  readonly #fault = Promise.withResolvers<never>();

  constructor(context: KeeperContext) {
    this.desk = new Desk(context);
    const onCrowded = ({ task }: Ticket, cause: string): void => {
      for (const queue of this.#queues.values()) queue.distrustChecks();
      this.desk.report("gate-crowded", { task, cause }).catch(this.#fault.reject);
    };
    const tell = (text: string): void => void this.desk.report("keeper-tell", { text }).catch(() => {});
    const checker = new FarChecker(this.desk, new Turns(context.home, onCrowded, tell), onCrowded);
    this.#pullWatch = new PullWatch(this.desk);
    this.#reviews = new Reviews(this.desk);
    const isPlanned = async (word: string): Promise<boolean> =>
      (await this.desk.report("gate-mention", { word })).isMentioned;
    this.#judges = { checker, blame: new Blame(checker, isPlanned) };
    this.#fault.promise.catch(() => {});
  }

  /** Rejects if a duty has failed in a way that could not be reported. The daemon then starts a new clerk. */
  get fault(): Promise<never> {
    return this.#fault.promise;
  }

  /** Starts what is new on the agenda, and cancels what has left it. */
  follow(agenda: Agenda): void {
    const { tickets, chores, errands, pulls, checksMax, board } = agenda;
    const { desk } = this;
    this.#judges.checker.turns.slots.max = this.#reviews.slots.max = checksMax;
    const listed = new Set<string>();
    const take = (key: string, dossier: Dossier, run: (site: Site) => Promise<void>): void => {
      listed.add(key);
      if (this.#duties.has(key)) return;
      const abort = new AbortController();
      const ended = desk.siteOf(dossier, abort.signal).then((site) => {
        if (dossier.work) this.#lastSite = { site, base: dossier.work.checkout.base };
        return run(site);
      })
        .catch((error) => void (abort.signal.aborted || this.#fault.reject(error)))
        .then(() => void (duty.isOver = true));
      const duty: Duty = { abort, ended, isOver: false };
      this.#duties.set(key, duty);
    };
    for (const ticket of tickets) take(`ticket ${ticket.turn}`, ticket, (site) => this.#pass(ticket, site));
    for (const chore of chores) {
      const run = (site: Site): Promise<void> =>
        this.#choreSlots.with({ rank: 0 }, site.signal, () => runChore(desk, chore, site, board));
      take(`${chore.kind} ${chore.task} ${chore.round}`, chore, (site) => this.#onCheckout(chore, () => run(site)));
    }
    for (const errand of errands) {
      take(`errand ${errand.id}`, errand, (site) => this.#onCheckout(errand, () => runErrand(desk, errand, site)));
    }
    for (const [key, duty] of this.#duties) {
      if (listed.has(key)) continue;
      duty.abort.abort();
      if (duty.isOver) this.#duties.delete(key);
    }
    this.#pullWatch.follow(pulls);
    desk.keepOnly([...tickets, ...chores, ...errands, ...pulls]);
    if (isIdle({ ...agenda, pulls: [] })) this.#scrub();
  }

  async stop(): Promise<void> {
    for (const { abort } of this.#duties.values()) abort.abort();
    await this.#pullWatch.stop();
    await Promise.all([...this.#duties.values()].map(({ ended }) => ended));
    await Promise.all([...this.#queues.values()].map((queue) => queue.settled()));
    await this.#scrub();
  }

  /** Cleans the spares one at a time, each while no check runs or waits. */
  #scrub(): Promise<void> {
    const [last, { slots }] = [this.#lastSite, this.#judges.checker.turns];
    this.#lastSite = undefined;
    return this.#scrubbing = this.#scrubbing.then(async () => {
      if (!last) return;
      const lender = await readLender({ ...last.site, signal: undefined }, last.base);
      for (const top of usedSpares(this.desk.context.home.sparesOf(last.site.cwd))) {
        await slots.with(
          { rank: Number.MAX_VALUE, needsAll: () => true },
          new AbortController().signal,
          () => scrubSpare(lender, top),
        );
      }
    }).catch(() => {});
  }

  async #pass(ticket: Ticket, site: Site): Promise<void> {
    const { step, work } = ticket;
    if (step.kind === "queue" || step.kind === "land") {
      if (!work?.change) {
        return void await this.desk.judge(ticket, { kind: "obstructed", text: "It has no branch to merge" });
      }
      const lander = landerOf(ticket, this.desk.context.client);
      const key = lander.standsAlone ? `turn ${ticket.turn}` : work.checkout.base;
      const queue = this.#queues.get(key) ?? new Queue(work.checkout.base, this.desk, this.#judges);
      this.#queues.set(key, queue);
      await queue.pass(ticket, site, lander);
      if (lander.standsAlone) await queue.settled().then(() => this.#queues.delete(key));
      return;
    }
    const verdict =
      await (step.kind === "check"
        ? checkStep(ticket, site, step.folder, this.#judges, this.#reviews)
        : this.#onCheckout(ticket, () => collectStep(this.desk.context.home, ticket, site, step.submission)))
        .catch((error): Verdict => ({
          kind: error instanceof PortTaken ? "unready" : "obstructed",
          text: messageOf(error),
        }));
    if (!site.signal.aborted) await this.desk.judge(ticket, verdict);
  }

  #onCheckout<Result>({ task }: Dossier, run: () => Promise<Result>): Promise<Result> {
    const result = (this.#lastOnCheckout.get(task) ?? Promise.resolve()).then(run);
    const last = result.then(() => {}, () => {}).then(() => {
      if (this.#lastOnCheckout.get(task) === last) this.#lastOnCheckout.delete(task);
    });
    this.#lastOnCheckout.set(task, last);
    return result;
  }
}

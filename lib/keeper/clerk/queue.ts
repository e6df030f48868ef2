import { baseGoneText, type Lender, readLender } from "../../git/lender.ts";
import { tipOf } from "../../git/repository.ts";
import { treeOf } from "../../git/trees.ts";
import { RemoteRefusal } from "../../git/upstream.ts";
import { GitHubError } from "../../github/gh.ts";
import { onAbort } from "../../platform/on_abort.ts";
import { messageOf } from "../../protocol/errors.ts";
import { commandsOf, type Ticket, type Verdict } from "../../protocol/gate.ts";
import type { Site } from "../checks/site.ts";
import type { Arrival, Lander } from "../landing/lander.ts";
import type { Judges } from "./blame.ts";
import type { Desk } from "./desk.ts";
import { type Entrant, type Finding, Trial } from "./trial.ts";

/** A task goes back to the user once somebody else has moved the base from under it this often, for this long. */
const ROUNDS_MAX = 10;
const ROUNDS_PATIENCE_MS = 60_000;
/** The user is told why nothing lands well before that. */
const ROUNDS_TOLD_AT = 4;
const ROUNDS_TOLD_AFTER_MS = 2000;
const ROUNDS_BEFORE_RESERVING = 2;
const PRUNINGS_MAX = 3;
/** The latest verdicts from which the queue tells how common failures are. */
const VERDICTS_REMEMBERED = 16;
/** Checks go on for about this many failures ahead: what stands behind a failure is checked in vain. */
const FAILURES_AHEAD = 2;
/** How long one reading of the user's refs and config serves the checks that start. */
const LENDER_FRESH_MS = 1000;

/**
 * The merge queue of one base. Each task is tried on top of those ahead of it, several at once, and they land in order.
 * So every commit that the base passes through has been verified, and a task that fails holds nobody up for long.
 */
export class Queue {
  #entrants: Entrant[] = [];
  readonly #running = new Set<Promise<void>>();
  /** Whether each of the latest checks failed. */
  #failures: boolean[] = [];
  #news = Promise.withResolvers<void>();
  #isDistrusted = false;
  #hasToldOfStarving = false;
  /** The user's repository, and when it was read. */
  #lender: Lender | undefined;
  #lenderReadAt = -Infinity;
  #draining: Promise<void> | undefined;
  readonly #leaving = new Map<Entrant, () => void>();

  constructor(private readonly base: string, private readonly desk: Desk, private readonly judges: Judges) {}

  /** Takes a task through the queue. Resolves once it has left, by a verdict or because its site's signal is aborted. */
  pass(ticket: Ticket, site: Site, lander: Lander): Promise<void> {
    const entrant: Entrant = {
      ticket,
      lander,
      site,
      passes: passesOf(ticket),
      failedTrees: new Set(),
      overtakenAt: [],
      mishaps: 0,
    };
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#leaving.set(entrant, resolve);
    this.#entrants = [...this.#entrants, entrant].sort((a, b) => a.ticket.turn - b.ticket.turn);
    const stopListening = onAbort(site.signal, () => this.#news.resolve());
    this.#news.resolve();
    this.#draining ??= this.#drain();
    return promise.finally(stopListening);
  }

  /** Forgets what the checks so far have found, since they may have got in each other's way. */
  distrustChecks(): void {
    this.#isDistrusted = true;
    this.#news.resolve();
  }

  /** Resolves once the processes of every trial are gone. */
  async settled(): Promise<void> {
    await this.#draining;
    await Promise.all(this.#running);
  }

  async #drain(): Promise<void> {
    // The base's commit is known after a landing, and read again after anything else.
    let baseTip: string | undefined;
    do {
      this.#news = Promise.withResolvers();
      const head = this.#entrants[0]!;
      try {
        baseTip = await this.#advance(head, baseTip);
      } catch (error) {
        baseTip = undefined;
        const kind = error instanceof RemoteRefusal || error instanceof GitHubError ? "unready" : "obstructed";
        await this.#dismiss(head, { kind, text: messageOf(error) }).catch(() => {});
      }
      for (const entrant of this.#entrants) if (entrant.site.signal.aborted) this.#remove(entrant);
    } while (this.#entrants.length > 0);
    this.#draining = undefined;
    this.#hasToldOfStarving = false;
    this.#lenderReadAt = -Infinity;
  }

  /** Takes one step for the task at the head. Gives the base's commit if that step has landed it. */
  async #advance(head: Entrant, knownTip: string | undefined): Promise<string | undefined> {
    const { step } = head.ticket;
    if (step.kind === "land") {
      head.ticket = { ...head.ticket, step: { kind: "queue" } };
      const arrival = await head.lander.recover(head.site, step.candidate);
      if (await this.#arrive(head, arrival)) return undefined;
    }
    // With nothing to verify, the base need stand still for only a few more calls of git than a landing takes.
    const reserves = head.overtakenAt.length >= ROUNDS_BEFORE_RESERVING && commandsOf(head.ticket.gate).length === 0;
    const release = reserves ? await head.lander.reserve?.(head.site) : undefined;
    return await this.#tryToLand(head, knownTip).finally(release);
  }

  async #tryToLand(head: Entrant, knownTip: string | undefined): Promise<string | undefined> {
    const baseTip = head.lander.standsAlone && head.trial?.onto || await this.#readBase(head, knownTip);
    if (!baseTip) throw new Error(baseGoneText(this.base, head.site.cwd));
    if (head.trial && head.trial.onto !== baseTip) {
      const rounds = head.overtakenAt.push(Date.now());
      const waitedMs = Date.now() - head.overtakenAt[0]!;
      if (rounds >= ROUNDS_TOLD_AT && waitedMs > ROUNDS_TOLD_AFTER_MS) this.#tellOfStarving(head);
      if (rounds >= ROUNDS_MAX && waitedMs > ROUNDS_PATIENCE_MS) {
        throw new Error(`${this.base} moved ${rounds} times while this was verified. Merge again when it is quiet`);
      }
    }
    if (this.#isDistrusted) this.#forgetFindings();
    await this.#stack(baseTip);
    if (this.#isDistrusted) return undefined;
    const finding = head.trial?.finding;
    if (!finding) return void await this.#news.promise;
    if (finding.kind === "passed") return await this.#land(head, finding);
    // roost's own part can fail for a passing reason, as when the user's `git gc` prunes a candidate.
    if (finding.kind === "mishap" && head.mishaps++ === 0) return head.trial = undefined;
    if (finding.kind === "mishap") throw finding.error;
    if (finding.kind === "rejected" || finding.kind === "clash") this.#remember(true);
    await this.#dismiss(head, finding);
  }

  #tellOfStarving({ site }: Entrant): void {
    if (this.#hasToldOfStarving) return;
    this.#hasToldOfStarving = true;
    const text = `${this.base} keeps moving in ${site.cwd}, faster than a task can be verified on it and merged. The ` +
      "queue starts over at each new commit, and goes on once there is a pause";
    site.log(`── ${text}\n`);
    this.desk.report("keeper-tell", { text }).catch(() => {});
  }

  async #readBase({ lander, site }: Entrant, knownTip: string | undefined): Promise<string | undefined> {
    const isFresh = performance.now() - this.#lenderReadAt < LENDER_FRESH_MS && this.#lender!.place.cwd === site.cwd;
    if (isFresh) return knownTip ?? await tipOf(site, this.base);
    await lander.refresh(site);
    this.#lender = await readLender(site, this.base);
    this.#lenderReadAt = performance.now();
    return this.#lender.baseTip;
  }

  /** Gives each task in the window a trial on top of those ahead of it, and cancels those that stand on anything else. */
  async #stack(baseTip: string): Promise<void> {
    let onto: string | undefined = baseTip;
    let room = this.#window();
    for (const entrant of this.#entrants) {
      if (entrant.trial && entrant.trial.onto !== onto) {
        entrant.trial.cancel();
        entrant.trial = undefined;
      }
      if (!entrant.trial && onto !== undefined && room > 0) {
        entrant.trial = new Trial(entrant, onto, this.#lender!, this.judges, () => this.#news.resolve());
        const { ended } = await entrant.trial.start();
        this.#running.add(ended);
        ended.then(() => this.#running.delete(ended));
      }
      // The head is not kept waiting for trials behind it, during which the user might move the base.
      if (this.#entrants[0]!.trial?.finding) return;
      const { trial } = entrant;
      if (trial && !trial.finding && trial.top !== trial.onto) room--;
      onto = trial?.top;
    }
  }

  #forgetFindings(): void {
    this.#isDistrusted = false;
    for (const entrant of this.#entrants) {
      entrant.trial?.cancel();
      Object.assign(entrant, { trial: undefined, failedTrees: new Set(), passes: passesOf(entrant.ticket) });
    }
  }

  /** How many trials may be under way. */
  #window(): number {
    const failed = this.#failures.filter(Boolean).length;
    const untilFailure = Math.max(this.#failures.length, VERDICTS_REMEMBERED / 2) / failed;
    return Math.min(this.judges.checker.turns.slots.max, Math.ceil(FAILURES_AHEAD * untilFailure));
  }

  #remember(hasFailed: boolean): void {
    this.#failures = [...this.#failures, hasFailed].slice(-VERDICTS_REMEMBERED);
  }

  async #land(head: Entrant, { candidate, pass }: Extract<Finding, { kind: "passed" }>): Promise<string | undefined> {
    const { desk, base } = this;
    const { ticket, site, lander } = head;
    if (!candidate) {
      if (!lander.standsAlone && await tipOf(site, base) !== head.trial!.onto) return undefined;
      const { fork, tip } = ticket.work!.change!;
      const text = fork === tip ? "changed nothing, so there is nothing to merge" : `${base} already has its changes`;
      return void await this.#dismiss(head, { kind: "landed", candidate, text });
    }
    // From here on the task cannot be taken from the queue, and a new clerk would find out whether it has landed.
    if (!await desk.judge(ticket, { kind: "land", candidate, pass })) return void this.#remove(head);
    const arrival = await lander.land(site, candidate).catch(async (error): Promise<Arrival> => {
      // No ref keeps a candidate from the user's `git gc --prune=now`. It is built again, and its pass still holds.
      if (await treeOf(site, candidate.commit).then(() => true, () => false) || head.mishaps++ >= PRUNINGS_MAX) {
        throw error;
      }
      head.trial = undefined;
      return { kind: "moved" };
    });
    if (!await this.#arrive(head, arrival) || arrival.kind !== "landed") return undefined;
    await lander.afterwards?.({ ...site, signal: desk.context.stopping }, this.#lender!, candidate).catch(() => {});
    return arrival.candidate?.commit;
  }

  /** Records how a landing has ended, and tells whether the task has left the queue. */
  async #arrive(head: Entrant, arrival: Arrival): Promise<boolean> {
    if (arrival.kind === "obstructed") throw new Error(`${arrival.reason}, then merge again`);
    if (arrival.kind === "moved") {
      if (head.lander.standsAlone) head.trial = undefined;
      await this.desk.judge(head.ticket, { kind: "overtaken" });
      return false;
    }
    this.#remember(false);
    await this.desk.judge(head.ticket, arrival).finally(() => this.#remove(head));
    return true;
  }

  async #dismiss(entrant: Entrant, verdict: Verdict): Promise<void> {
    try {
      if (!entrant.site.signal.aborted) await this.desk.judge(entrant.ticket, verdict);
    } finally {
      this.#remove(entrant);
    }
  }

  #remove(entrant: Entrant): void {
    entrant.trial?.cancel();
    this.#entrants = this.#entrants.filter((other) => other !== entrant);
    this.#leaving.get(entrant)?.();
    this.#leaving.delete(entrant);
  }
}

function passesOf({ pass }: Ticket): Set<string> {
  return new Set(pass ? [pass] : []);
}

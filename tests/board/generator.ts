import { Random } from "../../stress/random.ts";
import { MISHAPS } from "./mishaps.ts";
import { VERDICTS } from "./rules/gate.ts";
import { offerFor } from "./rules/pools.ts";
import { AT_GATE, isRunning, stateOf } from "./rules/tasks.ts";

const ALIKE = "exit code 1\nnot logged in";
const POOL_KINDS = {
  plain: {},
  inPlace: { verify: true },
  review: { worktree: true, verify: true },
  bareReview: { worktree: true },
  merge: { worktree: true, merge: true, verify: true },
  bareMerge: { worktree: true, merge: true },
  pull: { worktree: true, pr: true },
  judged: { worktree: true, merge: true, reviewer: true },
  judgedTwice: { worktree: true, verify: true, reviewer: true },
};
const OUTCOMES = { done: 12, failed: 3, rejected: 1, interrupted: 1, unstartable: 0.6, unready: 0.4, limited: 0.7 };
const PULL_NEWS = { feedback: 8, ready: 2, merged: 1, closed: 1 };
const VERDICT_WEIGHTS = {
  collecting: { collected: 6, rejected: 2, obstructed: 1 },
  checking: { passed: 6, rejected: 2, unready: 0.5, obstructed: 1 },
  queued: { land: 8, conflict: 2, clash: 1, rejected: 1, obstructed: 1, unready: 0.5, landed: 1, overtaken: 0.2 },
  landing: { landed: 6, overtaken: 2, obstructed: 1, land: 0.3, conflict: 0.5, clash: 0.3, rejected: 0.7 },
};

/** Streaks and contention need many like events in a row, which even odds never bring, so each run has a climate. */
export const CLIMATES = {
  fair: {},
  byHand: {
    pools: ["review", "bareReview", "merge", "bareMerge"],
    outcomes: { done: 1, failed: 2, interrupted: 1 },
    holders: 9,
  },
  brokenCommand: { tasks: 9, outcomes: { failed: 20, done: 0.3, rejected: 0.5 }, isAlike: true },
  brokenCheck: {
    tasks: 9,
    pools: ["inPlace", "review", "merge"],
    attempts: 1,
    verdicts: { rejected: 99 },
    isAlike: true,
  },
  idleAgent: {
    tasks: 9,
    pools: ["review", "merge"],
    holders: 1,
    outcomes: { done: 1 },
    emptiness: 0.97,
    noChange: 0.02,
  },
  nothingToDo: {
    pools: ["bareReview", "bareMerge"],
    outcomes: { done: 1, failed: 1 },
    holders: 6,
    noChange: 0.9,
    takeovers: 4,
  },
  steered: { tasks: 9, steering: 7, budgets: 0.7, spending: 12 },
  pulls: { pools: ["pull"], verdicts: { land: 3, landed: 0.2, published: 12 } },
  reviewers: { pools: ["judged", "judgedTwice", "merge"] },
  collisions: { pools: ["merge", "bareMerge"], verdicts: { conflict: 12 }, takeovers: 4 },
};

/** Chooses each step from the model's state: mostly what could come next, and now and then what should be refused. */
export class Generator {
  #random;
  #climate;
  #model;
  #serial = 0;

  constructor(seed, climate, model) {
    this.#random = new Random(seed);
    this.#climate = CLIMATES[climate];
    this.#model = model;
  }

  /** The arguments of `Play.step`. */
  step() {
    const operations = this.#operations();
    const [first] = operations;
    // A refusal is not remembered, so a batch of the user's that is repeated could rightly end otherwise.
    const isRepeatable = operations.length === 1 || first.do === "settle";
    const mishaps = isRepeatable ? Object.keys(MISHAPS) : ["crashBeforeCommit"];
    const mishap = first.by !== "world" && this.#chance(0.15) ? this.#pick(mishaps) : "none";
    return [operations, { mishap, hasSleepers: mishap === "none" && operations.length === 1 && this.#chance(0.4) }];
  }

  #operations() {
    const { tasks, workers, pools } = this.#model;
    const { tasks: wanted = 4, holders = 3 } = this.#climate;
    const awake = workers.filter(({ state }) => state === "up" || state === "stopping");
    const running = pools.filter(({ state }) => state === "running").length;
    const unfinished = tasks.filter((task) => !/done|failed|dropped/.test(task.stage)).length;
    const isAnyDue = tasks.some((task) => AT_GATE.includes(task.stage) || task.checkout === "due");
    const inBriefStage = tasks.filter(({ stage }) => /recalled|collecting|landing/.test(stage));
    const followed = tasks.filter(({ pull, checkout }) => pull && checkout === "live");
    if (tasks.length === 0) return [this.#add()];
    return [this.#choose([
      [tasks.length >= 14 ? 0 : unfinished < wanted ? 12 : 0.3, () => this.#add()],
      [[6, 0.5][running] ?? 0, () => this.#startPool()],
      [pools.length && (this.#climate.steering ?? (running > 0 ? 0.5 : 2)), () => this.#steerPool()],
      [awake.length && 14, () => this.#worker(awake)],
      isAnyDue ? [7, () => this.#clerk()] : [0.7, () => ({ do: "clerkExits", by: "world" })],
      [
        followed.length && 6,
        () => ({ do: "pullNews", by: "clerk", id: this.#pick(followed).id, kind: this.#weighted(PULL_NEWS) }),
      ],
      [this.#climate.takeovers ?? 0, () => this.#takeOver()],
      [holders, () => this.#holder()],
      [4, () => this.#user()],
      [inBriefStage.length && 2.5, () => this.#interrupt(this.#pick(inBriefStage))],
      [0.5, () => Array.from({ length: 3 }, () => this.#anyVerb(this.#pick(["user", "as:ada"])))],
      [1.5, () => this.#session()],
      [1, () => ({ do: "pass", by: "world", ms: 70_000 })],
    ])].flat();
  }

  #add() {
    if (this.#chance(0.25)) return { do: "addFromFile", by: "user" };
    return { do: "add", by: this.#chance(0.15) ? "concierge" : "user", ...this.#content() };
  }

  #content() {
    const after = Array.from({ length: this.#pick([0, 0, 0, 1, 1, 2]) }, () => this.#anyId());
    return {
      priority: this.#pick([1, 2, 3]),
      after: [...new Set(after)].sort((a, b) => a - b),
      labels: ["x", "y"].filter(() => this.#chance(0.5)),
    };
  }

  #startPool() {
    const { pools = Object.keys(POOL_KINDS), attempts = this.#pick([1, 2, 3]) } = this.#climate;
    const kind = POOL_KINDS[this.#pick(this.#chance(0.85) ? pools : Object.keys(POOL_KINDS))];
    return {
      do: "startPool",
      by: "user",
      ...kind,
      verify: kind.verify && `check ${++this.#serial}`,
      workers: this.#pick([1, 2, 3]),
      attempts,
      label: this.#sometimes(0.2, "x"),
      watch: this.#chance(0.5),
      reviewsMax: this.#sometimes(0.3, 2),
      budgetUsd: this.#sometimes(this.#climate.budgets ?? 0.1, 2),
    };
  }

  #steerPool() {
    const pool = this.#pick(this.#model.pools.slice(-2));
    const isHeld = pool.pausedUntil || pool.state !== "running";
    const tooLow = { do: "setPool", by: "user", pool: pool.id, budgetUsd: pool.costUsd };
    if (pool.costUsd > 0 && this.#chance(0.15)) return tooLow;
    const isSpent = pool.budgetUsd && pool.costUsd >= pool.budgetUsd;
    if (isSpent && this.#chance(0.3)) return { do: "resumePool", by: "user", pool: pool.id };
    const action = this.#weighted({ resumePool: isHeld ? 12 : 1, setPool: 3, stopPool: 2, pausePool: 1 });
    const about = { do: action, by: "user", pool: pool.id };
    if (action !== "setPool" && action !== "resumePool") return about;
    const workers = this.#sometimes(action === "setPool" ? 0.8 : 0.2, this.#pick([1, 1, 2, 4]));
    const budgetUsd = this.#sometimes(
      pool.runsAgent ? 0.6 : 0.1,
      this.#pick([null, pool.costUsd + 2, pool.costUsd + 2]),
    );
    return { ...about, workers, budgetUsd };
  }

  #worker(awake) {
    const busy = awake.filter((worker) => worker.attempt || offerFor(this.#model, worker) !== "wait");
    if (busy.length === 0 && this.#chance(0.8)) return this.#user();
    const worker = this.#pick(busy.length > 0 && this.#chance(0.9) ? busy : awake);
    const { name: by, attempt, pool } = worker;
    // A worker whose keeper has died tends to die again, so that some run out of restarts.
    if (this.#chance(worker.restarts > 1 ? 0.7 : worker.restarts ? 0.3 : 0.03)) {
      return { do: "workerDies", by: "world", worker: by };
    }
    const take = { do: "take", by };
    if (!attempt) {
      return (pool.state !== "running" || worker.isLeaving) && this.#chance(0.7)
        ? { do: "workerExits", by: "world", worker: by }
        : take;
    }
    const { id } = attempt.task;
    return this.#choose([
      [6, () => this.#settle(worker)],
      [6, () => [this.#settle(worker), take]],
      [this.#climate.isAlike ? 0.3 : 4, () => ({ ...this.#done(by, attempt.task), next: undefined })],
      [pool.runsAgent ? this.#climate.spending ?? 3 : 0, () => ({ do: "spend", by, costUsd: 1 })],
      [0.7, () => ({ do: "fail", by, id })],
      [0.7, () => ({ do: "release", by, id })],
      [0.7, () => ({ do: "askToHandIn", by, id, succeeded: this.#chance(0.5) })],
      [0.5, () => ({ do: this.#pick(["claim", "done", "fail", "release"]), by, id: this.#pick([id, this.#anyId()]) })],
      [0.2, () => this.#pick([take, { ...this.#settle(worker), id: this.#anyTask().id }])],
    ]);
  }

  #settle({ name: by, attempt: { task } }) {
    const outcome = this.#weighted(this.#climate.outcomes ?? OUTCOMES);
    const end = { do: "settle", by, id: task.id, outcome, text: outcome === "done" ? "Its output" : this.#failure() };
    if (outcome === "limited") end.retryAfterMs = 100_000;
    if (outcome === "done" && task.gate?.hasCheckout) end.collected = this.#collected(task);
    return end;
  }

  #failure() {
    return this.#chance(this.#climate.isAlike ? 0.97 : 0.5) ? ALIKE : "exit code 2\na test fails";
  }

  #collected({ submission }) {
    const isEmpty = this.#chance(submission?.noChange ? 0.8 : this.#climate.emptiness ?? 0.1);
    return { tip: ++this.#serial, isEmpty, concern: this.#chance(0.15) };
  }

  #clerk() {
    const model = this.#model;
    const task = this.#pick(model.tasks.filter((task) => AT_GATE.includes(task.stage) || task.checkout === "due"));
    // A chore for a checkout whose worker still runs is on no agenda, so the board may have no clerk.
    if (isRunning(model, task)) return this.#user();
    if (this.#chance(0.03)) return { do: "clerkDies", by: "world" };
    const tidied = { do: "tidied", by: "clerk", id: task.id, isKept: this.#chance(0.35) };
    if (!AT_GATE.includes(task.stage) || this.#chance(0.03)) return tidied;
    const verdict = (kind, { id, turn }) => ({
      do: "verdict",
      by: "clerk",
      id,
      turn,
      kind,
      ...kind === "collected" ? this.#collected(task) : { text: this.#failure(), onto: this.#pick([1, 2]) },
      ...kind === "published" && { tip: task.tip },
      ...kind === "passed" && task.gate?.reviewer &&
        { opinion: this.#weighted({ approved: 3, rejected: 6, undecided: 1 }) },
    });
    const fitting = Object.entries({ ...VERDICT_WEIGHTS[task.stage], ...this.#climate.verdicts })
      .filter(([kind]) => VERDICTS[task.stage].includes(kind));
    const kind = this.#weighted(Object.fromEntries(fitting));
    const anyTurn = 1 + this.#random.below(model.turns.length);
    return this.#choose([
      [12, () => verdict(kind, task)],
      [1, () => verdict(this.#pick(Object.values(VERDICTS).flat()), task)],
      [1, () => verdict(kind, { id: task.id, turn: model.turns.indexOf(task.id) + 1 })],
      [1, () => verdict(kind, { id: this.#pick([task.id, model.turns[anyTurn - 1]]), turn: anyTurn })],
    ]);
  }

  /** Somebody outside the pools claims a task, or deals with one that is held. */
  #holder() {
    const { tasks, peers } = this.#model;
    const held = tasks.filter(({ stage }) => stage === "held");
    const begun = tasks.filter(({ stage, checkout }) => stage === "open" && checkout !== "none");
    const by = this.#pick([
      "user",
      "as:ada",
      "as:user",
      ...peers.filter(({ isLive }) => isLive).map(({ name }) => name),
    ]);
    if (this.#chance(0.15)) return this.#anyVerb(by);
    if (held.length > 0 && this.#chance(begun.length > 0 ? 0.4 : 0.7)) {
      const task = this.#pick(held);
      const action = this.#weighted({ done: 8, fail: 1, release: 1, claim: 1 });
      return action === "done" ? this.#done(task.holder, task) : { do: action, by: task.holder, id: task.id };
    }
    const open = tasks.filter(({ stage }) => stage === "open");
    const task = this.#pick([begun, open, tasks].find(({ length }) => length > 0));
    const leaseMs = by.startsWith("peer") ? undefined : this.#pick([undefined, 60_000, 150_000]);
    return this.#choose([
      [4, () => ({ do: "claim", by, id: task.id, leaseMs })],
      [1, () => ({ do: "next", by, leaseMs, label: this.#sometimes(0.3, "x") })],
      [begun.length > 0 ? 6 : 1.5, () => this.#done("user", task)],
    ]);
  }

  #done(by, { id, checkout }) {
    const isInCheckout = checkout !== "none" && this.#chance(0.8);
    return {
      do: "done",
      by,
      id,
      result: this.#sometimes(0.7, `Result ${++this.#serial}`),
      noChange: this.#sometimes(this.#climate.noChange ?? 0.35, true),
      next: this.#sometimes(0.15, true),
      where: isInCheckout ? "checkout" : this.#pick(["repository", "clone", "outside"]),
    };
  }

  /** The user moves on what waits for them, or steps in anywhere. */
  #user() {
    const task = this.#taskOfAnyStage();
    const about = { by: "user", id: task.id };
    const byHand = this.#sometimes(0.3, ++this.#serial);
    const commit = this.#pick([undefined, undefined, task.tip, byHand]);
    const isOver = /done|failed|dropped/.test(task.stage);
    const isInReview = task.stage === "review";
    const paused = this.#model.pools.find(({ state, pausedUntil }) => state === "running" && pausedUntil === Infinity);
    return this.#choose([
      [isInReview ? 8 : 0.3, () => ({ do: "merge", ...about, byHand, commit })],
      [isInReview ? 4 : 0.2, () => ({ do: "back", ...about })],
      [isInReview ? 1 : 0, () => ({ do: "diff", ...about, byHand })],
      [isOver ? 10 : 0.2, () => ({ do: "reopen", ...about })],
      [task.stage === "proposed" ? 4 : 0.1, () => ({ do: "approve", ...about })],
      [stateOf(task) === "claimed" ? 1.5 : 0.1, () => ({ do: "release", ...about })],
      [
        1,
        () => ({ do: "done", ...about, force: true, result: this.#sometimes(0.3, "Shipped") }),
      ],
      [1, () => ({ do: "drop", ...about })],
      [2, () => ({ do: "takeOver", ...about })],
      [task.stage === "taken" ? 12 : 0.2, () => ({ do: "submit", ...about, noChange: this.#sometimes(0.3, true) })],
      [1.5, () => ({ do: "setState", ...about, state: this.#pick(["open", "done", "done", "failed", "dropped"]) })],
      [task.box ? 3 : 0, () => ({ do: "tick", ...about, state: this.#pick(["open", "done", "done", "dropped"]) })],
      [0.7, () => ({ do: "edit", ...about, ...this.#content() })],
      [0.3, () => ({ do: "clean", by: "user" })],
      [0.4, () => ({ do: this.#pick(["drop", "release"]), by: "concierge", id: task.id })],
      [paused ? 1 : 0, () => ({ do: "resumePool", by: "user", pool: paused.id })],
    ]);
  }

  /** The user takes a task that has a gate, and then submits it. */
  #takeOver() {
    const { tasks } = this.#model;
    const taken = tasks.find(({ stage }) => stage === "taken");
    const noChange = this.#sometimes(this.#climate.noChange ?? 0.1, true);
    if (taken && this.#chance(0.9)) return { do: "submit", by: "user", id: taken.id, noChange };
    const begun = tasks.filter(({ checkout }) => checkout === "live");
    return { do: "takeOver", by: "user", id: this.#pick(begun.length > 0 ? begun : tasks).id };
  }

  #interrupt({ id }) {
    const action = this.#pick(["done", "done", "drop", "release", "takeOver"]);
    return { do: action, by: "user", id, force: action === "done" || undefined };
  }

  #anyVerb(by) {
    const task = this.#taskOfAnyStage();
    const action = this.#pick(["claim", "done", "done", "fail", "release", "note"]);
    if (action !== "done") return { do: action, by, id: this.#pick([task.id, this.#anyId()]) };
    return { ...this.#done(by, task), force: this.#sometimes(by.startsWith("peer") ? 0 : 0.3, true) };
  }

  #session() {
    const { tasks, peers, workers } = this.#model;
    const live = peers.filter(({ isLive }) => isLive);
    if (live.length === 0 || (live.length === 1 && this.#chance(0.2))) return { do: "join", by: "user" };
    const { name: peer } = this.#pick(live);
    const open = tasks.filter(({ stage }) => stage === "open");
    const offered = tasks.find(({ offeredTo }) => offeredTo);
    const { name: session } = this.#pick([...live, ...workers.filter(({ attempt }) => attempt)]);
    return this.#choose([
      [4, () => ({ do: "assign", by: "user", id: this.#pick([...open, this.#anyTask()]).id, peer })],
      [offered ? 6 : 0.7, () => ({ do: "leave", by: "user", peer: offered?.offeredTo ?? peer })],
      [2, () => ({ do: "rename", by: "user", session })],
    ]);
  }

  /** Every stage that is on the board is as likely as any other, so that the brief ones are met too. */
  #taskOfAnyStage() {
    return this.#pick(this.#pick([...Map.groupBy(this.#model.tasks, ({ stage }) => stage).values()]));
  }

  #anyTask() {
    return this.#pick(this.#model.tasks);
  }

  /** It may be the id of no task. */
  #anyId() {
    return 1 + this.#random.below(this.#model.tasks.length + 1);
  }

  #pick(items) {
    return this.#random.pick(items);
  }

  #chance(odds) {
    return this.#random.below(1000) < odds * 1000;
  }

  #sometimes(odds, value) {
    return this.#chance(odds) ? value : undefined;
  }

  /** Calls one of the `[weight, function]` pairs. */
  #choose(options) {
    let left = this.#random.below(1e6) / 1e6 * options.reduce((sum, [weight]) => sum + weight, 0);
    return options.find(([weight]) => (left -= weight) < 0)[1]();
  }

  #weighted(weights) {
    return this.#choose(Object.entries(weights).map(([name, weight]) => [weight, () => name]));
  }
}

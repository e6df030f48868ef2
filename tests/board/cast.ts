import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import process from "node:process";

/** The model's commits are small numbers. Every prefix of a commit's id tells it from the others. */
export const commitOf = (number) => number.toString(16).padStart(5, "0").repeat(8);
const changeOf = (tip) => ({ fork: commitOf(0), tip: commitOf(tip), message: "A change" });
const collectedOf = ({ tip, isEmpty = false, concern }) => ({
  change: changeOf(tip),
  isEmpty,
  concern: concern ? "It adds a private key" : null,
  files: [],
});

/** What a worker's keeper sends. Anything else of a worker's comes from its command. */
const KEEPERS_OPERATIONS = ["take", "askToHandIn", "settle"];

/**
 * Plays everybody who talks to the daemon: turns the model's operations into requests, and their answers into the
 * model's words. No process is started, and a repository is only the files by which the daemon knows one.
 */
export class Cast {
  /** The daemon's turn for each of the model's. */
  turns = new Map();
  #keys = 0;

  constructor(inner) {
    this.inner = inner;
    const { folder } = inner.daemon.subjects.home;
    this.folders = { repository: `${folder}/repository`, clone: `${folder}/clone`, outside: folder };
    this.#makeRepository(this.folders.repository);
    this.#makeRepository(this.folders.clone);
  }

  /** The row of the session that the model calls `name`. */
  session(name) {
    const [kind, first, second] = name.split(/[-.]/);
    const all = (where) => this.inner.store.all(`SELECT * FROM sessions WHERE ${where} ORDER BY number`);
    if (kind === "worker") return all(`pool = ${first}`)[second - 1];
    if (kind === "peer") return all("kind = 'peer'")[first - 1];
    return all(kind === "clerk" ? "kind = 'clerk'" : "role = 'concierge'")[0];
  }

  /** The requests for operations of one connection, each with a key so that it can be sent again. */
  requestsFor(operations) {
    return operations.map((operation) => ({ ...this.#requestFor(operation), key: `key-${++this.#keys}` }));
  }

  /** What a connection sends first in order to be the operation's caller. */
  proofFor({ by, do: action }) {
    if (by === "user" || by.startsWith("as:")) return [];
    const { id, token, keeperToken } = this.session(by);
    const isKeeper = by === "clerk" || KEEPERS_OPERATIONS.includes(action);
    return [{ op: "report", args: { session: id, token: isKeeper ? keeperToken : token } }];
  }

  /** Sends the requests of `operations` on one connection, and resolves to their answers. */
  async send(operations, requests) {
    const proof = this.proofFor(operations[0]);
    const sent = this.inner.send(...proof, ...requests);
    if (["merge", "diff"].includes(operations[0].do)) await this.#runErrand(operations[0], sent);
    return (await sent).filter(({ id, event }) => !event && id >= proof.length).sort((a, b) => a.id - b.id);
  }

  /** The clerk's agenda, or undefined while the board has no clerk. */
  async agenda() {
    if (!this.session("clerk")) return undefined;
    return (await this.send([{ by: "clerk" }], [{ op: "gate-agenda" }]))[0].result;
  }

  /** Has each new keeper attach, as a real one does first of all, so that a stop waits for its end. */
  async attachKeepers() {
    const sql = `SELECT id AS session, keeperToken AS token FROM sessions
      WHERE kind = 'worker' AND keeperPid IS NULL AND restartAt IS NULL AND endedAt IS NULL`;
    for (const args of this.inner.store.all(sql)) {
      const answers = await this.inner.send({ op: "report", args }, {
        op: "keeper-attach",
        args: { pid: process.pid },
      });
      assert.ok(answers.every(({ ok }) => ok));
    }
  }

  /** Does what no request can: lets time pass, or ends a keeper as the supervisor would on seeing it gone. */
  happen({ do: action, ms, worker = "clerk" }) {
    const { inner } = this;
    const { store, runs, clerks } = inner.daemon.subjects;
    if (action === "pass") {
      inner.nowMs += ms;
      return inner.ringAlarms();
    }
    const session = this.session(worker);
    if (!session) return;
    const exit = action.endsWith("Exits") ? { state: "done", exitCode: 0 } : { state: "failed", exitCode: null };
    // A clerk dies a minute ago, so that the rest before the next one's start is over without the model's clock moving.
    const agoMs = action === "clerkDies" ? 60_000 : 0;
    inner.nowMs -= agoMs;
    store.change(() => runs.endRun(session, { ...exit, reason: "its keeper ended" }));
    inner.nowMs += agoMs;
    if (agoMs > 0) clerks.resume();
  }

  /** An answer as the model would give it. */
  wordFor({ do: action }, { code, result }) {
    if (code) return code;
    if (result.proposed) return "proposed";
    if (action === "verdict" || action === "pullNews") return result.accepted ? "ok" : "ignored";
    if (action === "askToHandIn") return result.submission ? "yes" : "no";
    if (action !== "take") return "ok";
    if (!result.job) return "none";
    const { task, attempt, gate, work } = result.job;
    const check = (kind) => gate?.checks.find((check) => check.kind === kind);
    return { task, attempt, verify: check("command")?.command, hasCheckout: !!work, hasReview: !!check("user") };
  }

  /** A merge or a diff may wait for the clerk to look for commits that the user has made by hand. */
  async #runErrand({ byHand }, sent) {
    let isAnswered = false;
    sent.then(() => isAnswered = true);
    while (!isAnswered) {
      await this.inner.send({ op: "ping" });
      for (const { id, work } of (await this.agenda())?.errands ?? []) {
        const sighting = { change: byHand ? changeOf(byHand) : work.change, diff: null };
        await this.send([{ by: "clerk" }], [{ op: "gate-errand", args: { id, sighting } }]);
      }
    }
  }

  #requestFor({ do: action, by, ...args }) {
    const { repository: board } = this.folders;
    const { id } = args;
    const as = by.startsWith("as:") ? by.slice(3) : undefined;
    const task = (action, args) => ({ op: "task", args: { action, ...args, as } });
    const place = { cwd: board, env: { SECRET: "a key" } };
    const importing = (plan, item) => task("import", { ...plan, board, items: [{ line: 1, place: "", ...item }] });
    switch (action) {
      case "add":
        return task("add", { ...args, title: "A task", board });
      case "next":
      case "clean":
        return task(action, { ...args, board });
      case "addFromFile":
      case "tick": {
        const { state = "open" } = args;
        const name = `Item ${id ?? this.inner.store.value("SELECT count(*) + 1 AS value FROM tasks")}`;
        return importing({ format: "markdown", file: `${board}/${name}.md` }, { name, title: name, state });
      }
      case "setState": {
        const { title, rev, createdAt } = this.inner.store.get("SELECT * FROM tasks WHERE id = ?", id);
        const item = { name: String(id), title, state: args.state, version: rev, origin: { id, createdAt } };
        return importing({ format: "roost" }, item);
      }
      case "done": {
        const { where = "repository", ...rest } = args;
        return task("done", { ...rest, cwd: this.folders[where] ?? this.#checkoutOf(id) });
      }
      case "takeOver":
        return task("take", args);
      case "note":
        return task("note", { id, text: "A note" });
      case "back":
        return task("back", { id, note: "Try again" });
      case "merge":
      case "diff":
        return task(action, { id, commit: args.commit && commitOf(args.commit).slice(0, 10) });
      case "assign":
        return task("assign", { id, session: this.session(args.peer).id });
      case "join": {
        const peer = { name: `peer ${this.#keys}`, pid: process.pid, cwd: board, capabilities: ["messages"] };
        return { op: "peer_register", args: peer };
      }
      case "leave":
        return { op: "stop", args: { session: this.session(args.peer).id } };
      case "rename":
        return { op: "rename", args: { session: this.session(args.session).id, name: `renamed ${this.#keys}` } };
      case "startPool": {
        const { verify, worktree, merge, reviewer, pr, reviewsMax, ...rest } = args;
        const reviewers = reviewer ? [{ command: "judge" }] : undefined;
        const gate = {
          verify,
          merge,
          reviewers,
          reviewsMax,
          worktree: worktree ? { base: "main", ...pr && ON_GITHUB } : undefined,
        };
        const launch = {
          ...args.budgetUsd ? { agent: { name: `agent-${this.#keys}` } } : { command: ["true"] },
          ...place,
        };
        return { op: "pool-start", args: { ...rest, ...launch, gate: verify || worktree ? gate : undefined } };
      }
      case "stopPool":
      case "pausePool":
      case "setPool":
      case "resumePool": {
        const { pool: id, ...changes } = args;
        const env = action === "resumePool" ? place.env : undefined;
        return { op: `pool-${action.replace("Pool", "")}`, args: { id, ...changes, env } };
      }
      case "spend": {
        const { id: session, token } = this.session(by);
        return { op: "report", args: { session, token, usage: { tokens: 1, costUsd: args.costUsd } } };
      }
      case "take":
        return { op: "work-next" };
      case "askToHandIn":
        return { op: "work-check", args: { task: id, succeeded: args.succeeded } };
      case "settle": {
        const { outcome, text, retryAfterMs, collected } = args;
        const end = { outcome, text, retryAfterMs, collected: collected && collectedOf(collected) };
        return { op: "work-settle", args: { task: id, ...end } };
      }
      case "verdict":
        return { op: "gate-verdict", args: { task: id, turn: this.#turnOf(args.turn), verdict: verdictOf(args) } };
      case "pullNews":
        return { op: "gate-pull", args: { task: id, head: commitOf(0), news: PULL_NEWS[args.kind] } };
      case "tidied":
        return { op: "gate-tidied", args: { task: id, kept: args.isKept ? "it has uncommitted changes" : null } };
      default:
        return task(action, args);
    }
  }

  /** A passage that began and ended within one batch was never on an agenda. The first entry of the feed is no turn. */
  #turnOf(turn) {
    return this.turns.get(turn) ?? 1;
  }

  #checkoutOf(task) {
    const path = this.inner.store.value("SELECT checkout ->> '$.path' AS value FROM work WHERE id = ?", task);
    this.#makeRepository(path);
    return path;
  }

  /** Every repository but the first names that one as its lender, and so shares its board. */
  #makeRepository(path) {
    mkdirSync(`${path}/.git/roost`, { recursive: true });
    writeFileSync(`${path}/.git/HEAD`, "ref: refs/heads/main\n");
    if (path !== this.folders.repository) writeFileSync(`${path}/.git/roost/repository`, this.folders.repository);
  }
}

function verdictOf({ kind, text = "It could not go on", onto = 0, opinion, ...collected }) {
  const candidate = { onto: commitOf(onto), commit: commitOf(onto + 1) };
  if (kind === "collected") return { kind, ...collectedOf(collected) };
  if (kind === "conflict" || kind === "clash") return { kind, text, onto: candidate.onto };
  const fields = {
    passed: {
      pass: null,
      review: opinion && { commit: candidate.commit, by: "command", outcome: opinion, reason: text, comments: [] },
    },
    land: { candidate, pass: null },
    landed: { candidate, text },
    overtaken: {},
    published: {
      text,
      opened: {
        number: 1,
        url: "https://github.com/a/b/pull/1",
        head: commitOf(0),
        basis: commitOf(0),
        tip: commitOf(collected.tip ?? 0),
      },
    },
  };
  return { kind, ...fields[kind] ?? { text } };
}

const ON_GITHUB = {
  upstream: { remote: "origin", branch: "main", local: "main" },
  forge: { host: "github.com", owner: "a", name: "b" },
};
const PULL_NEWS = {
  feedback: { kind: "feedback", ids: [], summary: "1 comment", note: "A comment" },
  ready: { kind: "ready" },
  merged: { kind: "merged", commit: commitOf(1), onto: commitOf(0) },
  closed: { kind: "closed", text: "It was closed" },
};

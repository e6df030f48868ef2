import { EVENT_TYPES } from "../../lib/daemon/board/life_cycle.ts";
import { Moves } from "../../lib/daemon/board/moves.ts";
import { STATE_OF, statusOf } from "../../lib/daemon/board/status.ts";
import { FEED_EVENTS } from "../../lib/protocol/feed_events.ts";
import { ATTEMPT_OUTCOMES } from "../../lib/protocol/launch.ts";
import { PLAN_STATES } from "../../lib/protocol/plan.ts";
import { VERDICT_KINDS } from "./explore.ts";
import { MISHAPS } from "./mishaps.ts";

const STAGES = Object.keys(STATE_OF);
const each = (prefix, names) => names.map((name) => `${prefix} ${name}`);

/** Most of it is read from lib, so a new stage, event, outcome or verdict fails the test until the generator has it. */
const WANTED = [
  ...each("stage", STAGES),
  ...each("event", EVENT_TYPES),
  ...each("outcome", ATTEMPT_OUTCOMES),
  ...each("verdict", VERDICT_KINDS),
  // An overlap is no move of the life cycle.
  ...each("history", FEED_EVENTS.task.filter((why) => why !== "overlap")),
  ...each("mishap", Object.keys(MISHAPS)),
  ...each("force in", STAGES),
  ...each("taken from", ["open", "held", "recalled", "checking", "review", "queued", "failed"]),
  ...each("the user's again after", ["rejected", "conflict"]),
  ...each("import as", PLAN_STATES),
  ...each(
    "handed in from",
    ["working", "collecting"].flatMap((from) => each(`${from} to`, ["checking", "review", "queued", "done"])),
  ),
  ...each("gate met by", ["user", "name", "session"]),
  ...each("pool", ["running", "stopped", "finished", "halted", "failed alike", "changed nothing", "awaits review"]),
  ...each("answer", ["verdict ignored", "merge conflict", "diff ok", "drop proposed", "done blocked", "tick ok"]),
  ...each("answer", ["workerDies ok", "clerkDies ok", "pausePool ok", "resumePool ok", "askToHandIn yes", "clean ok"]),
  ...each("answer", ["setPool ok", "setPool conflict", "resumePool conflict", "spend ok"]),
  ...each("pool", ["is spent", "has workers to spare"]),
  ...each("resumed", ["when stopped", "when finished", "when halted", "after its end"]),
  ...each("woken:", ["wait behind a lost task", "worker"]),
];

/** Notes what the daemon has been through, so that the generator cannot go shallow unnoticed. */
export class Reach {
  #met = new Set();
  #pools = [];
  #apply = Moves.prototype.apply;

  /** Listens to the life cycle of every daemon in this process, until it is disposed of. */
  constructor() {
    const [apply, note] = [this.#apply, this.note.bind(this)];
    Moves.prototype.apply = function (row, event) {
      const { type, by, force, end, verdict, passage, state } = event;
      const from = statusOf(row).stage;
      if (force && by.kind === "user") note(`force in ${from}`);
      if (!apply.call(this, row, event)) return false;
      const to = statusOf(row).stage;
      note(`stage ${from}`, `event ${type}`);
      if (end && from === "working") note(`outcome ${end.outcome}`);
      if (verdict) note(`verdict ${verdict.kind}`);
      if (to === "taken") note(verdict ? `the user's again after ${verdict.kind}` : `taken from ${from}`);
      if (type === "import") note(`import as ${state}`);
      if (end?.collected || verdict?.kind === "collected") note(`handed in from ${from} to ${to}`);
      if (type === "done" && passage && from === "held") note(`gate met by ${by.kind}`);
      return true;
    };
  }

  [Symbol.dispose]() {
    Moves.prototype.apply = this.#apply;
  }

  note(...names) {
    for (const name of names) this.#met.add(name);
  }

  noteStep([operations, { mishap }], words, { news, pools }) {
    this.note(`mishap ${mishap}`, ...each("history", news.map(({ why }) => why)));
    operations.forEach((operation, index) => this.note(`answer ${operation.do} ${words[index]}`));
    const [{ do: action, pool: steered }] = operations;
    if (action === "resumePool" && words[0] === "ok") {
      const before = this.#pools.find(({ pool }) => pool.id === steered)?.pool;
      this.note(before ? `resumed when ${before.state}` : "resumed after its end");
    }
    this.#pools = pools;
    for (const { pool: { state, reason, paused, size }, workers } of pools) {
      if (state === "running" && workers.length > size) this.note("pool has workers to spare");
      const [cause] = /failed alike|changed nothing|awaits? review|is spent/.exec(`${reason} ${paused}`) ?? [];
      this.note(`pool ${state}`, `pool ${cause?.replace("await ", "awaits ")}`);
    }
  }

  missing() {
    return WANTED.filter((name) => !this.#met.has(name));
  }
}

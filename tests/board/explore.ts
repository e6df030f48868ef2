import { transition } from "../../lib/daemon/board/life_cycle.ts";
import { GATE } from "../../lib/daemon/board/status.ts";
import { namedHolder, USER } from "../../lib/daemon/feed/actor.ts";
import { RoostError } from "../../lib/protocol/errors.ts";
import { ATTEMPT_OUTCOMES } from "../../lib/protocol/launch.ts";
import { verdictSchema } from "../../lib/protocol/ops/gate_fields.ts";
import { PLAN_STATES } from "../../lib/protocol/plan.ts";

export const VERDICT_KINDS = verdictSchema.options.flatMap(({ shape: { kind } }) => kind.options ?? kind.value);

/** Every object that takes one of the listed values for each field. */
function variants(fields) {
  return Object.entries(fields).reduce(
    (partial, [name, values]) => partial.flatMap((rest) => values.map((value) => ({ ...rest, [name]: value }))),
    [{}],
  );
}

const BOTH = [false, true];
const SESSION = { kind: "session", id: "s1", name: "worker-1" };
const ANYBODY = [USER, namedHolder("ada"), SESSION, { kind: "concierge", id: "s2", name: "concierge" }];
const GATES = variants({ hasCommands: BOTH, hasReview: BOTH, attemptsMax: [1, 2], roundsLeft: [undefined, 2] });
const PASSAGES = [undefined, ...variants({ gate: GATES, folder: [null, "/folder"] })];
const COLLECTED = { isEmpty: BOTH, concern: [null, "A concern"] };
const REVIEWED = { review: [undefined, ...variants({ outcome: ["approved", "rejected"], reason: ["A reason"] })] };

/** The values to try for each field of each event. */
export const EVENT_FIELDS = {
  claim: { by: ANYBODY, leaseMs: [undefined, 1000] },
  start: { by: [SESSION] },
  done: { by: ANYBODY, force: BOTH, noChange: BOTH, passage: PASSAGES },
  take: {},
  submit: { noChange: BOTH, passage: PASSAGES },
  fail: { by: ANYBODY },
  release: { by: ANYBODY },
  drop: {},
  reopen: {},
  approve: {},
  assign: { to: [SESSION] },
  note: { text: ["A note"] },
  merge: {},
  back: { note: ["A note"] },
  abandon: { cause: ["A cause"] },
  withdrawOffer: {},
  rename: { by: [SESSION] },
  settle: {
    by: [SESSION],
    end: variants({ outcome: ATTEMPT_OUTCOMES, text: [""], collected: [undefined, ...variants(COLLECTED)] }),
    attemptsMax: [1, 2],
    isUncounted: BOTH,
    passage: PASSAGES,
  },
  verdict: {
    by: [GATE],
    verdict: VERDICT_KINDS.flatMap((kind) =>
      variants({ kind: [kind], ...{ collected: COLLECTED, passed: REVIEWED }[kind] })
    ),
    gate: GATES.flatMap((gate) => [gate, { ...gate, isUsers: true }]),
    isOvertaken: BOTH,
  },
  pull: { by: [GATE], to: ["done", "open", "queue", "review"], text: ["News"] },
  refund: { count: [1] },
  import: { state: PLAN_STATES, result: [null] },
};

/** Tries every event on every status that a new task can reach. Returns each move as `{from, to, event}`. */
export function exploreLifeCycle() {
  const events = Object.entries(EVENT_FIELDS).flatMap(([type, fields]) =>
    variants({ type: [type], by: [USER], ...fields })
  );
  const statuses = new Set([{ stage: "proposed" }, { stage: "open", offeredTo: null }].map((it) => JSON.stringify(it)));
  const moves = [];
  for (const json of statuses) {
    const status = JSON.parse(json);
    for (const standing of standingsOf(status)) {
      for (const event of events) {
        const move = moveOrNothing(standing, event);
        if (!move) continue;
        statuses.add(JSON.stringify(move.status));
        moves.push({ from: status.stage, to: move.status.stage, event });
      }
    }
  }
  return moves;
}

/** Prerequisites and running attempts only ever refuse an event, so there are none. A proposal is always blocked. */
function standingsOf(status) {
  return [0, 1].map((failures) => ({
    id: 1,
    status,
    now: 0,
    attempts: 1,
    failures,
    result: null,
    reason: null,
    blockers: () => status.stage === "proposed" ? "approval" : undefined,
    isAttemptRunning: () => false,
    nextTurn: () => 1,
  }));
}

function moveOrNothing(standing, event) {
  try {
    return transition(standing, event);
  } catch (error) {
    if (!(error instanceof RoostError)) throw error;
  }
}

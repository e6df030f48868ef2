import { RoostError } from "../../../protocol/errors.ts";
import { TEXT_MAX } from "../../../protocol/limits.ts";
import type { ParsedArgsOf } from "../../../protocol/ops/mod.ts";
import type { taskVerbOps, VerbResult } from "../../../protocol/ops/task_verb_ops.ts";
import { withComments } from "../../../protocol/review.ts";
import { VERBS } from "../../../protocol/task_verbs.ts";
import { oneLine } from "../../../protocol/text.ts";
import { addNote, requireRoomForNote } from "../../board/content.ts";
import { endingRefusal, landingRefusal } from "../../board/refusals.ts";
import { holds, statusOf } from "../../board/status.ts";
import type { TaskEvent } from "../../board/task_events.ts";
import { type TaskRow, toTask } from "../../board/task_row.ts";
import { taskTopic } from "../../board/tasks.ts";
import { proposeInstead } from "../../concierge/approval.ts";
import { actorOf } from "../../fleet/session_row.ts";
import { changeOf } from "../../gate/work_row.ts";
import type { Call, HandlersOf } from "../handler.ts";
import { Later } from "../later.ts";
import type { Subjects } from "../subjects.ts";
import { Wait } from "../wait.ts";
import { TAKE_PATIENCE_MS } from "./takeover.ts";
import { actorIn, requireClaimer } from "./tasks.ts";

/** How long a verb waits for a task that is landing, which takes moments unless the user's own git is in the way. */
const LANDING_PATIENCE_MS = 60_000;

/** Every verb is its rule in the life cycle. The handlers written out here only add what a rule cannot know or do. */
export function taskVerbHandlers(subjects: Subjects): HandlersOf<typeof taskVerbOps> {
  const { store, tasks, moves, sessions, deliveries, entrance, records, verdicts, clerks } = subjects;
  const load = ({ id }: { id: number }, { actor }: Call): TaskRow => tasks.load(id, actor);
  const apply = (row: TaskRow, event: TaskEvent): VerbResult => {
    moves.apply(row, event);
    const leftPull = (event.type === "drop" || (event.type === "done" && event.force)) && subjects.pulls.leftBy(row);
    return leftPull ? { task: toTask(row), leftPull } : { task: toTask(row) };
  };

  /** A task cannot be taken from the gate while the base moves, so the request waits that out. */
  const afterLanding = (row: TaskRow, call: Call): Wait<VerbResult> | undefined => {
    if (statusOf(row).stage !== "landing" || call.actor.kind !== "user" || call.connection.isHalfClosed) {
      return undefined;
    }
    return new Wait<VerbResult>({
      topics: [taskTopic(row.id)],
      waitMs: LANDING_PATIENCE_MS,
      empty: landingRefusal(row.id),
    });
  };

  /** Nobody else may come to a checkout that the user's agent or its setup is still at work in. */
  const requireVacated = (row: TaskRow): void => {
    if (statusOf(row).stage !== "taken") return;
    subjects.conversations.requireDetached(row.id);
    if (!clerks.isOpening(row)) return;
    throw new RoostError("conflict", `Task ${row.id}'s checkout is still being set up. Try again shortly`);
  };

  /** The user may have committed a fix by hand, which only git knows. */
  const withLatestCommit = (row: TaskRow, call: Call, decide: (current: TaskRow) => VerbResult) => {
    if (row.state !== "review" || !records.find(row.id)?.checkout) return decide(row);
    return Later.after(clerks.sendErrand(row, { revises: true, shows: null }), ({ change }) => {
      const current = load(row, call);
      if (change && current.attempts === row.attempts) verdicts.revise(current, change);
      return decide(current);
    });
  };

  const requireTip = ({ id }: TaskRow, commit: string | undefined): void => {
    const work = records.find(id);
    const tip = work && changeOf(work)?.tip;
    if (!tip) throw new RoostError("conflict", `Task ${id} has no branch here. Send it back, or drop it`);
    if (commit === undefined || tip.startsWith(commit)) return;
    const moved = `Task ${id} is at ${tip.slice(0, 10)}, not at ${commit.slice(0, 10)}`;
    throw new RoostError("conflict", `${moved}. Read it again with \`roost task diff ${id}\``);
  };

  const takeAway =
    (type: "drop" | "release") => (args: ParsedArgsOf<"task.release">, call: Call): VerbResult | Wait<VerbResult> => {
      const row = load(args, call);
      const event = { type, by: actorIn(args, call), reason: args.reason };
      const wait = afterLanding(row, call);
      if (wait) return wait;
      moves.requireAllowed(row, event);
      requireVacated(row);
      return proposeInstead(subjects, row, event) ? { task: toTask(row), proposed: true } : apply(row, event);
    };

  const plain = Object.fromEntries(VERBS.map(([type]) => [
    `task.${type}`,
    (args: { id: number; as?: string }, call: Call) =>
      apply(load(args, call), { ...args, type, by: actorIn(args, call) } as TaskEvent),
  ])) as unknown as HandlersOf<typeof taskVerbOps>;

  return {
    ...plain,
    "task.drop": takeAway("drop"),
    "task.release": takeAway("release"),

    "task.claim"(args, call) {
      const isOwnAttempt = call.session?.kind === "worker" && holds(call.actor, statusOf(load(args, call)));
      if (!isOwnAttempt) requireClaimer(args, call);
      return plain["task.claim"](args, call);
    },

    "task.done"(args, call) {
      const [row, by] = [load(args, call), actorIn(args, call)];
      const isForced = args.force && by.kind === "user";
      const wait = isForced && afterLanding(row, call);
      if (wait) return wait;
      const cwd = args.cwd ?? call.session?.cwd ?? undefined;
      const passage = isForced ? undefined : entrance.passageOfHolder(row, cwd, call.session?.sandbox === "on");
      if (by.kind === "user") requireVacated(row);
      const { result, message, noChange, force } = args;
      const answer = apply(row, { type: "done", by, result, message, noChange, force, passage });
      if (!args.next) return answer;
      if (call.session?.kind === "worker") return { ...answer, next: null };
      requireClaimer(args, call);
      const next = moves.claimNext(by, row.board, args, call.session?.agent);
      return { task: answer.task, next: next ? toTask(next) : null };
    },

    "task.take"(args, call) {
      const row = load(args, call);
      const isEnding = row.state === "failed" && subjects.attempts.isRunning(row.id) && !call.connection.isHalfClosed;
      if (!isEnding) return afterLanding(row, call) ?? apply(row, { type: "take", by: call.actor });
      subjects.attempts.revoke(row.id);
      return new Wait<VerbResult>({
        topics: [taskTopic(row.id)],
        waitMs: TAKE_PATIENCE_MS,
        empty: endingRefusal(row.id),
      });
    },

    "task.submit"(args, call) {
      const row = load(args, call);
      const event = { ...args, type: "submit", by: call.actor } as const;
      moves.requireAllowed(row, event);
      requireVacated(row);
      const work = records.find(row.id);
      // A fix of the user's is still the change that the agent described.
      const message = args.message ?? (work && !work.hasLanded ? changeOf(work)?.message : undefined);
      return apply(row, {
        ...event,
        message,
        passage: entrance.passageOfHolder(row, subjects.takeovers.folderOf(row)),
      });
    },

    "task.note"(args, call) {
      const [row, by] = [load(args, call), actorIn(args, call)];
      requireRoomForNote(store, row);
      const answer = apply(row, { ...args, type: "note", by });
      subjects.mail.noted(by, row, args.text);
      return answer;
    },

    "task.back"(args, call) {
      const row = load(args, call);
      const event = { ...args, type: "back", by: call.actor } as const;
      moves.requireAllowed(row, event);
      const note = withComments(args.note, args.comments);
      if (note.length > TEXT_MAX) {
        throw new RoostError("limit", `The note and its comments are over ${TEXT_MAX} characters`);
      }
      const sendBack = (current: TaskRow): VerbResult => apply(addNote(tasks, call.actor.name, current, note), event);
      if (args.commit === undefined) return sendBack(row);
      return withLatestCommit(row, call, (current) => {
        moves.requireAllowed(current, event);
        requireTip(current, args.commit);
        return sendBack(current);
      });
    },

    "task.merge"(args, call) {
      const row = load(args, call);
      const event = { type: "merge", by: call.actor } as const;
      moves.requireAllowed(row, event);
      return withLatestCommit(row, call, (current) => {
        moves.requireAllowed(current, event);
        requireTip(current, args.commit);
        return apply(current, event);
      });
    },

    "task.assign"(args, call) {
      const row = load(args, call);
      const session = sessions.find(args.session);
      const to = actorOf(session);
      const event = { ...args, type: "assign", by: call.actor, to } as const;
      if (row.hold !== null) moves.requireAllowed(row, event);
      deliveries.requireReachable(session);
      if (session.role || session.kind === "worker") {
        throw new RoostError("unsupported", `${to.name} does not claim tasks by itself`);
      }
      if (session.board !== row.boardPath) {
        throw new RoostError("conflict", `${to.name} works on another repository's board`);
      }
      const text = `Task ${row.id} is offered to you: ${oneLine(row.title)}`;
      if (moves.apply(row, event)) deliveries.send(call.actor, session, { kind: "handover", task: row.id, text });
      return { task: toTask(row) };
    },
  };
}

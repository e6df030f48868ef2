import { repositoryOf } from "../../../git/repository_of.ts";
import { RoostError } from "../../../protocol/errors.ts";
import type { taskOps } from "../../../protocol/ops/tasks.ts";
import { type Phase, PHASES, type Task } from "../../../protocol/shapes.ts";
import { oneLine } from "../../../protocol/text.ts";
import { addNote, addTask, editTask } from "../../board/content.ts";
import { historyOf } from "../../board/history.ts";
import { listTasks } from "../../board/lists.ts";
import { blockersOf, dependentsOf } from "../../board/prerequisites.ts";
import { type TaskRow, toTask } from "../../board/task_row.ts";
import { boardTopic, type Tasks } from "../../board/tasks.ts";
import { addOrPropose, requireApproved } from "../../concierge/approval.ts";
import { type Actor, namedHolder } from "../../feed/actor.ts";
import { storeId } from "../../store/meta.ts";
import type { Call, HandlersOf } from "../handler.ts";
import type { Subjects } from "../subjects.ts";
import { Wait } from "../wait.ts";
import { waitForTasks } from "./task_wait.ts";

const UNFINISHED: readonly Phase[] = ["claimed", "review", "ready", "blocked"];

/** The board that a call means: the one that it names, else its session's, else the default one. */
export function boardFor(tasks: Tasks, { actor, session }: Call, named: string | undefined): number {
  if (actor.board === undefined) return tasks.boardOf(named ?? session?.board ?? "");
  if (named !== undefined && named !== actor.board && (named && repositoryOf(named)) !== actor.board) {
    throw new RoostError("unsupported", "A session can reach only the board of its own repository");
  }
  return tasks.boardOf(actor.board);
}

function labelsIn({ label, labels }: { label?: string | string[]; labels?: string[] }): string[] | undefined {
  return label === undefined ? labels : [...labels ?? [], ...[label].flat()];
}

function actorIn({ as }: { as?: string }, { actor }: Call): Actor {
  return as === undefined ? actor : namedHolder(as);
}

function requireClaimer({ leaseMs }: { leaseMs?: number }, { session }: Call): void {
  // The op table keeps the concierge out, but its keeper has the role of any keeper.
  if (session?.role) throw new RoostError("unsupported", "The concierge never claims a task");
  if (session?.kind === "worker") {
    throw new RoostError("conflict", "A pool's worker is handed its tasks. Finish this one, and the next will come");
  }
  if (session && leaseMs !== undefined) {
    throw new RoostError("bad_request", "A session's claim takes no lease: it lasts as long as the session");
  }
}

export function taskHandlers({ store, tasks, claims, sessions, deliveries }: Subjects): HandlersOf<typeof taskOps> {
  const load = ({ id }: { id: number }, { actor }: Call): TaskRow => tasks.load(id, actor);
  const answer = (row: TaskRow): { task: Task } => ({ task: toTask(row) });

  return {
    "task.add"(args, call) {
      const add = call.actor.kind === "concierge" ? addOrPropose : addTask;
      return answer(add(tasks, call.actor, boardFor(tasks, call, args.board), { ...args, labels: labelsIn(args) }));
    },

    "task.list": ({ state, all, board, ...query }, call) =>
      listTasks(tasks, {
        ...query,
        boards: all ? tasks.allBoards() : [boardFor(tasks, call, board)],
        phases: state?.length
          ? PHASES.filter((phase) => state.includes(phase) || (state.includes("open") && /ready|blocked/.test(phase)))
          : UNFINISHED,
      }),

    "task.show"(args, call) {
      const row = load(args, call);
      const links = { blockers: blockersOf(store, row.id), dependents: dependentsOf(store, row.id) };
      return { task: toTask(row), ...historyOf(store, row, args.skip), ...links };
    },

    "task.claim"(args, call) {
      const row = load(args, call);
      if (row.worker === null || row.worker !== call.session?.id) requireClaimer(args, call);
      return answer(claims.claim(actorIn(args, call), row, { leaseMs: call.session ? undefined : args.leaseMs }));
    },

    "task.next"(args, call) {
      requireClaimer(args, call);
      const board = boardFor(tasks, call, args.board);
      const row = claims.next(actorIn(args, call), board, args.label, args);
      if (row) return answer(row);
      const queue = `label:${args.label ?? ""}`;
      return new Wait({ topics: [boardTopic(board)], queue, waitMs: args.waitMs, empty: { task: null } });
    },

    "task.done"(args, call) {
      const actor = actorIn(args, call);
      const row = claims.done(actor, load(args, call), args);
      if (!args.next) return answer(row);
      if (call.session?.kind === "worker") return { ...answer(row), next: null };
      requireClaimer(args, call);
      const next = claims.next(actor, row.board, args.label, args);
      return { task: toTask(row), next: next ? toTask(next) : null };
    },

    "task.fail": (args, call) => answer(claims.fail(actorIn(args, call), load(args, call), args.reason)),
    "task.release": (args, call) => answer(claims.release(actorIn(args, call), load(args, call), args.reason)),
    "task.drop": (args, call) => answer(claims.drop(call.actor, load(args, call), args.reason)),
    "task.reopen": (args, call) => answer(claims.reopen(call.actor, load(args, call))),
    "task.edit": (args, call) =>
      answer(editTask(tasks, call.actor, load(args, call), { ...args, labels: labelsIn(args) })),
    "task.note": (args, call) => answer(addNote(tasks, actorIn(args, call).name, load(args, call), args.text)),

    "task.assign"(args, call) {
      const row = load(args, call);
      requireApproved(call.actor, row);
      const to = sessions.find(args.session);
      const name = oneLine(to.name);
      deliveries.requireReachable(to);
      if (to.role || to.kind === "worker") {
        throw new RoostError("unsupported", `${name} does not claim tasks by itself`);
      }
      if (to.board !== row.boardPath) throw new RoostError("conflict", `${name} works on another repository's board`);
      if (row.state !== "open") throw new RoostError("conflict", `Task ${row.id} is ${row.state}, not open`);
      if (row.assigned === to.id) return answer(row);
      const text = `Task ${row.id} is offered to you: ${oneLine(row.title)}`;
      deliveries.send(call.actor, to, { kind: "handover", task: row.id, text });
      return answer(tasks.save(row, { assigned: to.id }, { why: "assign", who: call.actor.name, text: `to ${name}` }));
    },

    "task.wait": (args, { actor }) => waitForTasks(tasks, actor, args),

    "task.export"(args, call) {
      const board = boardFor(tasks, call, args.board);
      const { tasks: page, cursor } = listTasks(tasks, {
        boards: [board],
        phases: PHASES,
        order: "id",
        cursor: args.cursor,
      });
      const next = (store.value<number>("SELECT seq AS value FROM sqlite_sequence WHERE name = 'tasks'") ?? 0) + 1;
      return { store: storeId(store), board: tasks.boardPath(board), next, tasks: page, cursor };
    },
  };
}

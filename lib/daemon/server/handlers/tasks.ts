import { repositoryOf } from "../../../git/repository_of.ts";
import { exists } from "../../../platform/home.ts";
import { RoostError } from "../../../protocol/errors.ts";
import { parseAgentChoice } from "../../../protocol/launch.ts";
import type { taskOps } from "../../../protocol/ops/tasks.ts";
import { type Phase, PHASES, type Task } from "../../../protocol/shapes.ts";
import { addTask, editTask } from "../../board/content.ts";
import { historyOf } from "../../board/history.ts";
import { listTasks } from "../../board/lists.ts";
import { blockersOf, dependentsOf } from "../../board/prerequisites.ts";
import { type TaskRow, toTask } from "../../board/task_row.ts";
import { boardTopic, type Tasks } from "../../board/tasks.ts";
import { isAgent, linkFor } from "../../board/unapproved.ts";
import { addOrPropose } from "../../concierge/approval.ts";
import { costsOfTask } from "../../costs/sums.ts";
import { type Actor, namedHolder } from "../../feed/actor.ts";
import { ChangingFiles } from "../../gate/overlaps.ts";
import { landedOf, pullOf, workOf } from "../../gate/work_row.ts";
import { hostOfTask } from "../../pools/task_host.ts";
import { storeId } from "../../store/meta.ts";
import type { Call, HandlersOf } from "../handler.ts";
import type { Subjects } from "../subjects.ts";
import { Wait } from "../wait.ts";
import { waitForTasks } from "./task_wait.ts";

const UNFINISHED: readonly Phase[] = ["claimed", "review", "ready", "blocked"];

/** The board that a call means: the one that it names, else its session's, else the default one. */
export function boardFor(tasks: Tasks, { actor, session }: Call, named: string | undefined): number {
  if (actor.board === undefined) return tasks.boards.of(named ?? session?.board ?? "");
  if (named !== undefined && named !== actor.board && (named && repositoryOf(named)) !== actor.board) {
    throw new RoostError("unsupported", "A session can reach only the board of its own repository");
  }
  return tasks.boards.of(actor.board);
}

function labelsIn({ label, labels }: { label?: string | string[]; labels?: string[] }): string[] | undefined {
  return label === undefined ? labels : [...labels ?? [], ...[label].flat()];
}

export function actorIn({ as }: { as?: string }, { actor }: Call): Actor {
  return as === undefined ? actor : namedHolder(as);
}

export function requireClaimer({ leaseMs }: { leaseMs?: number }, { session }: Call): void {
  // The op table keeps the concierge out, but its keeper has the role of any keeper.
  if (session?.role) throw new RoostError("unsupported", "The concierge never claims a task");
  if (session?.kind === "worker") {
    throw new RoostError("conflict", "A pool's worker is handed its tasks. Finish this one, and the next will come");
  }
  if (session && leaseMs !== undefined) {
    throw new RoostError("bad_request", "A session's claim takes no lease: it lasts as long as the session");
  }
}

export function taskHandlers({ store, tasks, moves, records, mail }: Subjects): HandlersOf<typeof taskOps> {
  const load = ({ id }: { id: number }, { actor }: Call): TaskRow => tasks.load(id, actor);
  const answer = (row: TaskRow): { task: Task } => ({ task: toTask(row) });

  return {
    "task.add"(args, call) {
      const add = call.actor.kind === "concierge" ? addOrPropose : addTask;
      return answer(
        add(tasks, call.actor, boardFor(tasks, call, args.board), {
          ...args,
          ...agentIn(args),
          labels: labelsIn(args),
        }),
      );
    },

    "task.list": ({ state, all, board, ...query }, call) =>
      listTasks(tasks, {
        ...query,
        isForAgent: isAgent(call.actor),
        boards: all ? tasks.boards.all() : [boardFor(tasks, call, board)],
        phases: state?.length
          ? PHASES.filter((phase) => state.includes(phase) || (state.includes("open") && /ready|blocked/.test(phase)))
          : UNFINISHED,
      }),

    "task.show"(args, call) {
      const row = load(args, call);
      const links = {
        blockers: blockersOf(store, row.id).map((link) => linkFor(store, call.actor, link)),
        dependents: dependentsOf(store, row.id).map((link) => linkFor(store, call.actor, link)),
      };
      const found = records.find(row.id);
      const work = found && workOf(found, row.boardPath);
      const checkout = work && found.presence !== "none" && exists(work.checkout.path) ? work.checkout.path : null;
      const commit = work && (row.state === "done" && landedOf(found)?.commit || work.change?.tip) || null;
      const host = hostOfTask(store, row.id);
      const overlaps = checkout || host ? new ChangingFiles(records, row.board).overlapsOf(row.id) : [];
      const [task, { runs, spent }] = [toTask(row), costsOfTask(store, row.id)];
      const agent = task.agent ?? runs.findLast(({ kind, agent }) => kind === "work" && agent)?.agent ?? null;
      const costs = { runs, spent, costUsd: spent.costUsd, agent, pr: found && pullOf(found)?.opened?.url || null };
      return { task, ...historyOf(store, row, args.skip), ...links, ...costs, checkout, host, commit, overlaps };
    },

    "task.next"(args, call) {
      requireClaimer(args, call);
      const board = boardFor(tasks, call, args.board);
      const row = moves.claimNext(actorIn(args, call), board, args, call.session?.agent);
      if (row) return answer(row);
      const queue = `label:${args.label ?? ""}\n${call.session?.agent ?? ""}`;
      return new Wait({ topics: [boardTopic(board)], queue, waitMs: args.waitMs, empty: { task: null } });
    },

    "task.edit"(args, call) {
      const before = load(args, call);
      const row = editTask(tasks, call.actor, { ...before }, { ...args, ...agentIn(args), labels: labelsIn(args) });
      return { ...answer(row), caveat: mail.edited(call.actor, before, row) };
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
      return { store: storeId(store), board: tasks.boards.pathOf(board), next, tasks: page, cursor };
    },
  };
}

/** `roost work --agent` takes `NAME:MODEL`, so a task that is given that must not wait for an agent of such a name. */
function agentIn({ agent, model }: { agent?: string; model?: string }): { agent?: string; model?: string } {
  if (!agent?.includes(":")) return {};
  const choice = parseAgentChoice(agent);
  return { agent: choice.name, model: model ?? choice.model };
}

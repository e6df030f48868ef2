import { exists } from "../../../platform/home.ts";
import { RoostError } from "../../../protocol/errors.ts";
import { commandsOf, type Diff, type Errand } from "../../../protocol/gate.ts";
import { runKey } from "../../../protocol/hosts.ts";
import { PAGE_MAX_ITEMS } from "../../../protocol/limits.ts";
import type { gateOps, TaskDiff } from "../../../protocol/ops/gate.ts";
import { isAtGate, statusOf } from "../../board/status.ts";
import { type TaskRow, toTask } from "../../board/task_row.ts";
import { boardTopic, taskTopic } from "../../board/tasks.ts";
import type { SessionRow } from "../../fleet/session_row.ts";
import { agendaTopic } from "../../gate/clerks.ts";
import { isMentioned } from "../../gate/mentions.ts";
import { removeSpares } from "../../gate/remove_spares.ts";
import { changeOf, gateOf, landedOf, reviewOf, sentBackOf, workOf, type WorkRow } from "../../gate/work_row.ts";
import { requestOf } from "../../pools/brief.ts";
import { hostOfTask } from "../../pools/task_host.ts";
import type { Call, HandlersOf } from "../handler.ts";
import { Later } from "../later.ts";
import type { Subjects } from "../subjects.ts";
import { Wait } from "../wait.ts";

const NO_DIFF: Diff = { stat: "", patch: "", truncated: false };

export function gateHandlers(subjects: Subjects): HandlersOf<typeof gateOps> {
  const { tasks, records, verdicts, clerks, pools, home } = subjects;

  /** A task that the calling clerk may report on. */
  const ownTask = (id: number, { session }: Call): TaskRow => {
    const [board, task] = [clerks.boardOf(session!), tasks.load(id)];
    if (task.board !== board) throw new RoostError("unsupported", `Task ${id} is on another clerk's board`);
    clerks.heardFrom(board);
    return task;
  };

  const farWorkerOn = (task: number): Errand["farWorker"] => {
    const sql = "SELECT sessions.* FROM running_attempts JOIN sessions ON id = session WHERE task = ?";
    const worker = subjects.store.get<SessionRow>(sql, task);
    const envoy = worker?.host && worker.trouble === null && subjects.envoys.of(worker.host);
    return envoy ? { envoy: envoy.id, run: runKey({ session: worker.id, run: worker.run }) } : undefined;
  };

  return {
    "task.diff"({ id, since: isSince }) {
      const task = tasks.load(id);
      const row = records.find(id);
      const work = row && workOf(row, task.boardPath);
      if (!work) {
        throw new RoostError("conflict", `Task ${id} has no branch. \`roost work --worktree\` gives each task one`);
      }
      const status = statusOf(task);
      const { path, branch, base } = work.checkout;
      const worktree = row.presence === "none" ? null : path;
      const isHandedIn = status.stage === "review" || (isAtGate(status) && status.stage !== "collecting");
      const landed = status.stage === "done" ? landedOf(row) : null;
      const shows = landed ?? (isHandedIn ? "change" : worktree ? "checkout" : null);
      const host = hostOfTask(subjects.store, id);
      const about = {
        worktree: host && !exists(path) ? null : worktree,
        host,
        branch,
        base,
        fork: null,
        commit: null,
        ...findingsOf(row),
      };
      const since = isSince ? sentBackOf(row) : undefined;
      if (isSince && (!since || shows !== "change")) {
        throw new RoostError(
          "conflict",
          `Task ${id} has no change that was handed in after a send-back. Leave out --since`,
        );
      }
      if (!shows) return { task: toTask(task), ...about, ...NO_DIFF };
      return Later.after(
        clerks.sendErrand(task, { revises: status.stage === "review", shows, since, farWorker: farWorkerOn(id) }),
        ({ change, diff }) => {
          const current = tasks.load(id);
          const hasMoved = current.rev !== task.rev;
          if (change && !hasMoved) verdicts.revise(current, change);
          // A far attempt that has sent no work yet is shown by the change that it began with, which is not handed in.
          const isUnderWay = shows === "checkout" && task.state === "claimed";
          const ends = landed
            ? { fork: landed.onto, commit: landed.commit }
            : change && !isUnderWay && { fork: change.fork, commit: change.tip };
          // The task and its findings are those that the diff is of, even if it has moved on while that was read.
          const now = !hasMoved && { task: toTask(current), ...findingsOf(records.find(id)!) };
          return { task: toTask(task), ...about, ...now, ...ends, ...diff ?? NO_DIFF };
        },
      );
    },

    "task.clean"({ board: folder = "" }) {
      const board = tasks.boards.of(folder);
      const tidy = (): { count: number } => ({ count: verdicts.tidyAgain(board) });
      if (pools.gated(board).length > 0 || records.isBusy(board)) return tidy();
      return Later.after(removeSpares(home.sparesOf(tasks.boards.pathOf(board))), tidy);
    },

    "merge-wait"({ id, waitMs }) {
      const [task, row] = [tasks.load(id), records.find(id)];
      const commit = row?.outcome === "merged" && landedOf(row)?.commit || null;
      const answer = { task: toTask(task), outcome: row?.outcome ?? null, commit, kept: row?.kept ?? null };
      const isUnderWay = isAtGate(statusOf(task)) || row?.presence === "due";
      return isUnderWay ? new Wait({ topics: [taskTopic(id)], waitMs, empty: answer }) : answer;
    },

    leftovers({ board: folder = "", waitMs }) {
      const board = tasks.boards.of(folder);
      const leftovers = records.idle(board, "kept", PAGE_MAX_ITEMS).map((row) => {
        const { path, branch } = workOf(row, folder)!.checkout;
        return { task: row.id, worktree: path, branch, reason: row.kept! };
      });
      const answer = { leftovers, total: records.count(board, "kept") };
      return records.hasChores(board) ? new Wait({ topics: [boardTopic(board)], waitMs, empty: answer }) : answer;
    },

    "gate-agenda"({ seen, waitMs }, { session }) {
      const board = clerks.boardOf(session!);
      const agenda = clerks.agendaOf(board);
      return agenda.version === seen ? new Wait({ topics: [agendaTopic(board)], waitMs, empty: agenda }) : agenda;
    },

    "gate-origin": ({ id }, { session }) => ({
      origin: records.origins.findWithEnvironment(id, clerks.boardOf(session!)),
    }),

    "gate-brief"({ task }, call) {
      const [row, work] = [ownTask(task, call), records.find(task)!];
      const { budgetUsd = null, costUsd = 0 } = pools.find(work.pool) ?? {};
      const budgetLeftUsd = budgetUsd === null ? null : budgetUsd - costUsd;
      return {
        brief: requestOf(records.store, row),
        summary: row.result ?? "",
        earlier: reviewOf(work),
        budgetLeftUsd,
      };
    },

    "gate-spent"({ task, meter }, call) {
      const usage = subjects.ledger.readReview(call.session!, ownTask(task, call), meter);
      const pool = pools.find(records.find(task)!.pool);
      if (pool && usage) pools.spend(pool, usage.costUsd);
      if (usage?.costUsd) subjects.sessions.addToToday(usage.costUsd);
      return {};
    },

    "gate-mention": ({ word }, { session }) => ({
      isMentioned: isMentioned(records.store, clerks.boardOf(session!), word),
    }),

    "gate-verdict": ({ task, turn, verdict }, call) => ({
      accepted: verdicts.apply(ownTask(task, call), turn, verdict),
    }),

    "gate-pull": ({ task, head, news }, call) => ({ accepted: subjects.pulls.hear(ownTask(task, call), head, news) }),

    "gate-crowded"({ task, cause }, call) {
      verdicts.crowded(ownTask(task, call), cause);
      return {};
    },

    "gate-tidied"({ task, kept, saved }, call) {
      verdicts.tidied(ownTask(task, call), kept, saved);
      return {};
    },

    "gate-converted"({ task, change, failure }, call) {
      verdicts.converted(ownTask(task, call), change, failure);
      return {};
    },

    "gate-errand"({ id, sighting, failure }, { session }) {
      clerks.answerErrand(clerks.boardOf(session!), id, sighting, failure);
      return {};
    },
  };
}

/** What the gate has found out about a task's change. */
function findingsOf(row: WorkRow): Pick<TaskDiff, "passed" | "review" | "tip" | "sentBack"> {
  const tip = changeOf(row)?.tip ?? null;
  const hasPassed = row.passedTip !== null && row.passedTip === tip;
  return {
    passed: hasPassed ? commandsOf(gateOf(row)) : [],
    review: reviewOf(row),
    tip,
    sentBack: sentBackOf(row)?.tip ?? null,
  };
}

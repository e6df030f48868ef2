import { refOf } from "../../../git/repository.ts";
import { currentEnvironment } from "../../../platform/environment.ts";
import { RoostError } from "../../../protocol/errors.ts";
import { PAGE_MAX_ITEMS } from "../../../protocol/limits.ts";
import type { workspaceOps } from "../../../protocol/ops/workspaces.ts";
import { toTask } from "../../board/task_row.ts";
import { boardTopic, taskTopic } from "../../board/tasks.ts";
import { readDiff } from "../../gate/read_diff.ts";
import { gateOf, isInQueue, originOf, type WorkspaceRow } from "../../gate/schema.ts";
import type { HandlersOf } from "../handler.ts";
import type { Subjects } from "../subjects.ts";
import { Wait } from "../wait.ts";

export function workspaceHandlers({ store, tasks, workspaces, verdicts }: Subjects): HandlersOf<typeof workspaceOps> {
  return {
    "task.diff"({ id }) {
      const task = toTask(tasks.load(id));
      const row = workspaces.find(id);
      const worktree = row && gateOf(row).worktree;
      if (!worktree) {
        throw new RoostError("conflict", `Task ${id} has no branch. \`roost work --worktree\` gives each task one`);
      }
      const { path, branch, base, repository } = worktree;
      const isRemoved = row.stage === "removed";
      const about = { task, worktree: isRemoved ? null : path, branch, base };
      // Asked even of a task whose environment is forgotten, so the daemon's own has to do then.
      const place = { cwd: repository, env: row.origin ? originOf(row).env : currentEnvironment() };
      const isMerged = task.state === "done" && row.candidate !== null;
      if (isRemoved && !isMerged) return { ...about, stat: "", patch: "", truncated: false };
      const [from, to] = isMerged ? [row.onto!, row.candidate!] : [refOf(base), refOf(branch)];
      return readDiff(place, from, to).then((diff) => ({ ...about, ...diff }));
    },

    "task.merge": ({ id }, { actor }) => ({ task: toTask(verdicts.merge(actor, tasks.load(id))) }),
    "task.back": ({ id, note }, { actor }) => ({ task: toTask(verdicts.back(actor, tasks.load(id), note)) }),

    "task.clean": ({ board = "" }) => ({ count: workspaces.tidyAgain(tasks.boardOf(board)) }),

    "merge-wait"({ id, waitMs }) {
      const row = workspaces.find(id);
      const answer = {
        task: toTask(tasks.load(id)),
        outcome: row?.outcome ?? null,
        commit: row?.outcome === "merged" ? row.candidate : null,
        kept: row?.kept ?? null,
      };
      const isUnderWay = row && (isInQueue(row) || row.stage === "tidy");
      return isUnderWay ? new Wait({ topics: [taskTopic(id)], waitMs, empty: answer }) : answer;
    },

    leftovers({ board: folder = "", waitMs }) {
      const board = tasks.boardOf(folder);
      const kept = "FROM workspaces WHERE board = ? AND stage = 'kept'";
      const rows = store.all<WorkspaceRow>(`SELECT id, gate, kept ${kept} LIMIT ?`, board, PAGE_MAX_ITEMS);
      const leftovers = rows.map((row) => {
        const { path, branch } = gateOf(row).worktree!;
        return { task: row.id, worktree: path, branch, reason: row.kept! };
      });
      const answer = { leftovers, total: store.value<number>(`SELECT count(*) AS value ${kept}`, board)! };
      return workspaces.nextToTidy(board) ? new Wait({ topics: [boardTopic(board)], waitMs, empty: answer }) : answer;
    },
  };
}

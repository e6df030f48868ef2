import { RoostError } from "../../../protocol/errors.ts";
import type { screenOps, TimelineRun } from "../../../protocol/ops/screens.ts";
import { oneLine } from "../../../protocol/text.ts";
import { countsOf } from "../../board/lists.ts";
import { statusOf } from "../../board/status.ts";
import type { CostRow } from "../../costs/cost_row.ts";
import { logChange, readLogPiece } from "../../fleet/log_piece.ts";
import type { HandlersOf } from "../handler.ts";
import type { Subjects } from "../subjects.ts";

const QUEUE_SHOWN = 100;

export function screenHandlers({ store, home, tasks, sessions, records }: Subjects): HandlersOf<typeof screenOps> {
  const runOf = (row: CostRow): TimelineRun => ({
    kind: row.kind as TimelineRun["kind"],
    who: row.kind === "review" ? "reviewer" : sessions.byId(row.session)?.name ?? row.session,
    task: row.task!,
    title: oneLine(tasks.loadBrief(row.task!).title),
    attempt: row.attempt!,
    agent: row.agent,
    costUsd: row.isPriced ? row.costUsd : null,
    isMerged: row.merged > 0,
    startedAt: row.startedAt,
    endedAt: row.endedAt,
  });

  return {
    boards: () => ({
      boards: tasks.boards.all().map((id) => ({ board: tasks.boards.pathOf(id), counts: countsOf(store, [id]) }))
        .filter(({ counts }) => Object.values(counts).some(Boolean)),
    }),

    log({ session, task, attempt, bytes, cursor, waitMs }) {
      if ((session === undefined) === (task === undefined)) {
        throw new RoostError("bad_request", "Give either `session` or `task`");
      }
      const path = task === undefined
        ? home.sessionLog(sessions.find(session!).id)
        : home.attemptLog(task, attempt ?? tasks.loadBrief(task).attempts);
      // The file is read outside the change, so that no commit waits for it.
      const ready = cursor && waitMs ? logChange(path, cursor, waitMs) : Promise.resolve();
      return ready.then(() => readLogPiece(path, bytes, cursor));
    },

    "merge-queue"({ board: folder = "" }) {
      const board = tasks.boards.of(folder);
      const queued = records.atGate(board, QUEUE_SHOWN).map((id) => tasks.load(id));
      return {
        tasks: queued.map((row) => ({ id: row.id, title: oneLine(row.title), stage: statusOf(row).stage })),
        total: records.countAtGate(board),
      };
    },

    timeline({ limit }) {
      const sql = "SELECT * FROM costs NOT INDEXED WHERE task IS NOT NULL ORDER BY id DESC LIMIT ?";
      return { runs: store.all<CostRow>(sql, limit).map(runOf) };
    },
  };
}

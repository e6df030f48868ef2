import { collectGarbage } from "../../../platform/runtime.ts";
import { RoostError } from "../../../protocol/errors.ts";
import type { planOps } from "../../../protocol/ops/plans.ts";
import { PLAN_BYTES_MAX, PLAN_ITEMS_MAX, type PlanItem } from "../../../protocol/plan.ts";
import type { ImportParts } from "../../board/import/decide.ts";
import { importPlan } from "../../board/import/import_plan.ts";
import { unfinishedIssues } from "../../board/import/issues.ts";
import { pullOf } from "../../gate/work_row.ts";
import { LongChange } from "../../store/long_change.ts";
import type { Connection } from "../connection.ts";
import type { HandlersOf } from "../handler.ts";
import type { Subjects } from "../subjects.ts";
import { boardFor } from "./tasks.ts";

/** An import of this many items leaves enough garbage to be worth a pause, which an idle daemon would put off. */
const LARGE_PLAN_ITEMS = 10_000;
/** Late enough that the answer has left. */
const COLLECT_AFTER_MS = 100;

export function importPartsOf(
  { tasks, moves, attempts, records, mail }: Pick<Subjects, "tasks" | "moves" | "attempts" | "records" | "mail">,
): ImportParts {
  return {
    tasks,
    moves,
    isAttemptRunning: (task) => attempts.isRunning(task),
    // That a change of the task's has landed proves nothing: the task may have been reopened and worked on since.
    hasUnmergedWork: (task) => (records.find(task)?.presence ?? "none") !== "none",
    pullUrlOf(task) {
      const row = records.find(task);
      return row && pullOf(row)?.opened?.url;
    },
    caveatOfEdit: (row) => mail.caveatOfEdit(row),
    edited: (...args) => mail.edited(...args),
  };
}

export function planHandlers(subjects: Subjects): HandlersOf<typeof planOps> {
  const [{ tasks }, parts] = [subjects, importPartsOf(subjects)];
  /** In memory and by connection, so that an import which is cut short leaves nothing behind. */
  const uploads = new WeakMap<Connection, { items: PlanItem[]; chars: number }>();

  return {
    "task.stage"({ offset, items }, { connection }) {
      if (offset === 0) uploads.set(connection, { items: [], chars: 0 });
      const upload = uploads.get(connection);
      if (upload?.items.length !== offset) return { staged: upload?.items.length ?? 0 };
      for (const item of items) {
        upload.items.push(item);
        upload.chars += item.title.length + (item.detail?.length ?? 0) + (item.result?.length ?? 0) +
          (item.reason?.length ?? 0) + (item.context?.length ?? 0) + (item.after?.length ?? 0);
      }
      if (upload.items.length <= PLAN_ITEMS_MAX && upload.chars <= 2 * PLAN_BYTES_MAX) {
        return { staged: upload.items.length };
      }
      uploads.delete(connection);
      throw new RoostError("limit", "The plan is too large for one import. Split it into several files");
    },

    "task.issues": ({ repository, board }, call) => ({
      numbers: unfinishedIssues(tasks.store, boardFor(tasks, call, board), repository),
    }),

    "task.import"({ staged = 0, items, dryRun = false, board, ...plan }, call) {
      const ahead = staged > 0 ? uploads.get(call.connection)?.items ?? [] : [];
      uploads.delete(call.connection);
      if (ahead.length !== staged) return { report: null };
      const whole = { ...plan, items: ahead.concat(items) };
      const work = importPlan(parts, call.actor, boardFor(tasks, call, board), whole, dryRun);
      return new LongChange(work, dryRun).followedBy((report) => {
        if (whole.items.length >= LARGE_PLAN_ITEMS) tasks.store.onOutcome(collectSoon);
        return { report };
      });
    },
  };
}

function collectSoon(): void {
  setTimeout(collectGarbage, COLLECT_AFTER_MS);
}

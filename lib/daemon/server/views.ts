/** Shapes that draw on more than one subject. */
import { TITLE_MAX } from "../../protocol/limits.ts";
import type { PoolReport, PoolStatus } from "../../protocol/ops/pools.ts";
import type { Session } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import { claimedAt } from "../board/history.ts";
import { lastOutputAt } from "../fleet/last_output.ts";
import { type SessionRow, toSession } from "../fleet/session_row.ts";
import { ChangingFiles } from "../gate/overlaps.ts";
import { unservedTasks } from "../pools/agent_tasks.ts";
import type { PoolRow } from "../pools/schema.ts";
import { stallsOf } from "./stalls/stalls.ts";
import type { Subjects } from "./subjects.ts";

/** For each worker of a pool. `task show` has them all. */
const OVERLAPS_SHOWN = 5;
const UNKNOWN = { task: null, taskSince: null, outputAt: null, queued: 0 };

export function sessionView({ store, home, questions, moves, deliveries }: Subjects, row: SessionRow): Session {
  const isLive = row.endedAt === null;
  const task = isLive ? moves.heldBy(row.id)[0] ?? null : null;
  return toSession(row, {
    question: isLive ? questions.oldestOpen(row.id)?.text ?? null : null,
    task,
    taskSince: task && claimedAt(store, task),
    outputAt: isLive ? lastOutputAt(home, row.id) : null,
    queued: deliveries.queuedCount(row.id),
  });
}

export function poolView(subjects: Subjects, row: PoolRow): PoolStatus {
  const { pools, attempts, tasks } = subjects;
  const changing = new ChangingFiles(subjects.records, row.board);
  const workers = pools.workersOf(row).map((worker) => {
    const question = subjects.questions.oldestOpen(worker.id)?.text ?? null;
    const { id, name, state, host } = toSession(worker, { ...UNKNOWN, question });
    const running = attempts.of(id);
    const job = running &&
      {
        task: running.task,
        attempt: running.attempt,
        since: running.since,
        agent: running.agent,
        model: running.model,
        isChecking: running.isChecking === 1,
        overlaps: changing.overlapsOf(running.task, OVERLAPS_SHOWN),
        title: oneLine(tasks.loadBrief(running.task).title),
      };
    return { id, name, state, host, question: question && question.slice(0, TITLE_MAX), job: job ?? null };
  });
  const merging = subjects.records.countAtGate(row.board);
  const onlyReviewsRemain = row.onlyReviewsRemain === 1;
  const ofAgents = {
    limits: pools.limits.of(row),
    unserved: unservedTasks(tasks.store, row.board, row.label, [row, ...pools.running()]),
  };
  return { pool: pools.toPool(row), counts: pools.countsOf(row), onlyReviewsRemain, merging, ...ofAgents, workers };
}

export function poolReport(subjects: Subjects, row: PoolRow): PoolReport {
  return { ...poolView(subjects, row), stalls: stallsOf(subjects, row.board, row) };
}

/** Shapes that draw on more than one subject. */
import { TITLE_MAX } from "../../protocol/limits.ts";
import type { PoolStatus } from "../../protocol/ops/pools.ts";
import type { Session } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import { type SessionRow, toSession } from "../fleet/session_row.ts";
import { overlapsOn } from "../gate/overlaps.ts";
import { unservedTasks } from "../pools/agent_tasks.ts";
import type { PoolRow } from "../pools/schema.ts";
import type { Subjects } from "./subjects.ts";

export function sessionView({ questions, moves, deliveries }: Subjects, row: SessionRow): Session {
  const isLive = row.endedAt === null;
  return toSession(row, {
    question: isLive ? questions.oldestOpen(row.id)?.text ?? null : null,
    task: isLive ? moves.heldBy(row.id)[0] ?? null : null,
    queued: deliveries.queuedCount(row.id),
  });
}

export function poolView(subjects: Subjects, row: PoolRow): PoolStatus {
  const { pools, attempts, tasks } = subjects;
  const overlaps = overlapsOn(subjects.records, row.board);
  const workers = pools.workersOf(row).map((worker) => {
    const { id, name, state, question } = sessionView(subjects, worker);
    const running = attempts.of(id);
    const job = running &&
      {
        task: running.task,
        attempt: running.attempt,
        since: running.since,
        agent: running.agent,
        model: running.model,
        isChecking: running.isChecking === 1,
        overlaps: overlaps.get(running.task) ?? [],
        title: oneLine(tasks.loadBrief(running.task).title),
      };
    return { id, name, state, question: question && question.slice(0, TITLE_MAX), job: job ?? null };
  });
  const merging = subjects.records.countAtGate(row.board);
  const onlyReviewsRemain = row.onlyReviewsRemain === 1;
  const ofAgents = {
    limits: pools.limits.of(row),
    unserved: unservedTasks(tasks.store, row.board, row.label, [row, ...pools.running()]),
  };
  return { pool: pools.toPool(row), counts: pools.countsOf(row), onlyReviewsRemain, merging, ...ofAgents, workers };
}

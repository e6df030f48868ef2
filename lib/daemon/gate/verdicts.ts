import { RoostError } from "../../protocol/errors.ts";
import type { Work } from "../../protocol/launch.ts";
import { PAGE_MAX_ITEMS } from "../../protocol/limits.ts";
import { excerpt } from "../../protocol/text.ts";
import type { Claims } from "../board/claims.ts";
import { addNote } from "../board/content.ts";
import type { TaskRow } from "../board/task_row.ts";
import { type Actor, ROOST } from "../feed/actor.ts";
import type { Notices } from "../fleet/notices.ts";
import type { Pools } from "../pools/pools.ts";
import { gateOf, isInQueue, type WorkspaceRow } from "./schema.ts";
import { QUEUE, type Workspaces } from "./workspaces.ts";

/** How a task's turn in the queue ended. */
export type Verdict =
  /** A submitted task has passed the gate. */
  | { kind: "passed"; work: Work | undefined }
  | { kind: "merged"; text: string; settledTip: string | null }
  /** It needs more work. `onto` is the base's commit that it was combined with, if it got that far. */
  | { kind: "conflict" | "rejected"; text: string; onto?: string }
  /** Nothing is wrong with the work, but only the user can clear its way. */
  | { kind: "held"; text: string };

/** What the user and the merge queue decide about finished work, as rules on the store. */
export class Verdicts {
  constructor(
    private readonly workspaces: Workspaces,
    private readonly claims: Claims,
    private readonly pools: Pools,
    private readonly notices: Notices,
  ) {}

  merge(actor: Actor, task: TaskRow): TaskRow {
    const row = this.workspaces.find(task.id);
    if (row && row.stage !== "submitted" && isInQueue(row)) return task;
    requireReview(task, "merged");
    // A task can be imported in review, and then has no branch.
    if (!row) throw new RoostError("conflict", `Task ${task.id} has no branch here. Send it back, or drop it`);
    this.workspaces.enqueue(actor, row, task, "queued");
    return task;
  }

  back(actor: Actor, task: TaskRow, note: string): TaskRow {
    requireReview(task, "sent back");
    addNote(this.workspaces.tasks, actor.name, task, note);
    const row = this.workspaces.find(task.id);
    if (row) this.workspaces.markBehind(row);
    const reason = `It was sent back from review, with the note: ${excerpt(note, 200)}`;
    return this.claims.giveBack(task, { why: "back", who: actor.name }, { reason, result: null, failures: 0 });
  }

  apply(row: WorkspaceRow, verdict: Verdict): void {
    const { workspaces, claims } = this;
    const task = workspaces.tasks.load(row.id);
    if (verdict.kind === "passed") workspaces.accept(QUEUE, task, "", verdict.work);
    else {
      workspaces.update(row, { outcome: verdict.kind });
      if (verdict.kind === "merged") {
        workspaces.update(row, { settledTip: verdict.settledTip });
        workspaces.markBehind(row);
        claims.finish(QUEUE, task, task.result, verdict.text);
      } else if (verdict.kind === "held") workspaces.toReview(QUEUE, row, task, { reason: verdict.text });
      else this.#sendBack(row, task, verdict);
    }
    this.pools.count(row.pool, task);
  }

  /** @param kept Why the worktree was not removed, if it was not. */
  tidied(row: WorkspaceRow, kept: string | undefined): void {
    const { tasks } = this.workspaces;
    const earlier = row.kept;
    this.workspaces.update(row, kept ? { stage: "kept", kept } : { stage: "removed", kept: null, origin: null });
    if (kept !== earlier && earlier !== null) this.#dismissNotices(row.id);
    if (kept === undefined || kept === earlier) return;
    const task = tasks.load(row.id);
    tasks.save(task, {}, { why: "keep", who: ROOST.name, text: `The worktree is kept: ${kept}` });
    // That a dropped task has unmerged work is no surprise.
    if (task.state !== "done") return;
    const text = `Task ${row.id}'s worktree ${gateOf(row).worktree!.path} is kept: ${kept}\n` +
      "`roost task clean` removes it once that is settled";
    this.notices.add(ROOST, { text, task: row.id });
  }

  #dismissNotices(task: number): void {
    for (const id of this.notices.ids(0, PAGE_MAX_ITEMS)) {
      const notice = this.notices.item(id);
      if (notice.task === task && notice.subject === ROOST.name) this.notices.dismiss(ROOST, id);
    }
  }

  #sendBack(row: WorkspaceRow, task: TaskRow, { text, onto }: { text: string; onto?: string }): void {
    // Being overtaken is not the worker's fault. It cannot go on for ever: each time, something else has landed.
    const wasOvertaken = onto !== undefined && onto !== row.returnedAt;
    if (onto) {
      this.workspaces.update(row, { returns: row.returns + 1, returnedAt: onto });
      this.workspaces.markBehind(row);
    }
    const failures = task.failures + Number(!wasOvertaken);
    if (!wasOvertaken && failures >= row.attemptsMax) this.claims.fail(QUEUE, task, text);
    else this.claims.giveBack(task, { why: "retry", who: QUEUE.name, text }, { failures, result: null });
  }
}

function requireReview({ id, state }: TaskRow, what: string): void {
  if (state === "review") return;
  throw new RoostError("conflict", `Task ${id} is ${state}, and only a task in review can be ${what}`);
}

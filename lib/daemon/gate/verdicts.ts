import type { Change, MergeOutcome, RedBase, Resubmission, Verdict } from "../../protocol/gate.ts";
import { excerpt } from "../../protocol/text.ts";
import type { Moves } from "../board/moves.ts";
import { blockersOf } from "../board/prerequisites.ts";
import { GATE, isAtGate, type Status, statusOf } from "../board/status.ts";
import type { Move } from "../board/task_events.ts";
import type { TaskRow } from "../board/task_row.ts";
import { type Actor, ROOST, USER } from "../feed/actor.ts";
import type { Notices } from "../fleet/notices.ts";
import type { Pools } from "../pools/pools.ts";
import type { Streaks } from "../pools/streaks.ts";
import type { TaskMail } from "../pools/task_mail.ts";
import { handedInColumns } from "./entrance.ts";
import type { Pulls } from "./pulls.ts";
import type { WorkRecords } from "./work_records.ts";
import { changeNameOf, changeOf, gateFactsOf, pullOf, workOf, type WorkRow } from "./work_row.ts";

const OUTCOMES: Partial<Record<Verdict["kind"], MergeOutcome>> = {
  landed: "merged",
  published: "published",
  conflict: "conflict",
  clash: "rejected",
  rejected: "rejected",
  obstructed: "held",
  unready: "held",
};

/** An obstruction is among them because it may be the lack of the very prerequisite that is being redone. */
const OUTRANKED_BY_PREREQUISITES: Verdict["kind"][] = ["land", "landed", "obstructed"];

export interface VerdictParts {
  records: WorkRecords;
  moves: Moves;
  pools: Pools;
  streaks: Streaks;
  notices: Notices;
  pulls: Pulls;
  mail: TaskMail;
}

/** Records what a clerk reports, and keeps the facts about a task's work in step with its moves. */
export class Verdicts {
  constructor(private readonly parts: VerdictParts) {}

  /** Returns false if the task is no longer on the passage that the verdict is about, or leaves it since it may not land. */
  apply(task: TaskRow, turn: number, verdict: Verdict): boolean {
    const { records, moves, pools, streaks } = this.parts;
    const status = statusOf(task);
    if (!isAtGate(status) || status.turn !== turn) return false;
    const row = records.find(task.id)!;
    const result = task.result ?? "";
    if (status.stage === "queued" && OUTRANKED_BY_PREREQUISITES.includes(verdict.kind) && task.unmet > 0) {
      this.#awaitPrerequisites(task, row, result);
      return false;
    }
    const isOvertaken = "onto" in verdict && verdict.onto !== row.returnedAt;
    const by = status.stage === "queued" || status.stage === "landing" ? GATE : ROOST;
    if (!moves.apply(task, { type: "verdict", by, verdict, gate: gateFactsOf(row), isOvertaken })) return false;
    records.update(records.find(task.id)!, { outcome: OUTCOMES[verdict.kind] ?? null, ...factsFrom(verdict, row) });
    this.parts.pulls.judged(task, verdict);

    if (verdict.kind === "unready") this.#holdBack(task, result, verdict.text);
    if ("redBase" in verdict && verdict.redBase) this.#tellOfRedBase(task, row, verdict.redBase);
    pools.count(row.pool, task);
    // The pool may have ended, since its tasks stay at the gate. What another holder hands in says nothing of the pool.
    const pool = row.worker !== null && pools.find(row.pool);
    if (!pool) return true;
    // Many first tries may fail one test suite alike and then be put right, which is what the gate is for.
    if (verdict.kind === "rejected" && task.state === "failed") streaks.failed(pool, task, verdict.text, task.failures);
    if (["passed", "published", "landed"].includes(verdict.kind)) streaks.succeeded(pool);
    return true;
  }

  /** Takes a task from the queue whose prerequisite was added or reopened after its attempt began. */
  #awaitPrerequisites(task: TaskRow, row: WorkRow, result: string): void {
    const { records, moves, pools, pulls } = this.parts;
    const names = blockersOf(records.store, task.id).map(({ id }) => `task ${id}`).join(", ");
    const text = `It now waits on ${names}, and cannot land until that is done. Its work is kept`;
    // An open pull request stays in review, where its news is heard.
    const verdict: Verdict = { kind: pullOf(row)?.opened ? "obstructed" : "unready", text };
    moves.apply(task, { type: "verdict", by: GATE, verdict, gate: gateFactsOf(row), isOvertaken: false });
    records.update(records.find(task.id)!, { outcome: "held" });
    pulls.judged(task, verdict);
    this.#keepForResubmission(task, result);
    pools.count(row.pool, task);
  }

  #keepForResubmission(task: TaskRow, result: string): void {
    const { records, mail } = this.parts;
    const row = records.find(task.id)!;
    const change = changeOf(row);
    // A resubmission runs no worker, so nobody would read what has come since the work was done.
    if (task.state === "open" && change && !mail.hasUnread(task.id)) {
      const resubmission: Resubmission = { result, message: change.message, noChange: change.fork === change.tip };
      records.update(row, { resubmission: JSON.stringify({ ...resubmission, rev: task.rev }) });
    }
  }

  /** Keeps the task's work for the day that the gate's commands can run, and starts no more until then. */
  #holdBack(task: TaskRow, result: string, cause: string): void {
    const { records, pools, notices } = this.parts;
    this.#keepForResubmission(task, result);
    const pool = pools.find(records.find(task.id)!.pool);
    if (pool?.state === "running") pools.pauseForUser(pool, cause);
    else if (task.state === "open" && pool?.state !== "halted") notices.add(ROOST, { text: cause, pool: pool?.id });
  }

  #tellOfRedBase(task: TaskRow, row: WorkRow, { commit, error }: RedBase): void {
    const { records, pools, notices } = this.parts;
    const pool = pools.find(row.pool);
    if (!pool || pool.redBase === commit) return;
    records.store.update("pools", pool, { redBase: commit });
    const base = workOf(row, task.boardPath)?.checkout.base;
    notices.add(ROOST, {
      pool: pool.id,
      text: `The base ${base} fails the check by itself, at ${commit.slice(0, 10)}: ${error}\n` +
        "The workers are told. Only a task that makes it pass can land",
    });
  }

  /** Has the checks of the task's pool run one at a time from now on. */
  crowded(task: TaskRow, cause: string): void {
    const { records, pools, notices } = this.parts;
    const pool = pools.find(records.find(task.id)?.pool ?? 0);
    if (!pool || pool.takesTurns) return;
    records.store.update("pools", pool, { takesTurns: 1 });
    notices.add(ROOST, {
      pool: pool.id,
      text: `Pool ${pool.id}'s checks now take turns, because ${cause}.\n` +
        "To let them run side by side, have the tests listen on $ROOST_PORT or on port 0, and start the pool again",
    });
  }

  /** Follows a move of the life cycle. */
  moved(task: TaskRow, before: Status, move: Move, by: Actor): void {
    const { records, pulls } = this.parts;
    const { status, effects, why } = move;
    pulls.moved(task, before, move, by);
    if (isAtGate(before) || isAtGate(status)) records.announce(task.board);
    const returned = (why === "back" || why === "reopen") && records.find(task.id);
    if (returned) records.update(returned, { rejections: 0, sentBack: why === "back" ? returned.change : null });
    if (before.stage === "taken" && status.stage !== "taken") this.parts.notices.dismissAbout(task.id);
    if (isAtGate(before) && status.stage === "taken" && why === "retry") {
      const text = `Task ${task.id} did not pass its gate, and is yours again: ${excerpt(task.reason!, 300)}`;
      this.parts.notices.add(ROOST, { text, task: task.id });
    }
    // What is merged from review and then fails goes to the workers, whoever wrote it.
    const merged = before.stage === "review" && status.stage === "queued" && records.find(task.id);
    if (merged) records.update(merged, { isUsers: 0, ...by.kind === "user" && { accepted: changeNameOf(merged) } });
    // The notice of a checkout that was kept is out of date once the task is to be worked on again.
    if (returned && returned.kept !== null) this.parts.notices.dismissAbout(task.id);
    const row = (effects?.includes("retireCheckout") || status.stage === "queued") && records.find(task.id);
    if (!row) return;
    if (status.stage === "queued") records.update(row, { outcome: null });
    else if (row.presence === "none") records.update(row, { origin: null });
    else if (row.presence !== "linked") records.update(row, { presence: "due" });
  }

  /** Records commits that the user made by hand while the task was in review. */
  revise(task: TaskRow, change: Change): void {
    const { records } = this.parts;
    const row = records.find(task.id)!;
    if (task.state !== "review" || change.tip === changeOf(row)?.tip) return;
    const wasPublished = pullOf(row)?.standing === "open" && pullOf(row)!.opened?.tip === changeOf(row)?.tip;
    records.update(row, handedInColumns({ change }));
    const reason =
      `Its pull request lacks your commits, and its feedback waits. \`roost task merge ${task.id}\` pushes them`;
    records.tasks.save(task, wasPublished ? { reason } : {}, {
      why: "revise",
      who: USER.name,
      text: `Its tip is now ${change.tip.slice(0, 10)}`,
    });
  }

  /** @param kept Why the checkout was not removed, if it was not. */
  tidied(task: TaskRow, kept: string | null, saved: string | undefined): void {
    const { records, notices } = this.parts;
    const row = records.find(task.id);
    if (row?.presence !== "due") return;
    const earlier = row.kept;
    const isOver = task.state === "done" || task.state === "dropped";
    records.update(
      row,
      kept ? { presence: "kept", kept } : { presence: "none", kept, origin: isOver ? null : row.origin },
    );
    if (saved) records.tasks.save(task, {}, { why: "keep", who: ROOST.name, text: saved });
    if (kept !== earlier && earlier !== null) notices.dismissAbout(task.id);
    if (kept === null || kept === earlier) return;
    records.tasks.save(task, {}, { why: "keep", who: ROOST.name, text: `The checkout is kept: ${kept}` });
    // That a dropped task has unmerged work is no surprise.
    if (task.state !== "done") return;
    const text = `Task ${task.id}'s checkout ${workOf(row, task.boardPath)!.checkout.path} is kept: ${kept}\n` +
      "`roost task clean` removes it once that is settled";
    notices.add(ROOST, { text, task: task.id });
  }

  /** A worktree that could not be converted stays where it is, and the task goes on from its branch. */
  converted(task: TaskRow, change: Change | null, failure: string | undefined): void {
    const { records, notices } = this.parts;
    const row = records.find(task.id);
    if (row?.presence !== "linked") return;
    const isOver = task.state === "done" || task.state === "dropped";
    const recorded = row.hasLanded ? {} : { change: change && JSON.stringify(change) };
    records.update(row, { ...recorded, presence: isOver ? "due" : "live" });
    records.origins.forgetIdleEnvironments();
    if (!failure) return;
    const { path } = workOf(row, task.boardPath)!.checkout;
    notices.add(ROOST, {
      task: task.id,
      text: `Task ${task.id}'s worktree ${path} could not be converted: ${failure}`,
    });
  }

  /** Has every checkout that was kept for a finished task looked at again, and tells how many there are. */
  tidyAgain(board: number): number {
    const { records } = this.parts;
    const rows = records.idle(board, "kept", -1).filter(({ id }) =>
      /done|dropped/.test(records.tasks.loadBrief(id).state)
    );
    for (const row of rows) records.update(row, { presence: "due" });
    return rows.length;
  }
}

function factsFrom(verdict: Verdict, row: WorkRow): Partial<WorkRow> {
  switch (verdict.kind) {
    case "collected":
      return handedInColumns(verdict);
    case "passed": {
      const { pass, review } = verdict;
      const rejection = review?.outcome === "rejected" && { rejections: row.rejections + 1 };
      const passedTip = pass === null ? null : changeOf(row)!.tip;
      return { pass, passedTip, ...review && { review: JSON.stringify(review) }, ...rejection };
    }
    case "land":
      return { pass: verdict.pass, passedTip: changeOf(row)!.tip };
    case "conflict":
    case "clash":
      return { returns: row.returns + 1, returnedAt: verdict.onto };
    case "published":
      return { returns: 0, isUsers: 0 };
    case "landed":
      return { hasLanded: 1, landed: verdict.candidate && JSON.stringify(verdict.candidate), returns: 0 };
    default:
      return {};
  }
}

/** Keeps the facts about each task's pull request, and moves the task when they change. */
import type { Gate, PullLanding, Verdict } from "../../protocol/gate.ts";
import { type FollowedPull, leftPullText, type Pull, PULL_ROUNDS_MAX, type PullNews } from "../../protocol/pull.ts";
import { addNote } from "../board/content.ts";
import type { Moves } from "../board/moves.ts";
import { GATE, isAtGate, type Status, statusOf } from "../board/status.ts";
import type { EventOf, Move } from "../board/task_events.ts";
import type { TaskRow } from "../board/task_row.ts";
import { type Actor, ROOST } from "../feed/actor.ts";
import type { Notices } from "../fleet/notices.ts";
import type { Pools } from "../pools/pools.ts";
import { handedInColumns } from "./entrance.ts";
import { columnsFor, movedTo } from "./landing.ts";
import type { WorkRecords } from "./work_records.ts";
import { changeOf, dossierOf, gateOf, newPull, pullOf, type WorkRow } from "./work_row.ts";

export function followedPullOf(row: WorkRow, task: TaskRow): FollowedPull {
  const [pull, { landing }] = [pullOf(row) as FollowedPull["pull"], gateOf(row)];
  const isInReview = task.state === "review";
  const isWaiting = isInReview && pull.opened.tip === changeOf(row)?.tip;
  const merges = pull.isAccepted || (landing?.kind === "pull" && landing.merges);
  return { ...dossierOf(row, task), pull, isWaiting, isInReview, merges };
}

export class Pulls {
  constructor(private readonly parts: { records: WorkRecords; moves: Moves; notices: Notices; pools: Pools }) {}

  /** Returns false, and changes nothing, if the task has moved on since the clerk looked. The clerk then looks again. */
  hear(task: TaskRow, head: string, news: PullNews): boolean {
    const { records, moves, notices } = this.parts;
    const row = records.find(task.id);
    if (row?.presence !== "live" || pullOf(row)?.opened?.head !== head || isAtGate(statusOf(task))) return false;
    const { pull, pull: { opened }, isWaiting } = followedPullOf(row, task);
    // A diff that was read while the clerk took a push in has recorded those commits already, as if they were the user's.
    const isOvertaken = news.kind === "pushed" && task.state === "review" &&
      news.taken?.change.tip === changeOf(row)?.tip;
    if (!isWaiting && !isOvertaken && !["merged", "closed", "reopened", "moved"].includes(news.kind)) return false;
    const move = (to: EventOf<"pull">["to"], text: string): void => {
      moves.apply(task, { type: "pull", by: GATE, to, text });
      this.parts.pools.count(row.pool, task);
    };
    const leaveToUser = (standing: Pull["standing"], text: string): void => {
      this.#save(row, { standing, obstacle: undefined });
      if (isWaiting) move("review", text);
      else notices.add(ROOST, { text: `Task ${task.id}: ${text}`, task: task.id });
    };
    switch (news.kind) {
      case "merged": {
        // Work that was handed in after the merged commit has not landed, and so is kept.
        const hasLanded = Number(opened.tip === changeOf(row)?.tip && !news.isPartial);
        records.update(row, { hasLanded, landed: JSON.stringify({ onto: news.onto, commit: news.commit }) });
        this.#save(row, { standing: "merged" });
        move("done", `${opened.url} is merged as ${news.commit.slice(0, 10)}`);
        break;
      }
      case "closed":
        leaveToUser("closed", `${news.text}. \`roost task merge\` or \`back\` opens another, and \`drop\` gives it up`);
        break;
      case "stuck":
        leaveToUser("stuck", `${news.text}, so you decide: \`roost task back\`, or \`merge\``);
        break;
      case "hindered":
        if (pull.standing !== "open") return false;
        this.#save(row, { obstacle: news.obstacle });
        move("review", `${opened.url} ${news.obstacle ?? "is open"}`);
        break;
      case "moved": {
        const earlier = gateOf(row).landing as PullLanding;
        const landing = movedTo(earlier, news.branch);
        const gate: Gate = { ...gateOf(row), landing };
        records.update(row, { gate: JSON.stringify(gate), ...columnsFor(landing, row) });
        const text = `${earlier.base} no longer exists, so the work goes to ${landing.base}`;
        records.tasks.save(task, {}, { why: "worktree", who: ROOST.name, text });
        records.announce(row.board);
        break;
      }
      case "reopened":
        this.#save(row, { standing: "open" });
        notices.dismissAbout(task.id);
        if (isWaiting) move("review", `${opened.url} is open again`);
        break;
      case "feedback": {
        addNote(records.tasks, "GitHub", task, news.note);
        this.#save(row, { heard: [...pull.heard, ...news.ids], rounds: pull.rounds + 1, isAccepted: false });
        if (pull.rounds < PULL_ROUNDS_MAX && pull.standing === "open") {
          records.update(row, { sentBack: row.change });
          move("open", `Its pull request has ${news.summary}. The note from GitHub has the details`);
        } else {leaveToUser(
            "stuck",
            `${opened.url} has ${news.summary}, and you decide: \`roost task back\`, or \`merge\``,
          );}
        break;
      }
      case "pushed": {
        const { taken } = news;
        if (taken) records.update(row, handedInColumns(taken));
        this.#save(row, {
          isAccepted: false,
          ...taken && { opened: { ...opened, tip: taken.change.tip, basis: taken.basis } },
        });
        move("queue", "Somebody has pushed to its pull request");
        break;
      }
      case "behind":
        this.#save(row, { opened: { ...opened, tip: null } });
        move("queue", "Its pull request must have the base's latest commit");
        break;
      case "ready":
        this.#save(row, { standing: "ready" });
        move("queue", "GitHub allows the merge");
    }
    return true;
  }

  /** Follows a verdict that has been applied. */
  judged(task: TaskRow, verdict: Verdict): void {
    const row = this.parts.records.find(task.id)!;
    if (row.pull === null) return;
    if (verdict.kind === "published") {
      const { opened, isAccepted } = pullOf(row)!;
      // The user's word does not cover a push that nobody had seen. With the old head kept, the next look finds that push.
      const hasUnseenPush = isAccepted && opened?.tip === verdict.opened.tip && opened.head !== verdict.opened.head;
      this.#save(row, { opened: hasUnseenPush ? opened : verdict.opened, obstacle: undefined });
    }
    if (verdict.kind === "landed") this.#save(row, { standing: "merged" });
    if (verdict.kind === "obstructed" && pullOf(row)!.standing === "open") this.#save(row, { standing: "stuck" });
  }

  /** The URL of the task's pull request, unless that is known to be merged or closed. */
  leftBy(task: TaskRow): string | undefined {
    const row = this.parts.records.find(task.id);
    const pull = row && pullOf(row);
    return pull && pull.standing !== "merged" && pull.standing !== "closed" ? pull.opened?.url : undefined;
  }

  /** Follows a move of the life cycle. */
  moved(task: TaskRow, before: Status, { status, why, effects }: Move, by: Actor): void {
    const { records, notices } = this.parts;
    const left = effects?.includes("retireCheckout") && before.stage !== "landing" && this.leftBy(task);
    if (left) notices.add(ROOST, { task: task.id, text: `Task ${task.id} is ${status.stage}. ${leftPullText(left)}` });
    if (!isAtGate(before) && before.stage !== "review" && why !== "reopen") return;
    const row = records.find(task.id);
    const pull = row && pullOf(row);
    if (!row || !pull || status.stage === before.stage) return;
    const isUsersMerge = before.stage === "review" && status.stage === "queued" && by.kind === "user";
    if (isUsersMerge || why === "back" || why === "reopen") {
      if (pull.standing === "closed" || pull.standing === "merged") {
        return records.update(row, newPull(JSON.parse(row.checkout!)));
      }
      const isAccepted = isUsersMerge && pull.opened?.tip === changeOf(row)?.tip;
      this.#save(row, { standing: "open", rounds: 0, isAccepted });
    } else if (!isAtGate(status)) {
      const isAccepted = pull.isAccepted && status.stage === "review";
      this.#save(row, { isAccepted, ...pull.standing === "ready" && { standing: "open" } });
    }
  }

  #save(row: WorkRow, changes: Partial<Pull>): void {
    this.parts.records.update(row, { pull: JSON.stringify({ ...pullOf(row), ...changes }) });
    this.parts.records.announce(row.board);
  }
}

/** Works out what one look at a pull request means for its task. */
import { fetchHead, takeOthersWork } from "../../git/pull_branch.ts";
import { asCommitter, isAncestor, refOf } from "../../git/repository.ts";
import { reviseIn } from "../../git/revise.ts";
import { git } from "../../git/run_git.ts";
import { fetchBase } from "../../git/upstream.ts";
import { type Feedback, readFeedback, readJobLog } from "../../github/feedback.ts";
import type { Writers } from "../../github/forge.ts";
import { failureText, remarkText } from "../../github/pull_text.ts";
import { allowsMerge, checksOf, type Glance } from "../../github/pulls.ts";
import type { Home } from "../../platform/home.ts";
import type { PullLanding } from "../../protocol/gate.ts";
import type { FollowedPull, PullNews } from "../../protocol/pull.ts";
import { counted } from "../../protocol/text.ts";
import type { Site } from "../checks/site.ts";
import { inWorkshopOf } from "../workshop/premises.ts";
import { follow } from "./branch_landers.ts";

/** What does not fit in one note is told in the next round. */
const NOTE_MAX_CHARS = 200_000;
/** A failed check waits for the others to end, so that they share a round, but only this many times the gathering. */
const PENDING_PATIENCE = 15;
const MERGE_WAIT_MAX_MS = 30 * 60_000;

export interface Look {
  home: Home;
  site: Site;
  followed: FollowedPull;
  landing: PullLanding;
  writers: Writers;
  gatherMs: number;
  pollMs: number;
}

/** What is remembered only to save requests and to keep time. A new clerk starts without it, and waits a little longer. */
export class PullReader {
  /** When each commit, check and remark was first seen. */
  readonly #seenAt = new Map<string, number>();
  /** The glance at which there was nothing to tell. */
  #quietAt: string | undefined;
  #isPending = false;
  #mergeTries = 0;
  #nextMergeAt = 0;

  async newsOf(look: Look, glance: Glance | undefined): Promise<PullNews | undefined> {
    const { pull: { opened, standing }, isWaiting, merges } = look.followed;
    if (glance?.state === "MERGED") return await mergeOf(look, glance);
    if (glance?.state !== "OPEN") {
      return standing === "closed" ? undefined : { kind: "closed", text: `${opened.url} was closed without a merge` };
    }
    if (standing === "closed") return { kind: "reopened" };
    if (!isWaiting) return undefined;
    if (glance.headRefOid !== opened.head) return standing === "open" ? await pushOf(look) : undefined;

    // Checks take a moment to appear after a push, and until then the commit looks as if it needed none.
    const mayLackChecks = this.#ageOf(opened.head) < look.gatherMs && checksOf(glance) === undefined;
    const isDue = merges && standing === "open" && !mayLackChecks && Date.now() >= this.#nextMergeAt;
    const step = !isDue
      ? undefined
      : glance.mergeStateStatus === "BEHIND"
      ? "behind"
      : allowsMerge(glance)
      ? "ready"
      : undefined;
    const print = JSON.stringify(glance);
    // A thread that is opened again changes nothing in a glance, so the last read before a merge is a whole one.
    if (print === this.#quietAt && !step) return undefined;
    const feedback = await this.#feedbackOf(look, glance);
    if (feedback) return feedback === "gathering" ? undefined : feedback;
    // Once one check has failed, the failure of another changes nothing in a glance.
    this.#quietAt = checksOf(glance) !== "PENDING" && this.#isPending ? undefined : print;
    if (!step) return undefined;
    this.#nextMergeAt = Date.now() + Math.min(MERGE_WAIT_MAX_MS, look.pollMs * (2 ** this.#mergeTries++ - 1));
    return { kind: step };
  }

  #ageOf(id: string, since: number = Infinity): number {
    if (!this.#seenAt.has(id)) this.#seenAt.set(id, Math.min(Date.now(), since || Infinity));
    return Date.now() - this.#seenAt.get(id)!;
  }

  async #feedbackOf(look: Look, glance: Glance): Promise<PullNews | "gathering" | undefined> {
    const { site, landing: { forge, upstream }, writers, gatherMs, followed: { pull: { opened, heard } } } = look;
    const all: Feedback = await readFeedback(site, forge, opened.number, opened.head);
    this.#isPending = all.isPending;
    const known = new Set(heard);
    const unheard = all.remarks.filter(({ id, author }) => author !== null && !known.has(id));
    const trusted = await writers.among(site, unheard.map(({ author }) => author!));
    const remarks = unheard.filter(({ author }) => trusted.has(author!));
    const failed = all.failed.filter(({ id }) => !known.has(id));
    const conflicts = glance.mergeable === "CONFLICTING" && !known.has(`conflict ${opened.head}`);
    if (remarks.length + failed.length === 0 && !conflicts) return undefined;
    const isYoung = [
      ...remarks.map(({ id, at }) => this.#ageOf(id, at) < gatherMs),
      ...failed.map(({ id }) => this.#ageOf(id) < PENDING_PATIENCE * gatherMs && all.isPending),
    ];
    if (isYoung.includes(true)) return "gathering";

    const parts = new Map<string, string>();
    if (conflicts) {
      parts.set(
        `conflict ${opened.head}`,
        `It conflicts with ${upstream.branch}. Your checkout is on its latest commit.`,
      );
    }
    for (const { id, name, summary, job } of failed) {
      parts.set(id, failureText(name, job !== undefined && await readJobLog(site, forge, job) || summary));
    }
    for (const remark of remarks) parts.set(remark.id, remarkText(remark));
    let chars = 0;
    const told = [...parts].filter(([, text]) => (chars += text.length + 2) <= NOTE_MAX_CHARS);
    const summary = [
      conflicts && `a conflict with ${upstream.branch}`,
      failed.length > 0 && counted(failed.length, "failed check"),
      remarks.length > 0 && counted(remarks.length, "comment"),
    ].filter(Boolean).join(" and ");
    const lead = `The pull request ${opened.url} has ${summary}. What is quoted is other people's words.`;
    return {
      kind: "feedback",
      ids: told.map(([id]) => id),
      summary,
      note: [lead, ...told.map(([, text]) => text)].join("\n\n"),
    };
  }
}

/** A merge counts only once the base that the next task would start from has it. */
async function mergeOf({ site, followed: { pull }, landing }: Look, glance: Glance): Promise<PullNews | undefined> {
  const { base, upstream } = landing;
  await fetchBase(site, base, upstream);
  const commit = glance.mergeCommit?.oid ?? glance.headRefOid;
  if (await isAncestor(site, commit, refOf(base))) {
    await follow(site, base, upstream);
    return { kind: "merged", commit, onto: await git(site, ["rev-parse", `${commit}^`]) };
  }
  if (glance.baseRefName === upstream.branch || pull.standing === "closed") return undefined;
  return {
    kind: "closed",
    text: `${pull.opened.url} was merged into ${glance.baseRefName}, and not into ${upstream.branch}`,
  };
}

async function pushOf({ home, site, followed: { pull, gate, work }, landing }: Look): Promise<PullNews | undefined> {
  const head = await fetchHead(site, landing.upstream.remote, pull.branch);
  // GitHub's answers can lag behind a push.
  if (!head || head === pull.opened.head) return undefined;
  const { checkout, change } = work!;
  if (!await takeOthersWork(await asCommitter(site), checkout.branch, pull.opened.basis, head)) {
    return { kind: "pushed", taken: null };
  }
  const inWorkshop = inWorkshopOf(home, site, gate, checkout, { isInUse: true });
  return {
    kind: "pushed",
    taken: { change: await inWorkshop((workshop) => reviseIn(workshop, checkout, change!)), basis: head },
  };
}

/** Works out what one look at a pull request means for its task. */
import { baseBefore, fetchHead, takeOthersWork } from "../../git/pull_branch.ts";
import { asCommitter, isAncestor, refOf } from "../../git/repository.ts";
import { reviseIn } from "../../git/revise.ts";
import { fetchBase } from "../../git/upstream.ts";
import { arePassed, type Feedback, readFeedback, readJobLog } from "../../github/feedback.ts";
import type { Writers } from "../../github/forge.ts";
import { GitHubError } from "../../github/gh.ts";
import { failureText, remarkText } from "../../github/pull_text.ts";
import { allowsMerge, checksOf, type Glance } from "../../github/pulls.ts";
import type { Home } from "../../platform/home.ts";
import type { PullLanding } from "../../protocol/gate.ts";
import type { FollowedPull, PullNews } from "../../protocol/pull.ts";
import { counted, excerpt } from "../../protocol/text.ts";
import type { Site } from "../checks/site.ts";
import { inWorkshopOf } from "../workshop/premises.ts";
import { follow } from "./branch_landers.ts";

/** What does not fit in one note is told in the next round. */
const NOTE_MAX_CHARS = 200_000;
/** For how many times the gathering a failed check waits for the others to end, and a merge to show on the base. */
const PATIENCE = 15;
const LOG_TRIES = 3;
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
  /** The last whole read that had nothing for a worker, and what a glance showed at the time. */
  #quiet: { print: string; feedback: Feedback } | undefined;
  #logFailures = 0;
  #mergeTries = 0;
  #nextMergeAt = 0;

  async newsOf(look: Look, glance: Glance | undefined): Promise<PullNews | undefined> {
    const { site, gatherMs, landing: { upstream }, followed: { pull: { opened, standing }, isWaiting, isInReview } } =
      look;
    if (!glance || glance.state === "CLOSED") {
      return standing === "closed" ? undefined : { kind: "closed", text: `${opened.url} was closed without a merge` };
    }
    if (!isOnBase(look, glance) && standing !== "closed" && !await fetchHead(site, upstream.remote, upstream.branch)) {
      await fetchHead(site, upstream.remote, glance.baseRefName);
      return { kind: "moved", branch: glance.baseRefName };
    }
    if (glance.state === "MERGED") return await mergeOf(look, glance, this.#ageOf("merge") >= PATIENCE * gatherMs);
    if (standing === "closed") return { kind: "reopened" };
    if (glance.headRefOid !== opened.head) return isInReview && standing === "open" ? await pushOf(look) : undefined;
    if (!isWaiting) return undefined;
    if (opened.isEnqueued && !glance.isInMergeQueue && standing === "open") {
      // A pull request also leaves the queue a moment before it is shown as merged.
      if (this.#ageOf(`dequeued ${this.#mergeTries}`) <= gatherMs) return undefined;
      this.#mergeTries++;
      return { kind: "stuck", text: `${opened.url} was taken out of GitHub's merge queue, and its page says why` };
    }
    return await this.#newsOfWaiting(look, glance);
  }

  async #newsOfWaiting(look: Look, glance: Glance): Promise<PullNews | undefined> {
    const { site, landing: { forge }, followed: { pull, pull: { opened, standing }, merges } } = look;
    // Checks take a moment to appear after a push, and until then the commit looks as if it needed none.
    const mayLackChecks = this.#ageOf(opened.head) < look.gatherMs && checksOf(glance) === undefined;
    const isDue = merges && standing === "open" && isOnBase(look, glance) && !mayLackChecks &&
      Date.now() >= this.#nextMergeAt;
    const stepAfter = (feedback: Feedback): "behind" | "ready" | undefined => {
      if (!isDue) return undefined;
      if (glance.mergeStateStatus === "BEHIND") return "behind";
      return allowsMerge(glance) && arePassed(feedback) ? "ready" : undefined;
    };
    // Every move of the base makes GitHub forget for a while whether each pull request can be merged.
    const print = JSON.stringify({ ...glance, mergeable: glance.mergeable === "CONFLICTING", mergeStateStatus: null });
    let feedback = this.#quiet?.print === print ? this.#quiet.feedback : undefined;
    // Neither a thread that is opened again nor the end of a check, once another has failed, changes a glance.
    if (!feedback || stepAfter(feedback) || (feedback.isPending && checksOf(glance) !== "PENDING")) {
      this.#quiet = undefined;
      feedback = feedbackIn(glance) ?? await readFeedback(site, forge, opened.number, opened.head);
      const news = await this.#newsIn(look, glance, feedback);
      if (news) return news === "gathering" ? undefined : news;
      this.#quiet = { print, feedback };
    }
    const step = stepAfter(feedback);
    if (!step) {
      const obstacle = obstacleOf(look, glance, feedback);
      return standing === "open" && obstacle !== pull.obstacle ? { kind: "hindered", obstacle } : undefined;
    }
    this.#nextMergeAt = Date.now() + Math.min(MERGE_WAIT_MAX_MS, look.pollMs * (2 ** this.#mergeTries++ - 1));
    return { kind: step };
  }

  #ageOf(id: string, since: number = Infinity): number {
    if (!this.#seenAt.has(id)) this.#seenAt.set(id, Math.min(Date.now(), since || Infinity));
    return Date.now() - this.#seenAt.get(id)!;
  }

  /** A log that cannot be read is asked for at the next polls too, before the failure is told without it. */
  async #logOf({ site, landing: { forge } }: Look, job: number): Promise<string> {
    try {
      return await readJobLog(site, forge, job);
    } catch (error) {
      if (!(error instanceof GitHubError) || error.isRateLimit || ++this.#logFailures < LOG_TRIES) throw error;
      return "";
    }
  }

  async #newsIn(look: Look, glance: Glance, all: Feedback): Promise<PullNews | "gathering" | undefined> {
    const { site, landing: { upstream }, writers, gatherMs, followed: { pull: { opened, heard } } } = look;
    const known = new Set(heard);
    const remarks = await writers.unheardOf(site, all.remarks, heard);
    const failed = all.failed.filter(({ id }) => !known.has(id));
    const conflicts = glance.mergeable === "CONFLICTING" && isOnBase(look, glance) &&
      !known.has(`conflict ${opened.head}`);
    if (remarks.length + failed.length === 0 && !conflicts) return undefined;
    const isYoung = [
      ...remarks.map(({ id, at }) => this.#ageOf(id, at) < gatherMs),
      ...failed.map(({ id }) => this.#ageOf(id) < PATIENCE * gatherMs && all.isPending),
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
      parts.set(id, failureText(name, job !== undefined && await this.#logOf(look, job) || summary));
    }
    this.#logFailures = 0;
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

function isOnBase({ landing }: Look, { baseRefName }: Glance): boolean {
  return baseRefName === landing.upstream.branch;
}

/** All the feedback of a pull request on which nobody has said anything and no check has failed. */
function feedbackIn(glance: Glance): Feedback | undefined {
  const checks = checksOf(glance) ?? "SUCCESS";
  if (glance.reviews.totalCount + glance.comments.totalCount > 0 || !["SUCCESS", "PENDING"].includes(checks)) {
    return undefined;
  }
  return { remarks: [], failed: [], halted: [], isPending: checks === "PENDING" };
}

/** What stands in the way of a pull request whose worker has heard all of its feedback. */
function obstacleOf(look: Look, glance: Glance, { failed, halted }: Feedback): string | undefined {
  const { branch } = look.landing.upstream;
  const quote = (name: string): string => `"${excerpt(name, 100)}"`;
  if (!isOnBase(look, glance)) {
    return `now goes to ${glance.baseRefName}. Only a merge into ${branch} finishes the task`;
  }
  if (failed[0]) {
    return `still fails the check ${quote(failed[0].name)}. Run that again on GitHub, or use \`roost task back\``;
  }
  return halted[0] && `waits for the check ${quote(halted[0])}, which has ended with no result. Run it again on GitHub`;
}

/**
 * A merge counts only once the base that the next task would start from has it.
 *
 * @param isOverdue The base would have it by now, unless somebody has removed it.
 */
async function mergeOf(look: Look, glance: Glance, isOverdue: boolean): Promise<PullNews | undefined> {
  const { site, followed: { pull: { opened, standing } }, landing: { base, upstream } } = look;
  await fetchBase(site, base, upstream);
  const { headRefOid: head, baseRefName } = glance;
  const commit = glance.mergeCommit?.oid ?? head;
  if (await isAncestor(site, commit, refOf(base))) {
    await follow(site, base, upstream);
    const isPartial = head !== opened.head && await isAncestor(site, head, opened.head);
    return { kind: "merged", commit, onto: await baseBefore(site, commit, isPartial ? head : opened.head), isPartial };
  }
  if (standing === "closed" || (isOnBase(look, glance) && !isOverdue)) return undefined;
  const fault = isOnBase(look, glance) ? "which no longer has it" : `and not into ${upstream.branch}`;
  return { kind: "closed", text: `${opened.url} was merged into ${baseRefName}, ${fault}` };
}

async function pushOf(
  { home, site, followed: { pull, gate, work, isWaiting }, landing }: Look,
): Promise<PullNews | undefined> {
  const head = await fetchHead(site, landing.upstream.remote, pull.branch);
  // GitHub's answers can lag behind a push.
  if (!head || head === pull.opened.head) return undefined;
  const { checkout, change } = work!;
  await fetchBase(site, landing.base, landing.upstream);
  // A task that is ahead of its pull request has the user's commits, or this very push from a look that came to nothing.
  const published = { ...change!, tip: pull.opened.tip ?? "" };
  if (!await takeOthersWork(await asCommitter(site), checkout, published, head)) {
    return isWaiting ? { kind: "pushed", taken: null } : undefined;
  }
  const inWorkshop = inWorkshopOf(home, site, gate, checkout, { isInUse: true });
  return {
    kind: "pushed",
    taken: { change: await inWorkshop((workshop) => reviseIn(workshop, checkout, change!)), basis: head },
  };
}

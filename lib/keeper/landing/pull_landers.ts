/** A task passes the queue once for each commit that its pull request gets, and once more if roost merges that. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../../client/client.ts";
import { combine } from "../../git/combine.ts";
import { trailerOf } from "../../git/commit_message.ts";
import { baseBefore, coAuthorsOf, fetchHead, nextHead } from "../../git/pull_branch.ts";
import { isAncestor, refOf, tipOf } from "../../git/repository.ts";
import { git } from "../../git/run_git.ts";
import { writeTaskRefs } from "../../git/task_refs.ts";
import { fetchBase, pushCommit, RemoteRefusal } from "../../git/upstream.ts";
import { arePassed, readFeedback } from "../../github/feedback.ts";
import { Writers } from "../../github/forge.ts";
import { GitHubError } from "../../github/gh.ts";
import { pullBody } from "../../github/pull_text.ts";
import { allowsMerge, ensurePull, type Glance, glanceAt, mergePull } from "../../github/pulls.ts";
import { type Candidate, commandsOf, type PullLanding, type Ticket } from "../../protocol/gate.ts";
import type { Opened } from "../../protocol/pull.ts";
import { excerpt } from "../../protocol/text.ts";
import type { Site } from "../checks/site.ts";
import { follow } from "./branch_landers.ts";
import { type Arrival, landedAs, type Lander } from "./lander.ts";

/** GitHub takes 256 characters in a title. */
const TITLE_MAX = 240;
const RETRY_WAITS_MS = [1000, 4000, 15_000];

const subjectOf = ({ work }: Ticket): string => excerpt(work!.change!.message.split("\n", 1)[0]!, TITLE_MAX);

/** Pushes the verified commit to the pull request's branch, and opens the pull request unless it is there. */
export function publisher(ticket: Ticket, landing: PullLanding, client: Client): Lander {
  const { base, upstream, upstream: { remote }, forge } = landing;
  const { task, gate, work } = ticket;
  const { branch, opened, standing, isAccepted } = ticket.pull!;
  const change = work!.change!;

  const describe = async (): Promise<{ title: string; body: string }> => {
    const [shown, { earlier }] = await Promise.all([
      client.call("task.show", { id: task }),
      client.call("gate-brief", { task }),
    ]);
    const review = earlier?.commit === change.tip ? earlier : null;
    return {
      title: subjectOf(ticket) || excerpt(ticket.title, TITLE_MAX),
      body: pullBody(shown.task, commandsOf(gate), review),
    };
  };
  const announce = async (site: Site, { commit: head, basis }: Candidate): Promise<Arrival> => {
    const { number, url } = opened ??
      await patiently(site, () => ensurePull(site, forge, { head: branch, base: upstream.branch }, describe));
    const text = `${url} ${landing.merges || isAccepted ? "is merged once GitHub allows" : "is open"}`;
    return { kind: "published", text, opened: { number, url, head, tip: change.tip, basis: basis! } };
  };
  const hasArrived = async (site: Site, { commit }: Candidate): Promise<boolean> => {
    const head = await fetchHead(site, remote, branch);
    return head !== undefined && await isAncestor(site, commit, head);
  };
  let seenHead: string | undefined;
  return {
    standsAlone: true,
    async refresh(site) {
      if (standing === "closed") throw new Error(`${opened!.url} was closed. Merge again to open another`);
      await fetchBase(site, base, upstream);
    },
    async combine(place, onto) {
      seenHead = await fetchHead(place, remote, branch);
      return await nextHead(place, change, onto, { task, branch: work!.checkout.branch, opened, head: seenHead });
    },
    async land(site, candidate) {
      // A push to a branch whose pull request is over would reach nobody.
      const glance = opened && (await patiently(site, () => glanceAt(site, forge, [opened.number]))).get(opened.number);
      if (opened && glance?.state !== "OPEN") {
        return { kind: "published", opened, text: `${opened.url} is no longer open` };
      }
      await writeTaskRefs(site, work!.checkout.branch, {}, { basis: candidate.basis });
      const result = candidate.commit === seenHead
        ? undefined
        : await pushCommit(site, remote, candidate.commit, branch);
      if (!result || result.ok || await hasArrived(site, candidate)) return await announce(site, candidate);
      if (await tipOf(site, `remotes/${remote}/${branch}`) !== seenHead) return { kind: "moved" };
      throw new RemoteRefusal(`${remote} refused the push to ${branch}`, result);
    },
    recover: async (site, candidate) =>
      await hasArrived(site, candidate) ? await announce(site, candidate) : { kind: "moved" },
  };
}

/** Has GitHub merge the pull request, once its commit has been verified on top of the base as that is now. */
export function merger(ticket: Ticket, { base, upstream, forge }: PullLanding): Lander {
  const opened: Opened = ticket.pull!.opened!;
  const { number, url, head } = opened;
  const waits = (why: string, isEnqueued?: true): Arrival => ({
    kind: "published",
    opened: { ...opened, isEnqueued },
    text: `${url} ${why}`,
  });
  /** The verification may have taken long, and people have gone on meanwhile. */
  const isStillReady = async (site: Site, glance: Glance): Promise<boolean> => {
    if (glance.state !== "OPEN" || glance.baseRefName !== upstream.branch || !allowsMerge(glance, ["UNKNOWN"])) {
      return false;
    }
    const feedback = await readFeedback(site, forge, number, head);
    const unheard = await new Writers(forge).unheardOf(site, feedback.remarks, ticket.pull!.heard);
    return arePassed(feedback) && unheard.length === 0;
  };
  return {
    refresh: (site) => fetchBase(site, base, upstream),
    async combine(place, onto) {
      const fork = await git(place, ["merge-base", head, onto]);
      return await combine(place, { ...ticket.work!.change!, fork, tip: head }, onto, ticket.task);
    },
    async land(site, { onto }) {
      await fetchBase(site, base, upstream);
      if (await tipOf(site, base) !== onto) return { kind: "moved" };
      try {
        const glance = (await glanceAt(site, forge, [number])).get(number);
        if (!glance || !await isStillReady(site, glance)) return waits("is merged once GitHub allows");
        const body = [...await coAuthorsOf(site, onto, head), trailerOf(ticket.task)].join("\n");
        const message = { headline: `${subjectOf(ticket)} (#${number})`, body };
        const commit = await mergePull(site, forge, glance, { head, ...message });
        if (!commit) return waits("is in GitHub's merge queue", true);
        await fetchBase(site, base, upstream);
        if (!await isAncestor(site, commit, refOf(base))) return waits(`is merged, and not yet seen on ${base}`);
        await follow(site, base, upstream);
        return landedAs(`${url} is merged`, { onto: await baseBefore(site, commit, head), commit });
      } catch (error) {
        if (error instanceof GitHubError || error instanceof RemoteRefusal) {
          return waits(`is not merged yet. ${error.message}`);
        }
        throw error;
      }
    },
    // The next look at the pull request tells whether it was merged.
    recover: () => Promise.resolve(waits("is merged once GitHub allows")),
  };
}

async function patiently<Result>({ signal }: Site, call: () => Promise<Result>): Promise<Result> {
  for (const waitMs of RETRY_WAITS_MS) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof GitHubError)) throw error;
      await sleep(waitMs, undefined, { signal });
    }
  }
  return await call();
}

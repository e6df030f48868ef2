/** The ways in which a queue's candidates reach the base. */
import { land, type Landed, recoverLanding, runPostMergeHook } from "../../git/land.ts";
import type { Lender } from "../../git/lender.ts";
import { fetchBase, followBase, pushCandidate } from "../../git/upstream.ts";
import { messageOf } from "../../protocol/errors.ts";
import { type Candidate, type Ticket, type Upstream, upstreamOf } from "../../protocol/gate.ts";
import type { Site } from "../checks/site.ts";

export interface Lander {
  /** Completes "Task 7 is …", before the commit's id. */
  outcome: string;
  /** Learns where the base is now, if that takes more than reading it. */
  refresh(site: Site): Promise<void>;
  land(site: Site, candidate: Candidate): Promise<Landed>;
  /** Clears up after a landing that a killed clerk began, and tells whether it came about. */
  recover(site: Site, candidate: Candidate): Promise<boolean>;
  /** Runs once the landing is recorded. Its failure changes nothing. */
  afterwards?(site: Site, lender: Lender, candidate: Candidate): Promise<void>;
}

export function landerOf({ gate, work }: Ticket): Lander {
  const [{ base }, upstream] = [work!.checkout, upstreamOf(gate)];
  return upstream ? pusher(base, upstream) : {
    outcome: `merged into ${base}`,
    refresh: () => Promise.resolve(),
    land: (site, candidate) => land(site, base, candidate),
    recover: (site, candidate) => recoverLanding(site, base, candidate),
    afterwards: (site, lender, candidate) => runPostMergeHook(site, lender, base, candidate),
  };
}

function pusher(base: string, upstream: Upstream): Lander {
  const { remote, branch, local } = upstream;
  const follow = async (site: Site): Promise<void> => {
    const obstacle = await followBase(site, base, upstream).catch(messageOf);
    if (obstacle) site.log(`── Your ${local} stays behind ${remote}/${branch}: ${obstacle}\n`);
  };
  return {
    outcome: `pushed to ${remote}/${branch}`,
    refresh: (site) => fetchBase(site, base, upstream),
    async land(site, candidate) {
      const landed = await pushCandidate(site, base, upstream, candidate);
      if (landed.kind === "landed") await follow(site);
      return landed;
    },
    async recover(site, candidate) {
      // The kill may have come while the user's own branch was following.
      await recoverLanding(site, local, candidate);
      await fetchBase(site, base, upstream);
      const hasLanded = await recoverLanding(site, base, candidate);
      if (hasLanded) await follow(site);
      return hasLanded;
    },
  };
}

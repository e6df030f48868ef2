/** Landing by moving a branch: the user's own, or its upstream. */
import { combine } from "../../git/combine.ts";
import { land, recoverLanding, reserveBase, runPostMergeHook } from "../../git/land.ts";
import { fetchBase, followBase, pushCandidate } from "../../git/upstream.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { Ticket, Upstream } from "../../protocol/gate.ts";
import type { Site } from "../checks/site.ts";
import { landedAs, type Lander } from "./lander.ts";

export function localLander({ task, work }: Ticket): Lander {
  const { checkout: { base }, change } = work!;
  const how = `merged into ${base}`;
  return {
    refresh: () => Promise.resolve(),
    reserve: (site) => reserveBase(site, base),
    combine: (place, onto) => combine(place, change!, onto, task),
    async land(site, candidate) {
      const landed = await land(site, base, candidate);
      return landed.kind === "landed" ? landedAs(how, candidate) : landed;
    },
    recover: async (site, candidate) =>
      await recoverLanding(site, base, candidate) ? landedAs(how, candidate) : { kind: "moved" },
    afterwards: (site, lender, candidate) => runPostMergeHook(site, lender, base, candidate),
  };
}

export function pushLander({ task, work }: Ticket, upstream: Upstream): Lander {
  const { checkout: { base }, change } = work!;
  const how = `pushed to ${upstream.remote}/${upstream.branch}`;
  return {
    refresh: (site) => fetchBase(site, base, upstream),
    combine: (place, onto) => combine(place, change!, onto, task),
    async land(site, candidate) {
      const landed = await pushCandidate(site, base, upstream, candidate);
      if (landed.kind !== "landed") return landed;
      await follow(site, base, upstream);
      return landedAs(how, candidate);
    },
    async recover(site, candidate) {
      // The kill may have come while the user's own branch was following.
      await recoverLanding(site, upstream.local, candidate);
      await fetchBase(site, base, upstream);
      if (!await recoverLanding(site, base, candidate)) return { kind: "moved" };
      await follow(site, base, upstream);
      return landedAs(how, candidate);
    },
  };
}

/** Has the user's own branch follow its upstream, if it can. */
export async function follow(site: Site, base: string, upstream: Upstream): Promise<void> {
  const obstacle = await followBase(site, base, upstream).catch(messageOf);
  if (obstacle) site.log(`── Your ${upstream.local} stays behind ${upstream.remote}/${upstream.branch}: ${obstacle}\n`);
}

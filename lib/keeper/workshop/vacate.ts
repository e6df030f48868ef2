import { renameSync } from "node:fs";
import type { Appraisal } from "../../git/appraise.ts";
import { giveBack, type Removal } from "../../git/remove_checkout.ts";
import type { Home } from "../../platform/home.ts";
import type { Checkout, Gate } from "../../protocol/gate.ts";
import { removalTerms, type Site } from "../checks/site.ts";
import { inWorkshopOf } from "./premises.ts";

const UNSETTLED: Appraisal = { kept: "it has an open conflict, an unfinished setup or rebase, or is off its branch" };

/** Saves a checkout's work as a draft, so that the task can go on anywhere. The checkout goes unless it holds more. */
export async function vacate(home: Home, site: Site, gate: Gate, task: number, names: Checkout): Promise<Removal> {
  const [lender, appraisal] = await inWorkshopOf(home, site, gate, names)(async (workshop) => {
    const safe = await workshop.call("saveDraft", false);
    return [workshop.lender, safe === null ? UNSETTLED : await workshop.call("appraise", safe)] as const;
  });
  return await giveBack(lender, names.path, appraisal, removalTerms(home, gate, task, names));
}

/** Moves a checkout out of the way because its task has gone on elsewhere, and gives its new path. */
export function leaveBehind(path: string): string {
  const aside = `${path}.left-${Date.now()}`;
  renameSync(path, aside);
  return aside;
}

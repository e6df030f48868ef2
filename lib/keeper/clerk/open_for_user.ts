import { readLender } from "../../git/lender.ts";
import { readTaskRefs } from "../../git/task_refs.ts";
import type { Home } from "../../platform/home.ts";
import type { Errand } from "../../protocol/gate.ts";
import type { Site } from "../checks/site.ts";
import { prepareCheckout } from "../worker/prepare_checkout.ts";
import { Premises } from "../workshop/premises.ts";

/** Makes a task's checkout ready for the user, who will run git there with all their rights. Gives what they should know. */
export async function openForUser(home: Home, { gate, work, opens }: Errand, site: Site): Promise<string[]> {
  const { checkout } = work!;
  const [lender, refs] = await Promise.all([readLender(site, checkout.base), readTaskRefs(site, checkout.branch)]);
  const premises = new Premises(home, site, lender, gate, checkout);
  try {
    if (opens === "as it is") return [];
    const terms = { gate, work: work!, refs, staysOnFork: opens === "set up" };
    const prepared = await prepareCheckout(home, site, terms, premises);
    // The user may well have come to mend the setup.
    return "outcome" in prepared ? [prepared.text] : prepared.news;
  } finally {
    // This disarms the checkout, which a worker whose keeper was killed has left as it was.
    await premises.close();
  }
}

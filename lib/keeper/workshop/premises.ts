import { directWorkshop, type Workshop } from "../../git/checkout_ops.ts";
import { disarm } from "../../git/disarm.ts";
import { type Lender, readLender } from "../../git/lender.ts";
import type { InWorkshop } from "../../git/remove_checkout.ts";
import type { Home } from "../../platform/home.ts";
import type { Checkout, Gate } from "../../protocol/gate.ts";
import type { Site } from "../checks/site.ts";
import { type Sandbox, sandboxForCheckout } from "../sandbox/sandbox.ts";
import { ConfinedWorkshop } from "./confined_workshop.ts";

/** A task's checkout, with the sandbox around it if its gate has one, and the workshop for roost's own ops on it. */
export class Premises {
  readonly sandbox: Sandbox | undefined;
  readonly workshop: Workshop;
  readonly confined: ConfinedWorkshop | undefined;

  constructor(home: Home, site: Site, lender: Lender, gate: Gate, private readonly names: Checkout) {
    this.sandbox = gate.isConfined ? sandboxForCheckout(home, site, lender, names.path) : undefined;
    this.confined = this.sandbox && new ConfinedWorkshop(lender, names, this.sandbox);
    this.workshop = this.confined ?? directWorkshop(lender, names);
  }

  /**
   * Ends the workshop's processes, and makes the checkout safe for the user's git.
   *
   * @param options.isInUse A worker may be running in the checkout.
   */
  async leave({ isInUse = false } = {}): Promise<void> {
    await this.confined?.close();
    if (this.confined && !isInUse) await disarm(this.workshop.lender, this.names.path);
  }

  /** Like {@link leave}, and deletes the sandbox's private folders too. */
  async close(options?: { isInUse?: boolean }): Promise<void> {
    await this.leave(options).finally(() => this.sandbox?.close());
  }
}

/** The way for a clerk to work on a task's checkout. */
export function inWorkshopOf(
  home: Home,
  site: Site,
  gate: Gate,
  names: Checkout,
  options: { isInUse?: boolean } = {},
): InWorkshop {
  return async (use) => {
    const premises = new Premises(home, site, await readLender(site, names.base), gate, names);
    return await use(premises.workshop).finally(() => premises.close(options));
  };
}

import { reviewDossier, reviewPrompt } from "../../client/agents/reviewer_prompt.ts";
import { resetCheckout } from "../../git/clean_checkout.ts";
import { readLender } from "../../git/lender.ts";
import { readDiff } from "../../git/read_diff.ts";
import { makeSpare, takeSpare } from "../../git/spares.ts";
import { fillSubmodules } from "../../git/submodules.ts";
import { takePortBlock } from "../../platform/port_block.ts";
import { messageOf } from "../../protocol/errors.ts";
import { commandsOf, reviewersOf, type Ticket } from "../../protocol/gate.ts";
import type { Review, Reviewer } from "../../protocol/review.ts";
import { excerpt } from "../../protocol/text.ts";
import { runStep } from "../checks/run_step.ts";
import { type Site, siteIn } from "../checks/site.ts";
import { recusalOfAgent } from "../review/agent_settings.ts";
import { reviewByCommand } from "../review/command_review.ts";
import { type Opinion, undecided } from "../review/opinion.ts";
import { sandboxForCheckout } from "../sandbox/sandbox.ts";
import type { Desk } from "./desk.ts";
import { Slots } from "./slots.ts";

/** Runs a gate's reviewers. They have slots of their own, so that a slow one keeps no check and no merge waiting. */
export class Reviews {
  readonly slots = new Slots();
  readonly #variables = new Map<number, Record<string, string>>();

  constructor(private readonly desk: Desk) {}

  /** The review of the first reviewer that does not approve the task's tip, or else of the last. */
  async of(ticket: Ticket, site: Site): Promise<Review | undefined> {
    let review: Review | undefined;
    for (const reviewer of reviewersOf(ticket.gate)) {
      const by = "agent" in reviewer ? reviewer.agent.name : "command";
      const opinion = await this.slots.with({ rank: ticket.turn }, site.signal, async (slot) => {
        if (!this.#variables.has(slot)) this.#variables.set(slot, (await takePortBlock()).variables);
        site.log(`── review by ${"agent" in reviewer ? by : reviewer.command}\n`);
        const own = { ...site, env: { ...site.env, ...this.#variables.get(slot) } };
        return await this.#inCheckout(ticket, own, reviewer).catch((error) => undecided(messageOf(error)));
      });
      site.signal.throwIfAborted();
      site.log(`── review: ${opinion.outcome}: ${excerpt(opinion.reason, 200)}\n`);
      review = { ...opinion, by, commit: ticket.work!.change!.tip };
      if (review.outcome !== "approved") break;
    }
    return review;
  }

  /** The checkout is a spare, from which nothing is ever collected. */
  async #inCheckout(ticket: Ticket, site: Site, reviewer: Reviewer): Promise<Opinion> {
    const { home } = this.desk.context;
    const { gate, gate: { setup, cache, timeoutMs } } = ticket;
    const { checkout, change } = ticket.work!;
    const recusal = "agent" in reviewer && await recusalOfAgent(site, change!);
    if (recusal) return recusal;
    const lender = await readLender(site, checkout.base);
    const [spares, top] = [home.sparesOf(checkout.repository), `${site.scratch}/checkout-${crypto.randomUUID()}`];
    const isConfined = gate.isConfined || ("agent" in reviewer && reviewer.isConfined);
    const sandbox = isConfined ? sandboxForCheckout(home, site, lender, top) : undefined;
    takeSpare(spares, lender, top);
    try {
      await resetCheckout(lender, { ...site, cwd: top }, change!.tip, { cache });
      await fillSubmodules({ ...site, cwd: top }, lender.top);
      const inside = siteIn(site, top, gate, checkout);
      // Setup runs with the rights that it has in the gate's other checks.
      const setupSite = { ...inside, sandbox: gate.isConfined ? sandbox : undefined };
      const failure = setup !== null && await runStep(setupSite, "setup", setup, timeoutMs);
      return failure ? undecided(failure.text) : await this.#hear(ticket, site, { ...inside, sandbox }, reviewer);
    } finally {
      await sandbox?.close();
      await makeSpare(spares, lender, top, cache).catch(() => {});
    }
  }

  async #hear({ task, gate, work }: Ticket, outside: Site, site: Site, reviewer: Reviewer): Promise<Opinion> {
    const { desk } = this;
    const [change, passed, { timeoutMs }] = [work!.change!, commandsOf(gate), gate];
    const [brief, diff] = await Promise.all([
      desk.report("gate-brief", { task }),
      readDiff(outside, change.fork, change.tip),
    ]);
    if ("command" in reviewer) {
      if (diff.truncated) return undecided("the diff is over 2 MiB, so the review command would see only a part");
      return await reviewByCommand(site, reviewer.command, reviewDossier(brief, passed, diff.patch), timeoutMs);
    }
    const { reviewByAgent } = await import("../review/agent_review.ts");
    return await reviewByAgent(desk.context, site, {
      agent: reviewer.agent,
      prompt: reviewPrompt(brief, passed, change, diff),
      timeoutMs,
      budgetLeftUsd: brief.budgetLeftUsd,
      onSpent: (meter) => desk.report("gate-spent", { task, meter }),
    });
  }
}

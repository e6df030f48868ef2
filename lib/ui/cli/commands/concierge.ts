import { RoostError } from "../../../protocol/errors.ts";
import type { ConciergeStatus } from "../../../protocol/ops/concierge.ts";
import type { ArgsOf } from "../../../protocol/ops/mod.ts";
import { excerpt, plainText } from "../../../protocol/text.ts";
import { ordersText, statusText, undoneText } from "../../text/concierge.ts";
import { amount, duration, integer, parseId, parseText, usageError, word } from "../../text/flags.ts";
import { type Command, command } from "../command.ts";
import type { Context } from "../context.ts";

const ASK_TIMEOUT_MS = 120_000;

async function show(context: Context<unknown>, status: ConciergeStatus): Promise<void> {
  await context.print(status, () => statusText(status));
}

async function configure(context: Context<unknown>, settings: ArgsOf<"concierge">): Promise<void> {
  await show(context, await context.client.call("concierge", settings));
}

function oneOf<const Word extends string>(typed: string, words: Word[]): Word {
  const match = words.find((known) => known === typed.trim().toLowerCase());
  if (!match) throw usageError(`"${excerpt(typed, 40)}" is not one of ${words.join(", ")}`);
  return match;
}

export const commands: Command[] = [
  command({
    name: "concierge on",
    summary: "Start the concierge, an agent that watches the fleet for you",
    flags: {
      agent: word("NAME", "An agent whose own tools can be switched off: pi, the default, or claude"),
      model: word("MODEL", "Its model; by default the one it had last, else a small one of your provider's"),
    },
    details: "It has no shell and no files. It only suggests answers and proposes tasks, until you allow more.",
    example: "roost concierge on",
    async run(context) {
      await show(context, await (await import("../start_concierge.ts")).startConcierge(context));
    },
  }),
  command({
    name: "concierge off",
    summary: "Stop the concierge. Its policy, orders and cursor are kept",
    example: "roost concierge off",
    async run(context) {
      const { session } = await context.client.call("concierge-status", {});
      const status = await context.client.call("concierge", { on: false });
      if (session) await context.client.call("session", { session, until: "ended" }).catch(ignoreMissing);
      await show(context, status);
    },
  }),
  command({
    name: "concierge status",
    summary: "Show its policy, its spend and what is held back",
    example: "roost concierge status",
    run: async (context) => show(context, await context.client.call("concierge-status", {})),
  }),
  command({
    name: "concierge digest",
    summary: "Print the digest that it would get next; needs no model",
    example: "roost concierge digest",
    async run(context) {
      const result = await context.client.call("concierge-digest", {});
      await context.print(result, () => plainText(result.digest));
    },
  }),
  command({
    name: "concierge ask",
    summary: "Ask it something, and print its reply",
    positionals: "TEXT",
    flags: { timeout: duration("Give up after this long; 2m by default") },
    example: 'roost concierge ask "Why is api-fix taking so long?"',
    async run(context) {
      const { args: [text], flags: { timeout: waitMs = ASK_TIMEOUT_MS }, client } = context;
      const { id } = await client.call("concierge-ask", { text: parseText(text) });
      const ask = await client.call("concierge-asked", { id, waitMs });
      const { answer } = ask;
      if (answer === null) throw new RoostError("timeout", "No reply yet. `roost logs concierge` will show it");
      await context.print(ask, () => plainText(answer));
    },
  }),
  command({
    name: "concierge undo",
    summary: "Withdraw its last answer, and take the question back",
    example: "roost concierge undo",
    async run(context) {
      const undone = await context.client.call("concierge-undo", {});
      await context.print(undone, () => undoneText(undone));
    },
  }),
  command({
    name: "concierge answer",
    summary: "Set which questions it may answer: never, routine or always",
    positionals: "never|routine|always",
    details: "never: it only suggests. routine: it may pick one of a question's choices, but grants no permission.\n" +
      "always: it may answer any question, permission prompts included.",
    example: "roost concierge answer routine",
    run: (context) => configure(context, { answer: oneOf(context.args[0], ["never", "routine", "always"]) }),
  }),
  command({
    name: "concierge act",
    summary: "Let it stop and restart sessions, and add tasks without approval",
    positionals: "on|off",
    example: "roost concierge act on",
    run: (context) => configure(context, { act: oneOf(context.args[0], ["on", "off"]) === "on" }),
  }),
  command({
    name: "concierge budget",
    summary: "Set its limits",
    flags: {
      usd: amount("USD", "What it may spend in a day; 1 at first"),
      wakes: integer("How often it may be woken in an hour; 60 at first", { min: 1, max: 3600 }),
      heartbeat: duration("How often it looks in while work is unfinished; 15m at first, 0 for never"),
    },
    example: "roost concierge budget --usd 0.50 --wakes 30",
    run(context) {
      const { usd: budgetUsd, wakes: wakesPerHour, heartbeat: heartbeatMs } = context.flags;
      return configure(context, { budgetUsd, wakesPerHour, heartbeatMs });
    },
  }),
  command({
    name: "order add",
    summary: "Give the concierge a standing order, in plain words",
    positionals: "TEXT",
    flags: { when: word("WHEN", 'Wake it for this: "every 30m", "daily 09:00", "weekdays 09:00" or five cron fields') },
    example: 'roost order add "Sum up what was finished" --when "weekdays 17:00"',
    async run(context) {
      const { args: [text], flags: { when } } = context;
      const timeZone = when && new Intl.DateTimeFormat().resolvedOptions().timeZone;
      const { order } = await context.client.call("concierge-order", { action: "add", text, when, timeZone });
      await context.print(order, () => String(order!.id));
    },
  }),
  command({
    name: "order list",
    summary: "List the standing orders",
    example: "roost order list",
    async run(context) {
      const { orders } = await context.client.call("concierge-order", { action: "list" });
      await context.print(orders, () => ordersText(orders));
    },
  }),
  command({
    name: "order rm",
    summary: "Remove a standing order",
    positionals: "ID",
    example: "roost order rm 2",
    async run(context) {
      const { order } = await context.client.call("concierge-order", { action: "rm", id: parseId(context.args[0]) });
      await context.print(order, () => `Removed order ${order!.id}: ${excerpt(order!.text, 200)}`);
    },
  }),
];

/** An ended session may have been removed. */
function ignoreMissing(error: unknown): void {
  if (!(error instanceof RoostError && error.code === "not_found")) throw error;
}

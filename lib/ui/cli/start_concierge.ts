import { asConcierge } from "../../client/agents/as_concierge.ts";
import { findAgent } from "../../client/agents/find_agent.ts";
import { currentEnvironment } from "../../platform/environment.ts";
import { RoostError } from "../../protocol/errors.ts";
import type { ConciergeStatus } from "../../protocol/ops/concierge.ts";
import { cheapModelFor } from "./cheap_model.ts";
import type { Context } from "./context.ts";

/**
 * Turns the concierge on, with the agent and model that it had last unless others are named, and waits until it is up.
 * If it cannot start, it is left off.
 */
export async function startConcierge(context: Context<{ agent?: string; model?: string }>): Promise<ConciergeStatus> {
  const { client, flags, home } = context;
  const before = await client.call("concierge-status", {});
  const name = flags.agent ?? before.agent ?? "pi";
  const place = { cwd: process.cwd(), env: currentEnvironment() };
  const agent = findAgent(home, asConcierge({ name }), place);
  const model = flags.model ?? (name === before.agent ? before.model : null) ?? await cheapModelFor(agent, place.env);
  const status = await client.call("concierge", { on: true, agent: name, model, ...place });
  const { session } = await client.call("session", { session: status.session!, until: "started" });
  if (session.state !== "failed") return client.call("concierge-status", {});
  throw new RoostError("internal", `The concierge could not start: ${session.reason}`);
}

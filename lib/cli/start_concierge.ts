import process from "node:process";
import { currentEnvironment } from "../platform/environment.ts";
import { RoostError } from "../protocol/errors.ts";
import type { ConciergeStatus } from "../protocol/ops/concierge.ts";
import type { Context } from "./context.ts";

/** Turns the concierge on and waits until its agent is up. If it cannot start, it is left off. */
export async function startConcierge(context: Context<{ agent?: string; model?: string }>): Promise<ConciergeStatus> {
  const { client, flags: { agent, model } } = context;
  const launch = { agent, model, cwd: process.cwd(), env: currentEnvironment() };
  const status = await client.call("concierge", { on: true, ...launch });
  const { session } = await client.call("session", { session: status.session!, until: "started" });
  if (session.state !== "failed") return client.call("concierge-status", {});
  await client.call("concierge", { on: false });
  throw new RoostError("internal", `The concierge could not start: ${session.reason}`);
}

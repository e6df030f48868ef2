import { type AgentChoice, type Launch, parseAgentChoice } from "../../protocol/launch.ts";
import type { ArgsOf } from "../../protocol/ops/mod.ts";
import { amount, duration, type FlagValues, integer, toggle, usageError, word, words } from "../text/flags.ts";
import { GATE_FLAGS, gateFrom } from "./gate_flags.ts";
import { type Asked, LAUNCH_FLAGS, launchFrom, runsElsewhere, runsHere, vetSandbox } from "./launch.ts";

/** The flags that describe a pool, wherever it is started from. */
export const POOL_FLAGS = {
  jobs: integer("How many workers; the default is 1", { min: 1, short: "j" }),
  label: word("LABEL", "Take only tasks with this label"),
  attempts: integer("Tries at a task before it has failed; the default is 3", { min: 1 }),
  timeout: duration("Time for one attempt, not counting waits for your answers"),
  watch: toggle("Wait for new tasks instead of ending"),
  ...GATE_FLAGS,
  ...LAUNCH_FLAGS,
  agent: words(
    "NAME[:MODEL]",
    "Run this coding agent instead of a command; a later one takes over while an earlier is at its limit",
  ),
  host: words(
    "URL",
    "Run -j workers, and the checks, on ssh://HOST, k8s://CONTEXT/NAMESPACE, local or a host of config.json",
  ),
  env: words("NAME", "Send this variable of yours to the hosts, which get no other"),
  budget: amount("USD", "Stop the pool when its agents have spent this much"),
};

/** Each `--agent` is checked as if it were the only one. `--model` is the first one's. */
async function launchOfAgents(context: Asked<FlagValues<typeof POOL_FLAGS>>): Promise<Launch> {
  const { flags, home } = context;
  const [first, ...fallbacks] = (flags.agent ?? []).map(parseAgentChoice);
  const launchOf = ({ name, model }: Partial<AgentChoice>): Promise<Launch> =>
    launchFrom({ ...context, home, remark: (text) => context.remark(text), flags: { ...flags, agent: name, model } });
  const launch = await launchOf({ name: first?.name, model: flags.model ?? first?.model });
  const names = new Set([first?.name]);
  for (const fallback of fallbacks) {
    if (names.has(fallback.name)) {
      throw usageError(`--agent ${fallback.name} is given twice. A limit is the agent's, whatever its model`);
    }
    names.add(fallback.name);
    await launchOf(fallback);
  }
  return fallbacks.length > 0 ? { ...launch, agent: { ...launch.agent!, fallbacks } } : launch;
}

/** The pool that the user asked for, here and with this environment. */
export async function poolRequestFrom(context: Asked<FlagValues<typeof POOL_FLAGS>>): Promise<ArgsOf<"pool-start">> {
  const { jobs: workers, label, attempts, timeout: timeoutMs, watch, budget: budgetUsd } = context.flags;
  const launch = await launchOfAgents(context);
  if (budgetUsd && launch.command && !context.flags["review-agent"]) {
    throw usageError("--budget needs --agent or --review-agent: a plain command reports no cost");
  }
  const gate = await gateFrom(context, launch);
  if (launch.agent && gate?.worktree && launch.sandbox === undefined) {
    const fault = await vetSandbox(launch);
    if (fault && runsHere(context.flags)) {
      context.remark(`The agents run with no sandbox, so with all your rights: ${fault}`);
    }
    launch.sandbox = fault ? "unavailable" : "on";
  }
  const far = runsElsewhere(context.flags)
    ? await (await import("./host_flags.ts")).farTermsFrom(context, launch, gate)
    : undefined;
  return { ...launch, far, workers, label, attempts, timeoutMs, watch, budgetUsd, gate };
}

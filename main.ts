import { releaseJitSoon } from "./lib/platform/runtime.ts";
import type { Programs } from "./lib/ui/cli/programs.ts";

interface Entry {
  /** Resolves to the exit status. */
  main(args: string[], programs: Programs): Promise<number>;
}

/** Only what the subcommand needs is loaded: agents call the CLI constantly, and a fleet has a keeper per session. */
function load(subcommand: string | undefined): Promise<Entry> {
  if (subcommand === "keeper") return import("./lib/keeper/main.ts");
  if (subcommand === "outpost") return import("./lib/keeper/outpost/outpost_main.ts");
  if (subcommand === "step") return import("./lib/keeper/checks/step_main.ts");
  if (subcommand === "workshop") return import("./lib/keeper/workshop/workshop_main.ts");
  if (subcommand === "copy-store") return import("./lib/daemon/store/copy_main.ts");
  if (subcommand === "stress-agent") return import("./stress/agent/main.ts");
  if (subcommand === "sweep") return import("./lib/platform/scratch_home.ts");
  return import("./lib/ui/cli/main.ts");
}

const programs: Programs = {
  serve: async (...args) => (await import("./lib/daemon/server/serve.ts")).serve(...args),
  examineStore: async (path) => (await import("./lib/daemon/server/examine_store.ts")).examineStore(path),
  examineHost: async (...args) => (await import("./lib/keeper/envoy/examine_host.ts")).examineHost(...args),
  agentTerminal: async (...args) => (await import("./lib/keeper/agents/agent_terminal.ts")).runAgentTerminal(...args),
  stressScenarios: async () => (await import("./stress/scenarios/mod.ts")).SCENARIOS.map(({ name }) => name),
  stress: async (...args) => (await import("./stress/run_stress.ts")).runStress(...args),
};

releaseJitSoon();

// Bun looks its path up at the first read, and npm moves a running binary aside when it upgrades. A later first read
// would give a path that is about to be deleted, from which no daemon could be started again.
void process.execPath;

const args = process.argv.slice(2);
process.exit(await (await load(args[0])).main(args, programs));

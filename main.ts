import process from "node:process";

interface Entry {
  /** Resolves to the exit status. */
  main(args: string[]): Promise<number>;
}

/** Only what the subcommand needs is loaded: agents call the CLI constantly, and a fleet has a keeper per session. */
function load(subcommand: string | undefined): Promise<Entry> {
  if (subcommand === "keeper") return import("./lib/agents/keeper/main.ts");
  if (subcommand === "stress-agent") return import("./stress/agent/main.ts");
  if (subcommand === "sweep") return import("./stress/sandbox.ts");
  return import("./lib/cli/main.ts");
}

const args = process.argv.slice(2);
process.exit(await (await load(args[0])).main(args));

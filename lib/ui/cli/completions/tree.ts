/** The command table as every shell's script needs it. */
import type { Flag } from "../../text/flags.ts";
import type { Command } from "../command.ts";
import { COMMON_FLAGS } from "../parse.ts";
import { allCommands, GROUPS } from "../table_of_commands.ts";
import type { LiveKind } from "./live_values.ts";
import { SHELLS } from "./shells.ts";

/** What to offer for a word. Free text has none. */
export type Offer = { choices: readonly string[] } | { live: LiveKind } | "files" | "nothing";

export interface FlagCompletion {
  name: string;
  short: string | undefined;
  help: string;
  /** Undefined for a switch. */
  value: { name: string; offer: Offer } | undefined;
}

export interface CommandCompletion {
  name: string;
  flags: FlagCompletion[];
  /** Only the last may repeat. */
  positionals: { name: string; offer: Offer; repeats: boolean }[];
  takesCommand: boolean;
}

export interface CompletionTree {
  /** The words that may follow `roost` (under "") or a first word such as `task`, each with its summary. */
  families: Map<string, Map<string, string>>;
  commands: CommandCompletion[];
}

export async function completionTree(): Promise<CompletionTree> {
  const commands = [...(await allCommands()).values()].flat();
  const families: CompletionTree["families"] = new Map([["", new Map()]]);
  for (const { name, summary } of commands) {
    const [first = "", second] = name.split(" ");
    families.get("")!.set(first, second ? GROUPS.find(({ words }) => words.includes(first))!.title : summary);
    if (second) families.set(first, (families.get(first) ?? new Map()).set(second, summary));
  }
  return { families, commands: commands.filter(({ name }) => !families.has(name)).map(completionOf) };
}

function completionOf({ name, flags, positionals, takesCommand = false }: Command): CommandCompletion {
  return {
    name,
    takesCommand,
    flags: Object.entries({ ...flags, ...COMMON_FLAGS }).map(([flagName, flag]) => flagOf(name, flagName, flag)),
    positionals: (positionals?.split(" ") ?? []).map((shown) => {
      const bare = shown.replace(/[[\]…]/g, "");
      return { name: bare, offer: offerFor(name, bare), repeats: shown.includes("…") };
    }),
  };
}

function flagOf(command: string, name: string, { short, help, value, choices }: Flag<unknown>): FlagCompletion {
  if (!value) return { name, short, help, value: undefined };
  const offer = choices ? { choices } : offerFor(name === "name" ? "" : command, name === "agent" ? "AGENT" : value);
  return { name, short, help, value: { name: value, offer } };
}

/** Goes by what the usage line calls the word. */
function offerFor(command: string, placeholder: string): Offer {
  if (["FILE", "DIR", "FILE|FOLDER"].includes(placeholder)) return "files";
  if (placeholder.includes("|")) return { choices: placeholder.split("|") };
  if (placeholder === "SHELL") return { choices: Object.keys(SHELLS) };
  if (placeholder === "SESSION") return { live: "sessions" };
  if (placeholder === "AGENT") return { live: "agents" };
  if (placeholder === "SCENARIO") return { live: "scenarios" };
  if (placeholder === "NAME" && /^schedule (?!add)/.test(command)) return { live: "schedules" };
  if (!/^ID(,ID)?$/.test(placeholder)) return "nothing";
  if (command === "task reopen") return { live: "finished" };
  return command.startsWith("task ") ? { live: "tasks" } : command.startsWith("pool ") ? { live: "pools" } : "nothing";
}

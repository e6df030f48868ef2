import { TASK_VERBS } from "../../protocol/task_verbs.ts";
import type { Command } from "./command.ts";

export interface CommandGroup {
  /** Its heading in help. */
  title: string;
  /** The first words of its commands, so that only the right module is loaded. */
  words: string[];
  /** For a group that shares its first word with others: its second words. */
  verbs?: string[];
  load(): Promise<{ commands: Command[] }>;
}

/** The command table, in the order of `roost help --all`. */
export const GROUPS: CommandGroup[] = [
  {
    title: "The board",
    words: ["task"],
    verbs: ["add", "next", "edit"],
    load: () => import("./commands/task_change.ts"),
  },
  {
    title: "The board",
    words: ["task"],
    verbs: Object.keys(TASK_VERBS),
    load: () => import("./commands/task_verbs.ts"),
  },
  {
    title: "The board",
    words: ["task"],
    verbs: ["list", "show", "log", "wait", "export"],
    load: () => import("./commands/task_read.ts"),
  },
  { title: "The board", words: ["task"], verbs: ["import", "graph"], load: () => import("./commands/plans.ts") },
  { title: "Working the board", words: ["init", "trust"], load: () => import("./commands/project.ts") },
  { title: "Planning", words: ["plan"], load: () => import("./commands/planning.ts") },
  { title: "Working the board", words: ["hub"], load: () => import("./commands/hub.ts") },
  { title: "Working the board", words: ["web"], load: () => import("./commands/web.ts") },
  { title: "Working the board", words: ["work"], load: () => import("./commands/work.ts") },
  { title: "Working the board", words: ["pool"], load: () => import("./commands/pools.ts") },
  {
    title: "Working the board",
    words: ["task"],
    verbs: ["diff", "clean"],
    load: () => import("./commands/review.ts"),
  },
  { title: "Working the board", words: ["cost"], load: () => import("./commands/cost.ts") },
  { title: "Working the board", words: ["task"], verbs: ["attach"], load: () => import("./commands/attach.ts") },
  {
    title: "Sessions",
    words: ["run", "ps", "logs", "wait", "stop", "rm", "respawn", "pin", "unpin", "rename", "reorder"],
    load: () => import("./commands/sessions.ts"),
  },
  {
    title: "Questions and messages",
    words: ["inbox", "reply", "dismiss", "ask", "send", "peers", "watch"],
    load: () => import("./commands/talk.ts"),
  },
  { title: "Schedules", words: ["schedule"], load: () => import("./commands/schedules.ts") },
  { title: "The concierge", words: ["concierge", "order"], load: () => import("./commands/concierge.ts") },
  { title: "Agents that you start yourself", words: ["mcp", "setup"], load: () => import("./commands/agents.ts") },
  {
    title: "The daemon",
    words: ["serve", "status", "shutdown", "events", "backup"],
    load: () => import("./commands/daemon.ts"),
  },
  { title: "The daemon", words: ["service"], load: () => import("./commands/service.ts") },
  { title: "Checking and installing", words: ["demo"], load: () => import("./commands/demo.ts") },
  { title: "Checking and installing", words: ["doctor", "completions"], load: () => import("./commands/install.ts") },
  { title: "Checking and installing", words: ["stress"], load: () => import("./commands/stress.ts") },
];

/** The command that the typed words begin with. */
export async function findCommand([first = "", second = ""]: string[]): Promise<Command | undefined> {
  const group = GROUPS.find(({ words, verbs }) => words.includes(first) && (verbs?.includes(second) ?? true));
  const commands = (await group?.load())?.commands ?? [];
  return commands.find(({ name }) => name === `${first} ${second}`) ?? commands.find(({ name }) => name === first);
}

/** Every command, under its heading. */
export async function allCommands(): Promise<Map<string, Command[]>> {
  const byTitle = new Map<string, Command[]>();
  for (const { title, load } of GROUPS) {
    byTitle.set(title, [...new Set([...byTitle.get(title) ?? [], ...(await load()).commands])]);
  }
  return byTitle;
}

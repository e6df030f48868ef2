import { writeAll } from "../../platform/stdio.ts";
import { excerpt } from "../../protocol/text.ts";
import { VERSION } from "../../protocol/version.ts";
import { type Flag, usageError } from "../text/flags.ts";
import { isNear } from "../text/is_near.ts";
import { bold } from "../text/style.ts";
import type { Command } from "./command.ts";
import { COMMON_FLAGS, usageOf } from "./parse.ts";
import { allCommands, findCommand } from "./table_of_commands.ts";

/** The commands that bare `roost help` puts first, in the order in which a new user needs them. */
const FIRST_COMMANDS = [
  "demo",
  "init",
  "plan",
  "task add",
  "work",
  "hub",
  "status",
  "inbox",
  "task diff",
  "task merge",
];

const HELP_WORDS = ["help", "--help", "-h"];

function columns(rows: string[][]): string {
  const width = Math.max(...rows.map(([left]) => left!.length));
  return rows.map(([left, right]) => `  ${left!.padEnd(width)}  ${right}`).join("\n");
}

export function flagUsage(name: string, { short, value }: Flag<unknown>): string {
  return [short && `-${short},`, `--${name}`, value].filter(Boolean).join(" ");
}

export function helpFor(command: Command): string {
  const flags = Object.entries({ ...command.flags, ...COMMON_FLAGS }).map((
    [name, flag],
  ) => [flagUsage(name, flag), flag.help]);
  return [
    command.summary,
    `${bold("Usage:")} ${usageOf(command)}`,
    command.details,
    `${bold("Flags:")}\n${columns(flags)}`,
    `${bold("Example:")}\n${command.example.replace(/^/gm, "  ")}\n`,
  ].filter(Boolean).join("\n\n");
}

/** Answers words that name no command: with help where that was meant, else with a usage error. */
export async function helpInstead(words: string[]): Promise<number> {
  const [first, ...typedRest] = words;
  const print = (text: string): number => {
    writeAll(1, text);
    return 0;
  };
  if (["--version", "-V", "-v", "version"].includes(first!)) return print(`roost ${VERSION}\n`);
  const asksForHelp = HELP_WORDS.includes(first!);
  const rest = typedRest.filter((word) => word !== "--json" && !HELP_WORDS.includes(word));
  const [noun, verb] = asksForHelp ? rest : words;
  const named = asksForHelp ? await findCommand(rest) : undefined;
  if (named) return print(helpFor(named));

  const groups = await allCommands();
  if (noun === undefined) return print(overview(groups));
  if (asksForHelp && (noun === "--all" || noun === "all")) return print(everyCommand(groups));
  const commands = [...groups.values()].flat();
  const family = commands.filter(({ name }) => name.startsWith(`${noun} `));
  if (family.length > 0 && (verb === undefined || HELP_WORDS.includes(verb))) {
    const list = columns(family.map(({ name, positionals = "", summary }) => [`${name} ${positionals}`, summary]));
    const example = family[0]!.example.replace(/^/gm, "  ");
    return print(`${bold("Usage:")} roost ${noun} COMMAND\n\n${list}\n\n${bold("Example:")}\n${example}\n`);
  }
  const typed = family.length > 0 ? `${noun} ${verb}` : noun;
  const near = commands.find(({ name }) => name.endsWith(` ${typed}`) || isNear(name, typed));
  const advice = near
    ? `Did you mean \`roost ${near.name}\`?`
    : `See \`roost ${family.length > 0 ? `${noun} --help` : "help --all"}\``;
  throw usageError(`There is no command "${excerpt(typed, 40)}". ${advice}`);
}

const HEADING = `roost ${VERSION}: run a fleet of coding agents on a shared task board`;

/** Fits on one screen: the first commands with their summaries, and the others by their first word. */
function overview(groups: Map<string, Command[]>): string {
  const commands = [...groups.values()].flat();
  const first = FIRST_COMMANDS.map((name) => [name, commands.find((command) => command.name === name)!.summary]);
  const listed = new Set<string>();
  const others = [...groups].map(([title, members]) => {
    const words = new Set(
      members.filter(({ name }) => !FIRST_COMMANDS.includes(name)).map(({ name }) => name.split(" ")[0]!),
    ).difference(listed);
    for (const word of words) listed.add(word);
    const hasVerbs = (word: string): boolean => commands.some(({ name }) => name.startsWith(`${word} `));
    return [title, [...words].map((word) => hasVerbs(word) ? `${word} …` : word).join(", ")];
  });
  return [
    HEADING,
    `${bold("Usage:")} roost COMMAND [--json] [--help]`,
    `${bold("Start here")}\n${columns(first)}`,
    `${bold("More")}\n${columns(others.filter(([, words]) => words))}`,
    "`roost help COMMAND` explains one, with an example. `roost help --all` lists them all.\n",
  ].join("\n\n");
}

function everyCommand(groups: Map<string, Command[]>): string {
  const width = Math.max(...[...groups.values()].flat().map(({ name }) => name.length));
  const sections = [...groups].map(([title, commands]) =>
    `${bold(title)}\n${columns(commands.map(({ name, summary }) => [name.padEnd(width), summary]))}`
  );
  return `${[HEADING, ...sections].join("\n\n")}\n`;
}

import { RoostError } from "../../protocol/errors.ts";
import { excerpt } from "../../protocol/text.ts";
import { type Flag, toggle, usageError } from "../text/flags.ts";
import type { Command } from "./command.ts";

/** Every command takes these. */
export const COMMON_FLAGS = {
  json: toggle("Print JSON"),
  help: toggle("Show this help", "h"),
};

export interface Parsed {
  flags: Record<string, unknown>;
  args: string[];
  /** The words after `--`, for a command that takes a command line. */
  commandLine: string[];
}

export function usageOf({ name, positionals, flags, takesCommand }: Command): string {
  return ["roost", name, positionals, flags && "[FLAGS]", takesCommand && "[-- CMD…]"].filter(Boolean).join(" ");
}

/** `--name`, `--name=value`, `-j` or `-j4`. A dash and then a space, as a list's item begins, is text. */
const FLAG = /^(--[^=\s]+|-[^-\s])=?(.*)$/s;

/**
 * Reads the words after the command's name. `parseArgs` could split them, but loading `node:util` for it would add a
 * quarter to every call.
 */
export function parse(command: Command, typed: string[]): Parsed {
  const declared = Object.entries<Flag<unknown>>({ ...COMMON_FLAGS, ...command.flags });
  const lookUp = (shown?: string): typeof declared[number] | undefined =>
    declared.find(([name, { short }]) => shown === `--${name}` || (short && shown === `-${short}`));
  const parsed: Parsed = { flags: {}, args: [], commandLine: [] };
  for (let at = 0; at < typed.length && !parsed.flags.help; at++) {
    const word = typed[at]!;
    if (word === "--") {
      (command.takesCommand ? parsed.commandLine : parsed.args).push(...typed.slice(at + 1));
      break;
    }
    const [, shown, attached] = word.startsWith("-") && FLAG.exec(word) || [];
    if (shown === undefined) {
      parsed.args.push(word);
      continue;
    }
    const [name, flag] = lookUp(shown) ?? refuseFlag(command, shown);
    const isBare = word === shown;
    if (!flag.value && !isBare) throw usageError(`${shown} takes no value`);
    const value = flag.value && isBare ? typed[++at] : attached;
    if (value === undefined || (isBare && value.startsWith("--") && lookUp(value))) {
      throw usageError(`${shown} needs a value: ${shown} ${flag.value}`);
    }
    try {
      parsed.flags[name] = flag.parse(value, parsed.flags[name]);
    } catch (error) {
      throw error instanceof RoostError ? new RoostError(error.code, `${shown}: ${error.message}`) : error;
    }
  }
  if (!parsed.flags.help) checkCount(command, parsed.args);
  return parsed;
}

function refuseFlag({ name, takesCommand }: Command, shown: string): never {
  const advice = takesCommand ? "Put -- before the command to run" : "Put -- before text that begins with a dash";
  throw usageError(`\`roost ${name}\` has no flag ${excerpt(shown, 40)}. ${advice}, or see \`roost ${name} --help\``);
}

function checkCount(command: Command, args: string[]): void {
  const names = command.positionals?.split(" ") ?? [];
  const missing = names.filter((name) => !name.startsWith("["))[args.length];
  // To a shell script, and to bash, an unquoted `#7` begins a comment.
  const hint = command.name === "send" && args.length === 0 ? ". Put a task's '#7' in quotes" : "";
  if (missing) throw usageError(`${missing.replace("…", "")} is missing. Usage: ${usageOf(command)}${hint}`);
  const extra = names.some((name) => name.includes("…")) ? undefined : args[names.length];
  if (extra === undefined) return;
  const advice = command.takesCommand
    ? "Put -- before the command to run"
    : names.length > 0 && "Quote text that has spaces";
  throw usageError(
    [`"${excerpt(extra, 40)}" is one word too many`, advice, `Usage: ${usageOf(command)}`].filter(Boolean).join(". "),
  );
}

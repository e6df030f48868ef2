import { parseArgs } from "node:util";
import { RoostError } from "../protocol/errors.ts";
import { excerpt } from "../protocol/text.ts";
import type { Command, Flags } from "./command.ts";
import { toggle, usageError } from "./flags.ts";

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

/** @param typed The words after the command's name. */
export function parse(command: Command, typed: string[]): Parsed {
  const declared: Flags = { ...COMMON_FLAGS, ...command.flags };
  const options = Object.fromEntries(
    Object.entries(declared).map(([name, { value, short }]) => [
      name,
      { type: value ? "string" as const : "boolean" as const, ...short && { short } },
    ]),
  );
  // Not strict, so that a value may begin with a dash and the errors are roost's own.
  const { tokens } = parseArgs({ args: typed, options, strict: false, tokens: true });
  const parsed: Parsed = { flags: {}, args: [], commandLine: [] };
  if (tokens.some((token) => token.kind === "option" && token.name === "help")) {
    return { ...parsed, flags: { help: true } };
  }
  let positionals = parsed.args;
  for (const token of tokens) {
    if (token.kind === "positional") positionals.push(token.value);
    else if (token.kind === "option-terminator") positionals = command.takesCommand ? parsed.commandLine : parsed.args;
    else {
      const flag = Object.hasOwn(declared, token.name) ? declared[token.name] : undefined;
      const shown = excerpt(token.rawName, 40);
      if (!flag) {
        const advice = command.takesCommand
          ? "Put -- before the command to run"
          : "Put -- before text that begins with a dash";
        throw usageError(
          `\`roost ${command.name}\` has no flag ${shown}. ${advice}, or see \`roost ${command.name} --help\``,
        );
      }
      const isFlag = !token.inlineValue && Object.hasOwn(declared, /^--(.+)$/.exec(token.value ?? "")?.[1] ?? "");
      if (flag.value && (token.value === undefined || isFlag)) {
        throw usageError(`${shown} needs a value: ${shown} ${flag.value}`);
      }
      if (!flag.value && token.value !== undefined) throw usageError(`${shown} takes no value`);
      try {
        parsed.flags[token.name] = flag.parse(token.value ?? "", parsed.flags[token.name]);
      } catch (error) {
        throw error instanceof RoostError ? new RoostError(error.code, `${shown}: ${error.message}`) : error;
      }
    }
  }
  checkCount(command, parsed.args);
  return parsed;
}

function checkCount(command: Command, args: string[]): void {
  const names = command.positionals?.split(" ") ?? [];
  const missing = names.filter((name) => !name.startsWith("["))[args.length];
  if (missing) throw usageError(`${missing.replace("…", "")} is missing. Usage: ${usageOf(command)}`);
  const extra = names.some((name) => name.includes("…")) ? undefined : args[names.length];
  if (extra === undefined) return;
  const advice = command.takesCommand
    ? "Put -- before the command to run"
    : names.length > 0 && "Quote text that has spaces";
  throw usageError(
    [`"${excerpt(extra, 40)}" is one word too many`, advice, `Usage: ${usageOf(command)}`].filter(Boolean).join(". "),
  );
}

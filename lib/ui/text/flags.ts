/** The kinds of flag, and the parsers that positionals share with them. */
import { fs } from "../../platform/lazy_fs.ts";
import { parseDuration } from "../../protocol/duration.ts";
import { errnoOf, RoostError } from "../../protocol/errors.ts";
import { TEXT_MAX } from "../../protocol/limits.ts";
import type { LineComment } from "../../protocol/review.ts";
import { excerpt } from "../../protocol/text.ts";
import { parseId, parseList, usageError } from "./typed_values.ts";

export { parseId, parseList, usageError };

export interface Flag<Value> {
  help: string;
  /** What the flag's value is called in help, such as `DUR`. A flag without one is a switch. */
  value?: string;
  short?: string;
  /** Values to offer in completions. */
  choices?: readonly string[];
  /** Turns what was typed into the value. `earlier` is the value so far, when the flag is given again. */
  parse(typed: string, earlier: Value | undefined): Value;
}

// deno-lint-ignore no-explicit-any
export type Flags = Record<string, Flag<any>>;
export type FlagValues<Declared extends Flags> = {
  [Name in keyof Declared]?: Declared[Name] extends Flag<infer Value> ? Value : never;
};

/** Text as typed, or all of stdin for `-`, since an argument can hold less than a detail may. */
export function parseText(typed: string): string {
  if (typed !== "-") return typed;
  const bytes = new Uint8Array(TEXT_MAX + 1);
  let length = 0;
  for (let read = -1; read !== 0 && length < bytes.length;) {
    try {
      length += read = fs().readSync(0, bytes, length, bytes.length - length, null);
    } catch (error) {
      if (errnoOf(error) !== "EAGAIN") throw error;
    }
  }
  if (length > TEXT_MAX) throw new RoostError("limit", `stdin is longer than the limit of ${TEXT_MAX / 1024} KiB`);
  return new TextDecoder().decode(bytes.subarray(0, length));
}

export function toggle(help: string, short?: string): Flag<boolean> {
  return { help, short, parse: () => true };
}

export function word(value: string, help: string): Flag<string> {
  return { value, help, parse: (typed) => typed };
}

export function longText(help: string): Flag<string> {
  return { value: "TEXT", help: `${help}; - reads stdin`, parse: parseText };
}

/** May be given more than once. */
export function words(value: string, help: string): Flag<string[]> {
  return { value, help: `${help}; may be repeated`, parse: (typed, earlier = []) => [...earlier, typed] };
}

export function lineComments(help: string): Flag<LineComment[]> {
  return {
    value: "FILE:LINE:TEXT",
    help: `${help}; may be repeated`,
    parse: (typed, earlier = []) => [...earlier, parseLineComment(typed)],
  };
}

export function parseLineComment(typed: string): LineComment {
  const [, file, line, text] = /^(.+?):([1-9]\d{0,8}):\s*(\S.*)$/s.exec(typed) ?? [];
  if (!file) throw usageError(`"${excerpt(typed, 60)}" is no comment. Write it as FILE:LINE:TEXT`);
  return { file, line: Number(line), text: text! };
}

export function ids(help: string): Flag<number[]> {
  return { value: "ID,ID", help, parse: (typed, earlier = []) => [...earlier, ...parseList(typed).map(parseId)] };
}

export function duration(help: string): Flag<number> {
  return { value: "DUR", help, parse: parseDuration };
}

export function integer(
  help: string,
  { min = 0, max, short }: { min?: number; max?: number; short?: string } = {},
): Flag<number> {
  const parse = (typed: string): number => {
    const number = /^\s*\d{1,15}\s*$/.test(typed) ? Number(typed) : NaN;
    if (number >= min && number <= (max ?? Infinity)) return number;
    const range = max === undefined ? `${min} or more` : `from ${min} to ${max}`;
    throw usageError(`"${excerpt(typed, 40)}" is not a whole number, ${range}`);
  };
  return { value: max !== undefined && max < 10 ? `${min}-${max}` : "N", help, short, parse };
}

export function amount(value: string, help: string): Flag<number> {
  const parse = (typed: string): number => {
    const number = Number(/^\s*\$?(\d*\.?\d+)\s*$/.exec(typed)?.[1]);
    if (!number) throw usageError(`"${excerpt(typed, 40)}" is not a positive number, such as 2.50`);
    return number;
  };
  return { value, help, parse };
}

/** The flags of the commands that print a log. */
export const LOG_FLAGS = {
  follow: toggle("Keep printing until it ends", "f"),
  tail: integer("Print only the last N lines", { short: "n" }),
};

import type { Context } from "./context.ts";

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

/** One row of the command table. Parsing, help, completions and the CLI reference all derive from it. */
export interface Command<Declared extends Flags = Flags> {
  /** The words after `roost`, such as `task add`. */
  name: string;
  summary: string;
  /** Such as `ID TEXT`. `[NAME]` is optional and `ID…` repeats. */
  positionals?: string;
  /** Whether a command line to run may follow `--`. */
  takesCommand?: boolean;
  flags?: Declared;
  /** More to say in `--help`. */
  details?: string;
  example: string;
  /** Resolves to the exit status, or to nothing for success. A `RoostError` is printed and gives its own. */
  run(context: Context<FlagValues<Declared>>): Promise<number | void>;
}

export function command<Declared extends Flags = Record<never, never>>(declaration: Command<Declared>): Command {
  return declaration as Command;
}

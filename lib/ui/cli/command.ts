import type { Flags, FlagValues } from "../text/flags.ts";
import type { Context } from "./context.ts";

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

import { isTerminal, writeAll } from "../../platform/stdio.ts";
import { EXIT_STATUS, messageOf, RoostError } from "../../protocol/errors.ts";
import { plainText, printableJson } from "../../protocol/text.ts";
import { Context } from "./context.ts";
import { parse } from "./parse.ts";
import type { Programs } from "./programs.ts";
import { findCommand } from "./table_of_commands.ts";

/** Runs the command that was typed, and returns its exit status. */
export async function main(typed: string[], programs: Programs): Promise<number> {
  if (typed.length === 0 && isTerminal(0) && isTerminal(1)) return main(["hub"], programs);
  const words = typed[0] === "--json" ? withFlagAfterName(typed) : typed;
  let context: Context | undefined;
  try {
    const command = await findCommand(words);
    if (!command) return await (await import("./help.ts")).helpInstead(words);
    const parsed = parse(command, words.slice(command.name.split(" ").length));
    if (!parsed.flags.help) return await command.run(context = new Context(parsed, programs)) ?? 0;
    writeAll(1, (await import("./help.ts")).helpFor(command));
    return 0;
  } catch (thrown) {
    const { code, message } = thrown instanceof RoostError
      ? thrown
      : new RoostError("internal", [messageOf(thrown), context?.upgradeAdvice].filter(Boolean).join(". "));
    const ownWords = words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
    writeAll(
      2,
      ownWords.includes("--json") ? `${printableJson({ code, error: message })}\n` : `roost: ${plainText(message)}\n`,
    );
    return EXIT_STATUS[code] ?? 1;
  }
}

/** `roost --json task list` means `roost task list --json`. */
function withFlagAfterName([flag, ...words]: string[]): string[] {
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  return words.toSpliced(end, 0, flag!);
}

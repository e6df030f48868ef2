import { type ErrorCode, EXIT_STATUS } from "../../lib/protocol/errors.ts";
import type { Command } from "../../lib/ui/cli/command.ts";
import { flagUsage } from "../../lib/ui/cli/help.ts";
import { usageOf } from "../../lib/ui/cli/parse.ts";
import { allCommands } from "../../lib/ui/cli/table_of_commands.ts";
import { codeBlock, prose, table } from "./markdown.ts";

const MEANINGS: Record<ErrorCode, string> = {
  internal: "roost could not do it, as on a full disk. Nothing was changed, unless it says that the outcome is unknown",
  unreachable: "No daemon answered. Never on the wire",
  bad_request: "Wrong usage or a wrong argument",
  not_found: "There is no such task, session or other thing",
  conflict: "Its state or its holder does not allow it",
  blocked: "The task still waits on something",
  timeout: "There was nothing to take, or the wait ran out. Never on the wire",
  unsupported: "The op is unknown or closed to this caller, or the target cannot do it",
  unauthorized: "The session is not proved, or has ended",
  policy: "The user's settings forbid it",
  limit: "It is past a limit",
};

export function exitStatuses(): string {
  return table(
    ["Code", "Exit status", "Meaning"],
    Object.entries(EXIT_STATUS).map(([code, status]) => [`\`${code}\``, String(status), MEANINGS[code as ErrorCode]]),
  );
}

export async function commandIndex(): Promise<string> {
  const link = ({ name }: Command): string => `[\`${name}\`](#roost-${name.replaceAll(" ", "-")})`;
  const rows = [...await allCommands()].map(([title, commands]) => [title, commands.map(link).join(", ")]);
  return table(["Topic", "Commands"], rows);
}

export async function commandReference(): Promise<string> {
  return [...await allCommands()].flatMap(([title, commands]) => [`## ${title}`, ...commands.map(entry)]).join("\n\n");
}

function entry(command: Command): string {
  const { name, summary, details, flags, example } = command;
  const rows = Object.entries(flags ?? {}).map(([name, flag]) => [`\`${flagUsage(name, flag)}\``, prose(flag.help)]);
  return [
    `### roost ${name}`,
    `\`${usageOf(command)}\``,
    `${prose(summary)}.`,
    // Indented lines are laid out for a terminal, and keep their layout.
    ...details?.split(/((?:^ {2}.*\n?)+)/m).map((part, index) =>
      index % 2 ? codeBlock("text", part.trimEnd().replace(/^ {2}/gm, "")) : prose(part.trim())
    ) ?? [],
    rows.length > 0 && table(["Flag", "Meaning"], rows),
    codeBlock("sh", example),
  ].filter(Boolean).join("\n\n");
}

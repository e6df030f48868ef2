import { writeAll } from "../../../platform/stdio.ts";
import { excerpt } from "../../../protocol/text.ts";
import { usageError, word, words } from "../../text/flags.ts";
import { type Command, command } from "../command.ts";
import { SHELLS } from "../completions/shells.ts";

export const commands: Command[] = [
  command({
    name: "doctor",
    summary:
      "Check the home, the socket, the store, the config, git, the agents and the hosts, and say how to fix each",
    flags: { host: words("URL", "Check this host, and not those of config.json and roost.toml") },
    details: "It changes nothing here. It reads the whole store, which takes a while for a large one.\n" +
      "It reaches each host as a pool would, so it copies roost there, or starts a pod and deletes it.\n" +
      "It exits 1 if a check fails; a warning leaves it at 0.",
    example: "roost doctor",
    async run(context) {
      const { examine, renderFindings } = await import("../doctor/doctor.ts");
      const checks = await examine(context, context.flags.host);
      const ok = checks.every(({ status }) => status !== "fail");
      await context.print({ ok, checks }, () => renderFindings(checks));
      return ok ? 0 : 1;
    },
  }),
  command({
    name: "completions",
    summary: "Print the script that completes commands, flags, tasks and sessions in bash, zsh or fish",
    positionals: "SHELL",
    flags: { values: word("KIND", "Print the live values of one kind, as the script does at a Tab") },
    details: "To load it in every shell, add this line:\n" +
      '  ~/.bashrc                     eval "$(roost completions bash)"\n' +
      "  ~/.zshrc, after compinit      source <(roost completions zsh)\n" +
      "  ~/.config/fish/config.fish    roost completions fish | source",
    example: "roost completions fish > ~/.config/fish/completions/roost.fish",
    async run(context) {
      const { args: [typed], flags: { values } } = context;
      const shell = typed.toLowerCase().split("/").at(-1)!;
      if (!Object.hasOwn(SHELLS, shell)) {
        const known = Object.keys(SHELLS).join(", ");
        throw usageError(`There are no completions for "${excerpt(typed, 40)}". Choose from ${known}`);
      }
      if (values !== undefined) {
        return writeAll(1, await (await import("../completions/live_values.ts")).liveValues(context, values));
      }
      const { completionTree } = await import("../completions/tree.ts");
      const script = (await SHELLS[shell]!()).script(await completionTree());
      await context.print({ shell, script }, () => script);
    },
  }),
];

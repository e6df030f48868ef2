import { isTerminal } from "../../../platform/stdio.ts";
import { usageError } from "../../text/flags.ts";
import { type Command, command } from "../command.ts";

export const commands: Command[] = [
  command({
    name: "hub",
    summary: "Watch and steer the whole fleet on one live screen",
    details: "`roost` alone opens it too. The footer shows the keys that apply, and ? shows all.",
    example: "roost hub",
    async run(context) {
      if (context.json || !isTerminal(0) || !isTerminal(1)) {
        throw usageError("The hub needs a terminal. Scripts can use `roost inbox`, `roost ps` and `roost events -f`");
      }
      return await (await import("../../hub/run_hub.ts")).runHub(context.home, context.identity);
    },
  }),
];

import { RoostError } from "../../../protocol/errors.ts";
import { excerpt, oneLine } from "../../../protocol/text.ts";
import { usageError } from "../../text/flags.ts";
import { type Command, command } from "../command.ts";
import type { Context } from "../context.ts";

function load({ home, identity }: Context<unknown>): Promise<typeof import("../service/install_service.ts")> {
  if (identity || home.socketOfSession()) throw new RoostError("unsupported", "A session cannot manage the service");
  return import("../service/install_service.ts");
}

export const commands: Command[] = [
  command({
    name: "service install",
    summary: "Have systemd or launchd run the daemon from each login on",
    details:
      "A daemon that is running makes way, and its sessions go on. Restarting the service interrupts no agent.\n" +
      "The service keeps the path of this roost and your PATH, so run this again when either changes.",
    example: "roost service install",
    async run(context) {
      const { file, advice } = await (await load(context)).installService(context.home);
      await context.print({ file }, () => `Wrote ${oneLine(file)}, and started the service\n${advice}`);
    },
  }),
  command({
    name: "service uninstall",
    summary: "Remove the service; sessions go on, and commands start the daemon on demand again",
    example: "roost service uninstall",
    async run(context) {
      const file = await (await load(context)).uninstallService(context.home) ?? null;
      await context.print({ file }, () => file ? `Removed ${oneLine(file)}` : "No service is installed for this home");
    },
  }),
  command({
    name: "service show",
    summary: "Print the unit or the property list that `service install` would write",
    positionals: "[MANAGER]",
    details: "MANAGER is systemd or launchd. The default is this system's.",
    example: "roost service show launchd",
    async run(context) {
      const manager = context.args.at(0)?.toLowerCase();
      if (manager !== undefined && manager !== "systemd" && manager !== "launchd") {
        throw usageError(`There is no service for "${excerpt(manager, 40)}". Choose systemd or launchd`);
      }
      const { file, text } = (await load(context)).serviceOf(context.home, manager);
      await context.print({ file, text }, () => text.trimEnd());
    },
  }),
];

import { toggle } from "../../text/flags.ts";
import { type Command, command } from "../command.ts";

export const commands: Command[] = [
  command({
    name: "demo",
    summary: "Watch an example repository go from a plan to verified, merged commits",
    details: "It needs git, but no model and no key. It works in a temporary home, and leaves nothing behind.",
    flags: { web: toggle("Take the user's part yourself, in a browser: answer, comment on lines and merge") },
    example: "roost demo\nroost demo --web",
    run: async ({ json, flags }) => (await import("../run_demo.ts")).runDemo(json, flags.web),
  }),
];

import { type Command, command } from "../command.ts";

export const commands: Command[] = [
  command({
    name: "demo",
    summary: "Watch an example repository go from a plan to verified, merged commits",
    details: "It needs git, but no model and no key. It works in a temporary home, and leaves nothing behind.",
    example: "roost demo",
    run: async ({ json }) => (await import("../run_demo.ts")).runDemo(json),
  }),
];

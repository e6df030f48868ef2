import { toggle, word } from "../../text/flags.ts";
import { type Command, command } from "../command.ts";

export const commands: Command[] = [
  command({
    name: "mcp",
    summary: "Serve the board's tools over stdio, to an agent that speaks MCP",
    flags: {
      name: word("NAME", "What to call the agent in the fleet; the default comes from its own name"),
      pi: toggle("Speak to roost's pi extension instead, which starts this by itself"),
    },
    details: "The agent joins the fleet as a peer, and its claims go back when it ends.\n" +
      "Inside a session it acts as that session. It never has the user's powers.",
    example: "claude mcp add --scope user roost -- roost mcp",
    async run({ home, flags: { name, pi } }) {
      if (pi) await (await import("../../mcp/pi_link.ts")).servePiLink(home, name);
      else await (await import("../../mcp/mcp_server.ts")).serveMcp(home, name);
    },
  }),
  command({
    name: "setup",
    summary: "Give the board's tools to an agent that you start yourself",
    positionals: "AGENT",
    details: "AGENT is pi, claude, codex, gemini or opencode. For pi this installs an extension; for the others it\n" +
      "registers `roost mcp` through their own command. Agents that roost starts need none of this.",
    example: "roost setup claude",
    async run(context) {
      const done = (await import("../../mcp/set_up.ts")).setUp(context.home, context.args[0]);
      await context.print(done, () => {
        if (!done.changed) return `${done.agent} has an MCP server named roost already. Remove it to register this one`;
        const what = "file" in done ? `Wrote ${done.file}` : `Ran ${done.command.join(" ")}`;
        return `${what}\n${done.agent} joins the fleet from its next start`;
      });
    },
  }),
];

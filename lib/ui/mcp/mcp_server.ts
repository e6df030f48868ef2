import { CLIENT_INFO_META_KEY, type Implementation, Server, type Tool } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { ToolHost } from "../../client/tools/tool_host.ts";
import type { Home } from "../../platform/home.ts";
import { excerpt } from "../../protocol/text.ts";
import { VERSION } from "../../protocol/version.ts";

const CLIENT_NAME_MAX = 40;

/**
 * Serves roost's tools over stdio until stdin ends.
 *
 * @param name The peer's name. By default it is made from the MCP client's.
 */
export async function serveMcp(home: Home, name: string | undefined): Promise<void> {
  const host = new ToolHost(home, name ?? "mcp");
  // The low-level server, since the daemon checks the arguments and its refusals say more than a schema's would.
  serveStdio(() => {
    const server = new Server({ name: "roost", version: VERSION }, { capabilities: { tools: {} } });
    const join = async (envelope?: object): Promise<void> => {
      // Newer clients have no handshake, and name themselves in each request.
      const named = (envelope as Record<string, Implementation> | undefined)?.[CLIENT_INFO_META_KEY];
      const client = excerpt((named ?? server.getClientVersion())?.name ?? "", CLIENT_NAME_MAX);
      if (!name && client) host.name = `${client.replace(/-mcp-client$/, "")}-mcp`;
      // A failure is told to the model at its first call.
      if (!host.isKept) await host.join().catch(() => {});
    };
    server.oninitialized = join;
    server.setRequestHandler("tools/list", async (_, { mcpReq }) => {
      await join(mcpReq.envelope);
      return {
        tools: host.list().map(({ name, description, readOnly, parameters }): Tool => ({
          name,
          description,
          inputSchema: parameters as Tool["inputSchema"],
          annotations: { readOnlyHint: readOnly },
          // Claude Code otherwise hides a tool until the model searches for it.
          _meta: { "anthropic/alwaysLoad": true },
        })),
      };
    });
    server.setRequestHandler("tools/call", async ({ params }, { mcpReq }) => {
      const { text, isError } = await host.run(params.name, params.arguments ?? {}, mcpReq.signal);
      return { content: [{ type: "text", text }], isError };
    });
    return server;
  });
  await new Promise((resolve) => process.stdin.once("end", resolve).once("close", resolve));
}

/** A model on loopback whose replies a test writes. Agents make side requests, so script by content, not by order. */
import { DIALECTS, type Message, type Tool } from "./dialects.ts";

/** What every reply uses. At the prices in `agent_home.ts`, that is `REPLY_COST_USD` for pi and opencode. */
export const REPLY_TOKENS = { input: 1000, output: 100 };
export const REPLY_COST_USD = 0.011;

export interface ModelRequest {
  model: string;
  system: string;
  /** The names of the tools on offer, with whatever prefix the agent gives them. */
  tools: string[];
  messages: Message[];
  /** Every user message of the conversation, as one text. */
  said: string;
  /** What the user said last. */
  prompt: string;
  /** The results of the tools called since `prompt`. Its length is the step that the turn has reached. */
  results: string[];
}

export type Reply =
  | { text: string }
  /** `tool` needs no prefix. One that is not on offer is called all the same. */
  | { tool: string; args?: object }
  /** A call of the agent's own shell tool. */
  | { shell: string }
  | { status: number; error: string; type?: string; headers?: Record<string, string>; more?: object };

/** No reply means the text "OK". */
export type Script = (request: ModelRequest) => Reply | undefined | Promise<Reply | undefined>;

export interface Model extends AsyncDisposable {
  url: string;
  /** Every request that offered tools, oldest first. Side requests, such as for a title, offer none. */
  requests: ModelRequest[];
}

const SHELL_TOOLS: Record<string, (command: string) => object> = {
  bash: (command) => ({ command, description: "Run it" }),
  Bash: (command) => ({ command }),
  exec_command: (cmd) => ({ cmd }),
  run_shell_command: (command) => ({ command }),
};

/**
 * @example
 * await using model = startModel(({ prompt, results }) =>
 *   prompt.includes("Task #1") ? [{ shell: "touch a" }, { tool: "task_done", args: { id: 1 } }][results.length] : undefined
 * );
 */
export function startModel(script: Script): Model {
  const requests: ModelRequest[] = [];
  const closing = Promise.withResolvers<undefined>();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (http) => {
    const { pathname } = new URL(http.url);
    const dialect = DIALECTS.find(({ path }) => path.test(pathname));
    if (!dialect) return Response.json({ error: { message: `No such path: ${pathname}` } }, { status: 404 });
    const body = await http.json();
    const tools = dialect.tools(body);
    const request = describe(body.model ?? pathname, dialect.messages(body), tools);
    if (tools.length > 0) requests.push(request);
    const scripted = tools.length > 0 ? await Promise.race([script(request), closing.promise]) : undefined;
    const reply = scripted ?? { text: "OK" };
    if ("status" in reply) {
      const error = { type: reply.type ?? "error", code: reply.status, message: reply.error, ...reply.more };
      return Response.json({ type: "error", error }, { status: reply.status, headers: reply.headers });
    }
    const output = "text" in reply ? reply : { call: { id: `call_${crypto.randomUUID()}`, ...callOf(reply, tools) } };
    const events = dialect.events({ ...output, tokens: REPLY_TOKENS }, body);
    if (pathname.endsWith(":generateContent")) return Response.json(events[0]);
    const stream = events.map((event) =>
      `${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`
    );
    return new Response(stream.join(""), { headers: { "content-type": "text/event-stream" } });
  });
  return {
    url: `http://127.0.0.1:${server.addr.port}`,
    requests,
    async [Symbol.asyncDispose]() {
      closing.resolve(undefined);
      await server.shutdown();
    },
  };
}

function describe(model: string, messages: Message[], tools: Tool[]): ModelRequest {
  const texts = (from: Message[], role: string) => from.filter((m) => m.role === role).map(({ text }) => text);
  // Claude Code puts reminders of its own among the user's messages.
  const isPrompt = ({ role, text }: Message) => role === "user" && !/^(<system-reminder>|$)/.test(text);
  const last = messages.findLastIndex(isPrompt);
  return {
    model,
    system: texts(messages, "system").join("\n"),
    tools: tools.map(({ name }) => name),
    messages,
    said: texts(messages, "user").join("\n"),
    prompt: messages[last]?.text ?? "",
    results: texts(messages.slice(last + 1), "tool"),
  };
}

function callOf(reply: { tool: string; args?: object } | { shell: string }, tools: Tool[]) {
  if ("shell" in reply) {
    const name = tools.find(({ name }) => name in SHELL_TOOLS)?.name ?? "bash";
    return { name, args: SHELL_TOOLS[name]!(reply.shell) };
  }
  const tool = tools.find(({ name }) => name === reply.tool || new RegExp(`roost_+${reply.tool}$`).test(name));
  return { ...tool ?? { name: reply.tool }, args: reply.args ?? {} };
}

// deno-lint-ignore-file no-explicit-any
/** The four provider APIs that the agents speak, each as a reader of requests and a writer of streamed replies. */

export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  text: string;
}

export interface Tool {
  name: string;
  namespace?: string;
}

/** What a reply comes to: some text, or one call. */
export interface Output {
  text?: string;
  call?: Tool & { id: string; args: object };
  tokens: { input: number; output: number };
}

export interface Dialect {
  path: RegExp;
  messages(body: any): Message[];
  tools(body: any): Tool[];
  events(output: Output, body: any): object[];
}

function textOf(content: any): string {
  if (Array.isArray(content)) return content.map(textOf).filter(Boolean).join("\n");
  return typeof content === "string" ? content : content?.text ?? "";
}

const roleOf = (role: string) => ({ developer: "system", model: "assistant" }[role] ?? role) as Message["role"];

const chatCompletions: Dialect = {
  path: /\/chat\/completions$/,
  messages: (body) => body.messages.map(({ role, content }: any) => ({ role: roleOf(role), text: textOf(content) })),
  tools: (body) => (body.tools ?? []).map((tool: any) => ({ name: tool.function.name })),
  events({ text, call, tokens }, { model }) {
    const chunk = (delta: object, finish_reason: string | null) => ({
      id: "chat",
      object: "chat.completion.chunk",
      created: 1,
      model,
      choices: [{ index: 0, delta, finish_reason }],
    });
    const tool_calls = call &&
      [{
        index: 0,
        id: call.id,
        type: "function",
        function: { name: call.name, arguments: JSON.stringify(call.args) },
      }];
    const usage = {
      prompt_tokens: tokens.input,
      completion_tokens: tokens.output,
      total_tokens: tokens.input + tokens.output,
    };
    return [
      chunk({ role: "assistant", content: text, tool_calls }, null),
      { ...chunk({}, call ? "tool_calls" : "stop"), usage },
    ];
  },
};

const anthropicMessages: Dialect = {
  path: /\/v1\/messages$/,
  messages: (body) => [
    { role: "system", text: textOf(body.system) },
    ...body.messages.flatMap(({ role, content }: any) =>
      [content].flat().map((part) =>
        part.type === "tool_result" ? { role: "tool", text: textOf(part.content) } : { role, text: textOf(part) }
      )
    ),
  ],
  tools: (body) => (body.tools ?? []).map(({ name }: any) => ({ name })),
  events: ({ text, call, tokens }, { model }) => [
    {
      type: "message_start",
      message: {
        id: `msg_${crypto.randomUUID()}`,
        type: "message",
        role: "assistant",
        model,
        content: [],
        usage: { input_tokens: tokens.input, output_tokens: 0 },
      },
    },
    {
      type: "content_block_start",
      index: 0,
      content_block: call ? { type: "tool_use", id: call.id, name: call.name, input: {} } : { type: "text", text: "" },
    },
    {
      type: "content_block_delta",
      index: 0,
      delta: call
        ? { type: "input_json_delta", partial_json: JSON.stringify(call.args) }
        : { type: "text_delta", text },
    },
    { type: "content_block_stop", index: 0 },
    {
      type: "message_delta",
      delta: { stop_reason: call ? "tool_use" : "end_turn" },
      usage: { output_tokens: tokens.output },
    },
    { type: "message_stop" },
  ],
};

const responses: Dialect = {
  path: /\/responses$/,
  messages: (body) => [
    { role: "system", text: body.instructions ?? "" },
    ...body.input.map((item: any) =>
      item.type?.endsWith("_output")
        ? { role: "tool", text: textOf(item.output) }
        : { role: roleOf(item.role ?? "assistant"), text: textOf(item.content) }
    ),
  ],
  // Codex offers tools even when it only wants a title, which it asks for in a fixed format.
  tools: (body) =>
    body.text?.format
      ? []
      : (body.tools ?? body.input.flatMap((item: any) => item.tools ?? [])).flatMap((tool: any) =>
        tool.type === "namespace"
          ? tool.tools.map(({ name }: any) => ({ name, namespace: tool.name }))
          : [{ name: tool.name ?? tool.type }]
      ),
  events({ text, call, tokens }) {
    const id = crypto.randomUUID();
    const message = { type: "message", id, role: "assistant", content: [{ type: "output_text", text }] };
    const usage = {
      input_tokens: tokens.input,
      output_tokens: tokens.output,
      total_tokens: tokens.input + tokens.output,
    };
    const body = call
      ? [{
        type: "response.output_item.done",
        item: {
          call_id: call.id,
          name: call.name,
          namespace: call.namespace,
          // Codex's own models call every tool from a script, which they give to `exec` as plain text.
          ..."script" in call.args
            ? { type: "custom_tool_call", input: call.args.script }
            : { type: "function_call", arguments: JSON.stringify(call.args) },
        },
      }]
      : [
        { type: "response.output_item.added", item: { ...message, content: [] } },
        { type: "response.output_text.delta", item_id: id, delta: text },
        { type: "response.output_item.done", item: message },
      ];
    return [{ type: "response.created", response: { id } }, ...body, {
      type: "response.completed",
      response: { id, usage },
    }];
  },
};

const gemini: Dialect = {
  path: /:(streamG|g)enerateContent$/,
  messages: (body) => [
    { role: "system", text: textOf(body.systemInstruction?.parts) },
    ...body.contents.flatMap(({ role, parts }: any) =>
      parts.map((part: any) =>
        part.functionResponse
          ? { role: "tool", text: Object.values(part.functionResponse.response).map(textOf).join("\n") }
          : { role: roleOf(role), text: textOf(part) }
      )
    ),
  ],
  tools: (body) =>
    (body.tools ?? []).flatMap((tool: any) => tool.functionDeclarations ?? []).map(({ name }: any) => ({ name })),
  events: ({ text, call, tokens }) => [{
    candidates: [{
      content: { role: "model", parts: [call ? { functionCall: { name: call.name, args: call.args } } : { text }] },
      finishReason: "STOP",
    }],
    usageMetadata: {
      promptTokenCount: tokens.input,
      candidatesTokenCount: tokens.output,
      totalTokenCount: tokens.input + tokens.output,
    },
  }],
};

export const DIALECTS = [chatCompletions, anthropicMessages, responses, gemini];

import { receiveDeliveries } from "../../client/deliveries.ts";
import { deliveryText } from "../../client/delivery_text.ts";
import { Reporter } from "../../client/reporter.ts";
import { ToolHost } from "../../client/tools/tool_host.ts";
import type { Home } from "../../platform/home.ts";
import { writeAll } from "../../platform/stdio.ts";
import { messageOf } from "../../protocol/errors.ts";
import { LineReader } from "../../protocol/line_reader.ts";

/** What the extension sends. */
type FromPi =
  | { type: "call"; id: string; name: string; args: Record<string, unknown> }
  | { type: "cancel"; id: string }
  | { type: "ack"; id: number }
  | { type: "state"; state: "working" | "idle" }
  | { type: "spent"; tokens: number; costUsd: number };

/** roost's end of the pi extension. It runs until stdin ends. Unlike MCP, it can bring pi a message. */
export async function servePiLink(home: Home, name = "pi"): Promise<void> {
  const send = (record: object): void => writeAll(1, `${JSON.stringify(record)}\n`);
  const calls = new Map<string, AbortController>();
  const unread = new Map<number, () => void>();
  let reporter: Reporter | undefined;
  const host = new ToolHost(home, name, (client) => {
    reporter = new Reporter(client);
    receiveDeliveries(client, (delivery) =>
      new Promise((acknowledge) => {
        unread.set(delivery.id, acknowledge);
        send({ type: "delivery", id: delivery.id, text: deliveryText(delivery) });
      }));
  });

  async function handle(record: FromPi): Promise<void> {
    switch (record.type) {
      case "call": {
        const { id, name, args } = record;
        calls.set(id, new AbortController());
        send({ type: "result", id, ...await host.run(name, args, calls.get(id)!.signal) });
        return void calls.delete(id);
      }
      case "cancel":
        return calls.get(record.id)?.abort();
      case "ack":
        unread.get(record.id)?.();
        return void unread.delete(record.id);
      case "state":
        return reporter?.state(record.state);
      case "spent":
        return reporter?.spent(record.tokens, record.costUsd);
    }
  }

  send({ type: "tools", tools: host.list() });
  if (!host.isKept) host.join().catch((error) => send({ type: "warning", text: messageOf(error) }));
  const reader = new LineReader();
  for await (const chunk of process.stdin) reader.push(chunk, (line) => handle(JSON.parse(line)));
}

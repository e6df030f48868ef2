// roost's extension for pi. `roost setup pi` writes this file and replaces it; delete it to take pi off the board.
// It holds no rules of its own: it passes JSON lines between pi and `roost mcp --pi`. SETTINGS is on the last line.
import { spawn } from "node:child_process";

export default function (pi) {
  // A pi that roost runs is given a copy of its own.
  if (!SETTINGS.managed && process.env.ROOST_TOOL_SET) return;
  for (const name of SETTINGS.ownVariables ?? []) delete process.env[name];
  const calls = new Map();
  /** Deliveries that pi has been handed but has not yet put into the conversation. */
  const unread = new Map();
  let link;

  const send = (record) => link?.stdin.write(`${JSON.stringify(record)}\n`);

  function register({ name, description, parameters }) {
    pi.registerTool({
      name,
      label: name,
      description,
      parameters,
      async execute(id, args, signal) {
        if (!link) throw new Error("roost's tools have stopped. /reload starts them again");
        signal?.addEventListener("abort", () => send({ type: "cancel", id }), { once: true });
        send({ type: "call", id, name, args });
        const { text, isError } = await new Promise((resolve) => calls.set(id, resolve));
        calls.delete(id);
        if (isError) throw new Error(text);
        return { content: [{ type: "text", text }], details: {} };
      },
    });
  }

  function hand({ id, text }, triggerTurn) {
    const message = { customType: "roost", content: text, display: true, details: { id } };
    pi.sendMessage(message, { triggerTurn, deliverAs: "steer" });
  }

  pi.on("session_start", (_event, ctx) =>
    new Promise((ready) => {
      const [program, ...args] = SETTINGS.command;
      const child = link = spawn(program, args, {
        cwd: ctx.cwd,
        env: { ...process.env, ...SETTINGS.env },
        stdio: "pipe",
      });
      let [partial, complaint] = ["", ""];
      child.stdin.on("error", () => {});
      child.stderr.on("data", (text) => complaint = (complaint + text).slice(-1000));
      child.stdout.setEncoding("utf8").on("data", (text) => {
        const lines = (partial + text).split("\n");
        partial = lines.pop();
        for (const record of link === child ? lines.map((line) => JSON.parse(line)) : []) {
          if (record.type === "tools") ready(record.tools.forEach(register));
          else if (record.type === "result") calls.get(record.id)?.(record);
          else if (record.type === "warning") ctx.ui.notify(`roost: ${record.text}`, "warning");
          else if (record.type === "delivery") {
            unread.set(record.id, record);
            hand(record, true);
          }
        }
      });
      const ended = (cause) => {
        ready();
        for (const answer of calls.values()) answer({ text: `roost's tools have stopped: ${cause}`, isError: true });
        if (link !== child) return;
        link = undefined;
        ctx.ui.notify(`roost: ${cause}`, "warning");
      };
      child.on("error", (error) => ended(error.message));
      child.on("close", (code) => ended(complaint.trim() || `exit code ${code}`));
    }));

  pi.on("session_shutdown", async () => {
    const child = link;
    link = undefined;
    if (child) await new Promise((resolve) => child.once("close", resolve).stdin.end());
  });

  // A keeper reads all the rest from pi's RPC events.
  if (SETTINGS.managed) return;
  pi.on("agent_start", () => void send({ type: "state", state: "working" }));
  pi.on("agent_settled", (_event, ctx) => {
    send({ type: "state", state: "idle" });
    // Escape empties pi's queue. What was in it joins the conversation without starting the work that was just stopped.
    if (ctx.hasPendingMessages()) return;
    for (const delivery of unread.values()) {
      hand(delivery, false);
      read(delivery.id);
    }
  });
  pi.on("message_end", ({ message }) => {
    if (message.customType === "roost") read(message.details.id);
    if (message.usage) send({ type: "spent", tokens: message.usage.totalTokens, costUsd: message.usage.cost.total });
  });

  function read(id) {
    if (unread.delete(id)) send({ type: "ack", id });
  }
}

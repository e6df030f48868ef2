import { inboxItems } from "../../../client/pages.ts";
import { FOREVER_MS } from "../../../protocol/duration.ts";
import { RoostError } from "../../../protocol/errors.ts";
import type { MessageStatus } from "../../../protocol/shapes.ts";
import { counted, oneLine, plainText } from "../../../protocol/text.ts";
import { duration, integer, parseId, parseText, words } from "../../text/flags.ts";
import { inboxEntries, stillBusy } from "../../text/fleet.ts";
import { dim, STATE_PAINT } from "../../text/style.ts";
import { renderTable } from "../../text/table.ts";
import { type Command, command } from "../command.ts";
import type { Context } from "../context.ts";

const INBOX_ROWS = 30;

const timeout = duration("Give up after this long");

function requireSession(context: Context<unknown>, name: string, advice: string): void {
  if (!context.identity && !context.home.socketOfSession()) {
    throw new RoostError("unsupported", `\`roost ${name}\` works only inside a session. ${advice}`);
  }
}

function describe({ id, state }: MessageStatus, to: string): string {
  return oneLine(`Message ${id} is ${state === "queued" ? "queued for" : "delivered to"} ${to}`);
}

export const commands: Command[] = [
  command({
    name: "inbox",
    summary: "List what needs you: questions, reviews, notices and failures",
    flags: { limit: integer(`At most N items; ${INBOX_ROWS} by default, and all in JSON`, { min: 1 }) },
    example: "roost inbox",
    async run(context) {
      const { items, total } = await inboxItems(
        context.client,
        context.flags.limit ?? (context.json ? Infinity : INBOX_ROWS),
      );
      const more = total > items.length ? [dim(`${total - items.length} more not shown: add --limit ${total}`)] : [];
      await context.print(items, () => [...inboxEntries(items), ...more].join("\n\n") || "Nothing needs you");
    },
  }),
  command({
    name: "reply",
    summary: "Answer a session's question, or give it an instruction",
    positionals: "SESSION TEXT",
    flags: { question: integer("Answer this question, and not the session's oldest", { min: 1 }) },
    details: 'A choice may be given by its number. A permission is refused with a reason as "no: REASON".',
    example: 'roost reply api-fix "Use Postgres"',
    async run(context) {
      const { args: [name, text], flags } = context;
      const { session, question, message } = await context.client.call("reply", {
        session: name,
        text: parseText(text),
        question: flags.question,
      });
      await context.print(
        { ...session, answered: question, message },
        () => message ? describe(message, session.name) : oneLine(`Answered ${session.name}: ${question?.answer}`),
      );
    },
  }),
  command({
    name: "dismiss",
    summary: "Remove a notice from the inbox, or all notices",
    positionals: "[ID]",
    example: "roost dismiss 3",
    async run(context) {
      const [id] = context.args;
      const result = await context.client.call("dismiss", { id: id === undefined ? undefined : parseId(id) });
      await context.print(result, () => `Dismissed ${counted(result.dismissed, "notice")}`);
    },
  }),
  command({
    name: "ask",
    summary: "Inside a session: ask the user, wait, and print the answer",
    positionals: "QUESTION",
    flags: { choice: words("CHOICE", "An answer to offer"), timeout },
    details: "After a timeout (exit 6) the question stays open, and asking it again picks up its answer.",
    example: 'roost ask "Which database?" --choice Postgres --choice SQLite',
    async run(context) {
      requireSession(context, "ask", "It is how an agent asks you");
      const { args: [text], flags: { choice: choices, timeout: waitMs = FOREVER_MS }, client } = context;
      client.options.persistent = waitMs === FOREVER_MS;
      const { question } = await client.call("ask", { question: parseText(text), choices, waitMs });
      const { answer } = question;
      if (answer === null) {
        throw new RoostError("timeout", "No answer yet. The question stays open: ask it again to wait on");
      }
      await context.print(question, () => plainText(answer));
    },
  }),
  command({
    name: "send",
    summary: "Send a message to a session, or to whoever works a task",
    positionals: "SESSION TEXT",
    flags: { wait: duration("Wait this long for it to be delivered; exit 6 if it is still queued") },
    details: "Agents take messages, and plain commands do not. A message is stored until the session has read it.\n" +
      "A SESSION of '#7', in quotes, means whoever works task 7, now or next. The task keeps the message as a note.\n" +
      "To answer a session's question, use `roost reply`.",
    example: 'roost send api-fix "The schema has changed: pull first"\nroost send \'#7\' "Use the existing parser"',
    async run(context) {
      const { args: [session, text], flags: { wait: waitMs }, client } = context;
      let { message } = await client.call("send", { session, text: parseText(text) });
      if (message.caveat) context.remark(message.caveat);
      if (waitMs) ({ message } = await client.call("sent", { id: message.id, waitMs }));
      await context.print(message, () => describe(message, session));
      if (waitMs && message.state === "queued") context.remark("It was not read in time, and stays queued");
      return waitMs && message.state === "queued" ? 6 : 0;
    },
  }),
  command({
    name: "peers",
    summary: "Inside a session: list the live sessions",
    example: "roost peers",
    async run(context) {
      requireSession(context, "peers", "Use `roost ps`");
      const { peers } = await context.client.call("peers", {});
      await context.print(peers, () =>
        renderTable(peers, [
          { title: "ID", text: ({ id }) => id },
          { title: "NAME", text: ({ name, you }) => you ? `${name} (you)` : name, flexible: true },
          { title: "STATE", text: ({ state }) => state, paint: ({ state }) => STATE_PAINT[state] },
          { title: "MESSAGES", text: ({ messages }) => messages ? "yes" : "no" },
          { title: "TASK", text: ({ task }) => task ? `#${task}` : "" },
          { title: "DOING", text: ({ summary }) => summary ?? "", flexible: true },
        ]));
    },
  }),
  command({
    name: "watch",
    summary: "Inside a session: wait until another is idle or has ended",
    positionals: "SESSION",
    flags: { timeout },
    example: "roost watch tests --timeout 10m",
    async run(context) {
      requireSession(context, "watch", "Use `roost wait`");
      const { args: [session], flags: { timeout: waitMs = FOREVER_MS } } = context;
      const { timedOut, ...seen } = await context.client.call("watch", { session, waitMs });
      if (timedOut) throw new RoostError("timeout", `Timed out: ${stillBusy(seen)}`);
      await context.print(seen, () => oneLine(`${seen.name} is ${seen.state}`));
    },
  }),
];

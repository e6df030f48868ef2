import { SILENT_MS } from "../../protocol/limits.ts";
import { type FeedEntry, hasEnded, type InboxItem, type Session } from "../../protocol/shapes.ts";
import { excerpt, oneLine, repositoryName } from "../../protocol/text.ts";
import { bold, dim, green, magenta, type Paint, plain, red, STATE_PAINT, yellow } from "./style.ts";
import { renderTable } from "./table.ts";
import { age, clock, dollars, indented } from "./text.ts";

const INBOX_TEXT_MAX_LINES = 12;

/** The colour of the feed's entries that a reader looks for. */
const WHY_PAINT = new Map([["done", green], ["fail", red], ["failed", red], ["crash", red], ["ask", yellow], [
  "review",
  magenta,
]]);

/** The one line that says what a session is up to. */
export function doingOf(session: Session): string {
  const asks = session.question && `asks: ${excerpt(session.question, 200)}`;
  if (asks || session.trouble) return [session.trouble, asks].filter(Boolean).join("; ");
  if (session.reason) {
    return hasEnded(session)
      ? session.reason
      : `${session.reason}; ${session.pid === null && session.host === null ? "restarting" : "stopping"}`;
  }
  if (session.kind === "worker" && session.state === "idle") return "waits for a task";
  return session.summary ?? session.command ?? "";
}

/** Why a wait on this session has not ended. */
export function stillBusy({ name, state }: Pick<Session, "name" | "state">): string {
  return `${name} ${state === "idle" ? "has not finished" : `is still ${state}`}`;
}

/** An exit code alone does not say which of several ended commands this was. */
function doingInTable(session: Session): string {
  const { kind, pid, command } = session;
  return kind === "command" && hasEnded(session) && pid !== null ? `${doingOf(session)}: ${command}` : doingOf(session);
}

export function sessionTable(sessions: Session[]): Promise<string> {
  return renderTable(sessions, [
    { title: "ID", text: ({ id, pinned }) => pinned ? `${id}*` : id },
    { title: "NAME", text: ({ name }) => name, flexible: true },
    { title: "HOST", text: ({ host }) => host ?? "", flexible: true },
    { title: "STATE", text: ({ state }) => state, paint: ({ state }) => STATE_PAINT[state] },
    { title: "TASK", text: ({ task }) => task ? `#${task}` : "" },
    { title: "ON IT", text: ({ taskSince }) => taskSince ? age(taskSince) : "" },
    {
      title: "QUIET",
      text: ({ state, outputAt }) => state === "working" && outputAt ? age(outputAt) : "",
      paint: ({ outputAt }) => outputAt && Date.now() - outputAt >= SILENT_MS ? yellow : dim,
    },
    { title: "AGE", text: ({ startedAt }) => age(startedAt), paint: () => dim },
    {
      title: "SANDBOX",
      text: ({ sandbox }) => sandbox ?? "",
      paint: ({ sandbox }) => sandbox === "unavailable" ? yellow : dim,
    },
    { title: "COST", text: ({ costUsd }) => costUsd ? dollars(costUsd) : "" },
    { title: "DOING", text: doingInTable, flexible: true, paint: (session) => hasEnded(session) ? dim : plain },
  ]);
}

/** What happened, without the time. */
export function describeEntry({ kind, why, who, task, subject, text }: FeedEntry, paint: Paint = plain): string {
  const about = kind === "task" ? `#${task} ${subject ?? ""}` : subject ?? "";
  const isNamed = who === subject || text?.endsWith(` by ${who}`);
  const head = [about, !isNamed && `(by ${who})`].filter(Boolean).join(" ");
  return `${paint(oneLine(`${kind} ${why}`).padEnd(17))} ${oneLine(text ? `${head}: ${text}` : head)}`;
}

export function feedLine(entry: FeedEntry): string {
  return `${dim(`${String(entry.seq).padStart(5)}  ${clock(entry.at)}`)}  ${
    describeEntry(entry, WHY_PAINT.get(entry.why))
  }`;
}

/** The board's short name, or its whole path where another of `items` is on a board of the same name. */
function boardName(board: string, items: readonly InboxItem[]): string {
  const name = repositoryName(board);
  return items.some((other) => other.board !== board && other.board.endsWith(`/${name}`)) ? oneLine(board) : name;
}

export function inboxEntries(items: InboxItem[]): string[] {
  const oneOfEachBoard = [...new Map(items.map((item) => [item.board, item])).values()];
  return items.map((item) => inboxEntry(item, item.board && boardName(item.board, oneOfEachBoard)));
}

function inboxEntry(item: InboxItem, repository: string): string {
  const { id, session, task, choices, suggestion } = item;
  const subject = oneLine(item.host ? `${item.subject} on ${item.host}` : item.subject);
  const answer = `roost reply ${session} ${choices.length > 0 ? "CHOICE" : "TEXT"} --question ${id}`;
  const on = task ? ` (on #${task})` : "";
  const kinds: Record<InboxItem["kind"], [Paint, string, string]> = {
    question: [yellow, `${subject} asks${on}`, answer],
    permission: [yellow, `${subject} asks permission${on}`, answer],
    review: [magenta, `#${id} ${subject} awaits review`, `roost task diff ${id}, then merge ${id} or back ${id} NOTE`],
    approval: [magenta, `#${id} ${subject} awaits approval`, `roost task approve ${id}, or drop ${id}`],
    plan: [magenta, `Plan ${id}: ${subject}`, `roost plan show ${id}, then approve, edit, change or drop`],
    failed: [red, `#${id} ${subject} failed`, `roost task log ${id}, then reopen ${id} or drop ${id}`],
    notice: [plain, `${subject} says`, `roost dismiss ${id}`],
  };
  const [paint, headline, next] = kinds[item.kind];
  const lines = indented(item.text).split("\n");
  // What the user is asked to decide is never cut.
  const hidden = item.kind === "review" || item.kind === "failed"
    ? Math.max(0, lines.length - INBOX_TEXT_MAX_LINES)
    : 0;
  return [
    `${bold(paint(headline))}  ${dim(`${repository ? `in ${repository}, ` : ""}${age(item.at)} ago`)}`,
    // The first line states the error, and the last ones are the end of the output.
    lines[0],
    hidden > 0 && dim(`  … ${hidden} more lines: roost task show ${id}`),
    lines.slice(1 + hidden).join("\n"),
    ...choices.map((choice, index) => `  ${index + 1}. ${oneLine(choice)}`),
    suggestion && `  The concierge suggests: ${oneLine(suggestion)}`,
    dim(`  → ${next}`),
  ].filter(Boolean).join("\n");
}

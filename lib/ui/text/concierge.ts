import { formatDuration } from "../../protocol/duration.ts";
import type { AnswerPolicy, ConciergeStatus, Order, Undone } from "../../protocol/ops/concierge.ts";
import { counted, excerpt, oneLine } from "../../protocol/text.ts";
import { bold, dim, yellow } from "./style.ts";
import { age, clock, dollars } from "./text.ts";

const ANSWERS: Record<AnswerPolicy, string> = {
  never: "it only suggests",
  routine: "it may pick one of a question's choices, but grants no permission",
  always: "it may answer any question, permission prompts included",
};

export function statusText(status: ConciergeStatus): string {
  const { on, session, state, agent, model, answer, act, line, lineAt, heldBack, pending, heartbeatMs } = status;
  const waiting = [
    pending.events && counted(pending.events, "event"),
    pending.orders && counted(pending.orders, "due order"),
    pending.messages && counted(pending.messages, "message"),
  ].filter(Boolean).join(", ");
  const acts = act
    ? "on: it may stop and restart sessions, and add, drop and release tasks"
    : "off: it only proposes to add, drop or release a task";
  const rows: [string, string | false | null][] = [
    ["Answer", `${answer}: ${ANSWERS[answer]}`],
    ["Act", acts],
    ["Spent", `${dollars(status.spentTodayUsd)} of ${dollars(status.budgetUsd)} today`],
    ["Wakes", `${status.wakesLastHour} of ${status.wakesPerHour} in the last hour`],
    ["Heartbeat", heartbeatMs ? `every ${formatDuration(heartbeatMs)} while work is unfinished` : "none"],
    ["Orders", status.orders > 0 && String(status.orders)],
    ["Pending", waiting],
    ["Held back", heldBack && yellow(oneLine(`until ${clock(heldBack.until)}: ${heldBack.reason}`))],
    ["Said", line && `${oneLine(line)} ${dim(`(${age(lineAt!)} ago)`)}`],
  ];
  const head = on
    ? `${bold("The concierge is on")}: ${oneLine([agent, model, session, state].filter(Boolean).join(", "))}`
    : `${bold("The concierge is off")}. ${dim("`roost concierge on` starts it")}`;
  return [head, ...rows.filter(([, text]) => text).map(([label, text]) => `  ${dim(label.padEnd(10))} ${text}`)].join(
    "\n",
  );
}

/** Not a table, which would cut the orders short. */
export function ordersText(orders: Order[]): string {
  if (orders.length === 0) return "No standing orders. `roost order add TEXT` gives one";
  return orders.map(({ id, by, when, nextAt, text }) => {
    const next = nextAt !== null && (nextAt <= Date.now() ? "due now" : `next ${clock(nextAt)}`);
    const facts = [by === "user" ? "yours" : "the concierge's", when, next].filter(Boolean).join(", ");
    return `${String(id).padStart(3)}  ${dim(oneLine(`(${facts})`))} ${oneLine(text)}`;
  }).join("\n");
}

export function undoneText({ question: { id, session, text }, answer, told, reopened }: Undone): string {
  const fate = !reopened
    ? `${session} has moved on, so it was not told. Check what it did: roost logs ${session}`
    : told
    ? `${session} is told to disregard it.`
    : `${session} takes no messages, so it could not be told. \`roost respawn ${session}\` starts it afresh.`;
  return [
    `Withdrew the answer "${excerpt(answer, 200)}" to "${excerpt(text, 200)}"`,
    fate,
    ...reopened ? [dim(`→ roost reply ${session} TEXT --question ${id}`)] : [],
  ].join("\n");
}

import * as z from "zod";
import { HUB, IDENTIFIED, KEEPER, SESSIONS } from "../roles.ts";
import type { InboxItem, MessageStatus, Question, Session, SessionState } from "../shapes.ts";
import * as field from "./fields.ts";
import { op, returns } from "./op.ts";

/** What one session may know of another. Task and summary show only on the same board. */
export type Peer = Pick<Session, "id" | "name" | "state" | "task" | "summary"> & { messages: boolean; you: boolean };

const { session, waitMs } = field;

/** Messages between sessions, and questions to the user. */
export const talkOps = {
  send: op({
    summary: "Send a message to a session, or to whoever works a task",
    args: z.strictObject({
      session: session.describe("A session's id or name, or #ID for a task"),
      text: field.someText,
    }),
    result: returns<{ message: MessageStatus }>("{message: {id, to, state, caveat?}}"),
    callers: IDENTIFIED,
    changes: true,
  }),
  sent: op({
    summary: "Tell whether a message that you sent is queued or delivered",
    args: z.strictObject({ id: field.id, waitMs }),
    result: returns<{ message: MessageStatus }>("{message: {id, to, state}}"),
    callers: IDENTIFIED,
    changes: false,
  }),
  ack: op({
    summary: "Confirm that a delivery has arrived, so that it is not pushed again",
    args: z.strictObject({ id: field.id }),
    result: returns<Record<never, never>>("{}"),
    callers: SESSIONS,
    changes: true,
  }),
  peers: op({
    summary: "List the live sessions",
    args: z.strictObject({}),
    result: returns<{ peers: Peer[] }>("{peers: [{id, name, state, task, summary, messages, you}]}"),
    callers: SESSIONS,
    changes: false,
  }),
  watch: op({
    summary: "Be told once when a session is idle or has ended: by a delivery or, with `waitMs`, by the answer",
    args: z.strictObject({ session, waitMs }),
    result: returns<{ id: string; name: string; state: SessionState; timedOut: boolean }>(
      "{id, name, state, timedOut}",
    ),
    callers: SESSIONS,
    changes: true,
  }),
  ask: op({
    summary: "Ask the user. The question stays open past the wait; asking it again waits on",
    args: z.strictObject({
      question: field.someText,
      choices: field.list(field.title, 32).optional(),
      kind: z.enum(["question", "permission"]).default("question"),
      waitMs,
    }),
    result: returns<{ question: Question }>("{question}, whose `answer` is null while it is open"),
    callers: [...SESSIONS, "check"],
    changes: true,
  }),
  unask: op({
    summary: "Withdraw an open question that the agent no longer waits on",
    args: z.strictObject({ question: field.someText }),
    result: returns<Record<never, never>>("{}"),
    callers: KEEPER,
    changes: true,
  }),
  reply: op({
    summary: "Answer a session's oldest open question or, if it has none, give it an instruction",
    args: z.strictObject({
      session,
      text: field.someText,
      question: field.id.optional().describe("Answer this question and no other"),
    }),
    result: returns<{ session: Session; question: Question | null; message: MessageStatus | null }>(
      "{session, question, message}",
    ),
    callers: HUB,
    changes: true,
  }),
  inbox: op({
    summary: "List what needs the user, on every board: questions, reviews, notices and failures",
    args: z.strictObject({ cursor: z.tuple([field.count, field.count]).optional(), limit: field.pageLimit }),
    result: returns<{ items: InboxItem[]; total: number; cursor: [number, number] | null }>("{items, total, cursor}"),
    callers: HUB,
    changes: false,
  }),
  dismiss: op({
    summary: "Remove a notice from the inbox, or all of them",
    args: z.strictObject({ id: field.id.optional() }),
    result: returns<{ dismissed: number }>("{dismissed}"),
    callers: HUB,
    changes: true,
  }),
};

import * as z from "zod";
import { ORDER_MAX } from "../limits.ts";
import { HUB, KEEPER, LEADERS, type Role } from "../roles.ts";
import type { Question, Session, SessionState } from "../shapes.ts";
import * as field from "./fields.ts";
import { op, returns } from "./op.ts";

/** Which questions the concierge may answer: none, those that offer choices and are no permission, or all. */
export type AnswerPolicy = "never" | "routine" | "always";

export interface ConciergeStatus {
  on: boolean;
  /** Its session and that session's state. Null while it is off. */
  session: string | null;
  state: SessionState | null;
  agent: string | null;
  model: string | null;
  answer: AnswerPolicy;
  act: boolean;
  /** The last thing that it said, as one line. */
  line: string | null;
  lineAt: number | null;
  wakesLastHour: number;
  wakesPerHour: number;
  spentTodayUsd: number;
  budgetUsd: number;
  /** 0 for none. */
  heartbeatMs: number;
  /** What its next digest would bring it. */
  pending: { events: number; orders: number; messages: number };
  /** Why it is not woken just now, and until when. */
  heldBack: { reason: string; until: number } | null;
  orders: number;
}

export interface Order {
  id: number;
  text: string;
  by: "user" | "concierge";
  when: string | null;
  timeZone: string | null;
  /** In the past while the order is due and has not reached the concierge. */
  nextAt: number | null;
  createdAt: number;
}

export interface ConciergeAsk {
  id: number;
  /** Null until the concierge has replied. */
  answer: string | null;
}

export interface Undone {
  question: Question;
  /** The answer that was withdrawn. */
  answer: string;
  /** Whether the session could be sent word of it. */
  told: boolean;
  /** False when the asker has moved on. */
  reopened: boolean;
}

const CONCIERGE: readonly Role[] = ["concierge"];
const status = returns<ConciergeStatus>(
  "{on, session, state, agent, model, answer, act, line, lineAt, wakesLastHour, wakesPerHour, spentTodayUsd, " +
    "budgetUsd, heartbeatMs, pending, heldBack, orders}",
);
const ask = returns<ConciergeAsk>("{id, answer}, where `answer` is null until it has replied");
const oneSession = returns<{ session: Session }>("{session}");
const oneQuestion = returns<{ question: Question }>("{question}");
const question = field.id.describe("The question's number");
const justSession = z.strictObject({ session: field.session });

/** Every change to the concierge's status is in the feed, as the kind `concierge` or `order`, or as its session's. */
export const conciergeOps = {
  concierge: op({
    summary: "Turn the concierge on or off, or set its policy or budgets. What is not given stays as it is",
    args: z.strictObject({
      on: field.flag,
      agent: field.name.optional().describe("With `on`; the default is pi"),
      model: field.name.optional().describe("With `on`"),
      cwd: field.launch.cwd,
      env: field.launch.env,
      answer: z.enum(["never", "routine", "always"]).optional(),
      act: field.flag,
      wakesPerHour: field.id.max(3600).optional(),
      budgetUsd: z.number().positive().max(1e6).optional().describe("For each day"),
      heartbeatMs: field.durationMs.optional().describe("0 for none"),
    }),
    result: status,
    callers: HUB,
    changes: true,
  }),
  "concierge-status": op({
    summary: "Tell the concierge's policy, spend and latest line, and what is held back",
    args: z.strictObject({}),
    result: status,
    callers: HUB,
    changes: false,
  }),
  "concierge-digest": op({
    summary: "Show the digest that the concierge would get next. It moves no cursor",
    args: z.strictObject({}),
    result: returns<{ digest: string; after: number; cursor: number }>("{digest, after, cursor}"),
    callers: HUB,
    changes: false,
  }),
  "concierge-ask": op({
    summary: "Ask the concierge something; `concierge-asked` gives its reply",
    args: z.strictObject({ text: field.someText }),
    result: ask,
    callers: HUB,
    changes: true,
  }),
  "concierge-asked": op({
    summary: "Wait for the concierge's reply to an ask",
    args: z.strictObject({ id: field.id, waitMs: field.waitMs }),
    result: ask,
    callers: HUB,
    changes: false,
  }),
  "concierge-undo": op({
    summary: "Withdraw the concierge's last answer, and give the question back to the user",
    args: z.strictObject({}),
    result: returns<Undone>("{question, answer, told, reopened}"),
    callers: HUB,
    changes: true,
  }),
  "concierge-order": op({
    summary: "Add, list or remove standing orders. The concierge can remove only its own",
    args: z.strictObject({
      action: z.enum(["add", "list", "rm"]).default("list"),
      text: field.line(ORDER_MAX).optional(),
      when: field.name.optional().describe("`every 30m`, `daily 09:00`, `weekdays 09:00` or five cron fields"),
      timeZone: field.name.optional().describe("Such as Europe/Berlin; the default is the daemon's"),
      id: field.id.optional(),
    }),
    result: returns<{ order: Order | null; orders: Order[] }>("{order, orders}: the one added or removed, and all"),
    callers: LEADERS,
    changes: true,
  }),
  "concierge-tell": op({
    summary: "Put a notice in the user's inbox",
    args: z.strictObject({ text: field.someText }),
    result: returns<Record<never, never>>("{}"),
    callers: CONCIERGE,
    changes: true,
  }),
  "concierge-read": op({
    summary: "Read the end of a session's transcript",
    args: justSession,
    result: returns<{ text: string }>("{text}"),
    callers: CONCIERGE,
    changes: false,
  }),
  "concierge-suggest": op({
    summary: "Show the user a suggested answer beside an open question",
    args: z.strictObject({ question, text: field.title }),
    result: oneQuestion,
    callers: CONCIERGE,
    changes: true,
  }),
  "concierge-answer": op({
    summary: "Answer an open question, if the policy allows it",
    args: z.strictObject({ question, text: field.someText }),
    result: oneQuestion,
    callers: CONCIERGE,
    changes: true,
  }),
  "concierge-stop": op({
    summary: "Stop a session, if the policy allows it",
    args: justSession,
    result: oneSession,
    callers: CONCIERGE,
    changes: true,
  }),
  "concierge-restart": op({
    summary: "Start a session again as it was started before, if the policy allows it",
    args: justSession,
    result: oneSession,
    callers: CONCIERGE,
    changes: true,
  }),
  "concierge-rested": op({
    summary: "Tell that the concierge has finished with a digest, and what it said last or why it failed",
    args: z.strictObject({ text: field.text, failed: field.flag }),
    result: returns<Record<never, never>>("{}"),
    callers: KEEPER,
    changes: true,
  }),
};

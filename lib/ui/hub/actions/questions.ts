import type { InboxItem } from "../../../protocol/shapes.ts";
import { excerpt } from "../../../protocol/text.ts";
import type { Hub } from "../hub.ts";
import type { Action, Binding } from "./action.ts";
import { askToResume, resumable } from "./pools.ts";

const CHOICE_KEYS = 9;

async function answer({ id, session, subject }: InboxItem, text: string, hub: Hub): Promise<string> {
  const { question } = await hub.change("reply", { session: session!, question: id, text });
  return `Answered ${subject}: ${excerpt(question?.answer ?? text, 60)}`;
}

export function openAnswerForm(item: InboxItem, hub: Hub): void {
  const choices = item.kind === "permission" && item.choices.includes("no")
    ? [...item.choices, "no: REASON"]
    : item.choices;
  hub.openForm({
    title: `Answer ${item.subject}`,
    intro: excerpt(item.text, 200),
    verb: "answer",
    fields: [{ name: "text", label: "Answer", isLong: true, hint: choices.join(", ") }],
    submit: ({ text }) => answer(item, text, hub),
  });
}

export function choiceBindings(item: InboxItem, hub: Hub): Binding[] {
  return item.choices.slice(0, CHOICE_KEYS).map((choice, index) => ({
    key: String(index + 1),
    label: excerpt(choice, 16),
    run: () => answer(item, choice, hub),
  }));
}

export const QUESTION_ACTIONS: Action<InboxItem>[] = [
  { key: "r", label: "answer", help: "Answer in your own words", run: openAnswerForm },
  {
    key: "s",
    label: "as suggested",
    help: "Give the answer that the concierge suggests",
    applies: ({ suggestion }) => suggestion !== null,
    run: (item, hub) => answer(item, item.suggestion!, hub),
  },
  {
    key: "o",
    label: "session",
    help: "Go to the session that asks",
    isMinor: true,
    run: ({ session }, hub) => hub.showSession(session!),
  },
];

export const NOTICE_ACTIONS: Action<InboxItem>[] = [
  {
    key: "U",
    label: "resume pool",
    help: "Resume the pool that it is about",
    applies: ({ pool }, hub) => resumable(pool, hub) !== undefined,
    run: ({ pool }, hub) => askToResume(resumable(pool, hub)!, hub),
  },
  {
    key: "x",
    label: "dismiss",
    help: "Dismiss the notice",
    run: ({ id }, hub) => hub.change("dismiss", { id }).then(() => "Dismissed"),
  },
  {
    key: "o",
    label: "session",
    help: "Go to the session that it is about",
    applies: ({ session }) => session !== null,
    run: ({ session }, hub) => hub.showSession(session!),
  },
];

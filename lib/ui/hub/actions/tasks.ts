import type { Phase } from "../../../protocol/shapes.ts";
import { type Verb, type VerbName, VERBS } from "../../../protocol/task_verbs.ts";
import { excerpt } from "../../../protocol/text.ts";
import { isOffered } from "../../app/offers.ts";
import { answerOf, endOf } from "../../app/task_verbs.ts";
import { capitalized } from "../../text/text.ts";
import { taskSubject } from "../detail.ts";
import type { Hub } from "../hub.ts";
import type { Action } from "./action.ts";
import { TAKEOVER_ACTIONS } from "./takeover.ts";
import { openAssignForm, openEditForm } from "./task_forms.ts";

/** What both the board and the inbox know of a task. */
export interface TaskRef {
  id: number;
  title: string;
  phase: Phase;
  /** It is the concierge's, and awaits approval. */
  isProposed: boolean;
  /** The user has taken it over. */
  isTaken?: boolean;
  wasAttempted: boolean;
}

const named = ({ id, title }: TaskRef): string => `#${id} ${excerpt(title, 50)}`;

/** The key of a verb of the protocol's table. It asks for the verb's text, or for a yes, as the verb declares. */
function actionOf(
  name: VerbName,
  verb: Verb,
  offer: NonNullable<Verb["hub"]>,
): Action<TaskRef> {
  const { key, label, confirms, isMinor } = offer;
  const text = Object.entries(verb.args).find(([, { positional }]) => positional)?.[0];
  const perform = async (task: TaskRef, hub: Hub, args: object): Promise<string> => {
    const result = await hub.change(`task.${name}` as "task.reopen", { id: task.id, ...args });
    if (task.phase === "review" && result.task.phase !== "review") hub.closeZoom();
    if (verb.awaits) hub.say(`${answerOf(name, result).sentence}…`, "plain");
    const { sentence, output, news = [] } = await endOf(hub.live.client, name, result);
    return output === undefined ? sentence : [`Task ${task.id} is yours, in ${output}.`, ...news].join(" ");
  };
  return {
    key,
    label,
    isMinor,
    help: verb.summary,
    applies: (task) => isOffered(offer, task),
    run(task, hub) {
      // The commit is read now, so that the verb is refused if the task moves on while the user decides.
      const pinned = verb.args.commit ? { commit: hub.detail.commitShownOf(task.id) } : {};
      const title = `${capitalized(label)} ${named(task)}`;
      if (text) {
        const fields = [{ name: "text", label: capitalized(text === "text" ? name : text), isLong: true }];
        return hub.openForm({
          title,
          verb: label,
          fields,
          submit: (values) => perform(task, hub, { [text]: values.text }),
        });
      }
      // The refusal of an old commit is no news in the feed, and the user must be shown the new one.
      const run = (): Promise<string> =>
        perform(task, hub, pinned).catch((error) => {
          hub.detail.refresh();
          throw error;
        });
      return confirms?.includes(task.phase) && !(task.isTaken && name === "take")
        ? hub.confirm(`${title}?`, label, run)
        : run();
    },
  };
}

export const TASK_ACTIONS: Action<TaskRef>[] = [
  {
    key: "d",
    label: "diff",
    help: "Read what it has changed",
    applies: (task, hub) => hub.zoomed?.kind !== "diff" && (task.phase === "review" || task.wasAttempted),
    run: ({ id }, hub) => hub.zoom(taskSubject("diff", id)),
  },
  {
    key: "D",
    label: "since",
    help: "Read only what has changed since it was sent back",
    isMinor: true,
    applies: ({ phase }, hub) => phase === "review" && hub.zoomed?.kind !== "since",
    run: ({ id }, hub) => hub.zoom(taskSubject("since", id)),
  },
  {
    key: "L",
    label: "log",
    help: "Read the output of its last attempt, live",
    applies: ({ wasAttempted }, hub) => wasAttempted && hub.zoomed?.kind !== "attempt",
    run: ({ id }, hub) => hub.zoom(taskSubject("attempt", id)),
  },
  ...VERBS.flatMap(([name, verb]) => verb.hub ? actionOf(name, verb, verb.hub) : []),
  { key: "e", label: "edit", help: "Edit it", run: ({ id }, hub) => hub.deferKeys(openEditForm(id, hub)) },
  {
    key: "t",
    label: "assign",
    help: "Offer it to a session",
    applies: ({ phase }) => phase === "ready",
    run: ({ id }, hub) => openAssignForm(id, hub),
  },
  {
    key: "s",
    label: "message",
    help: "Send a message to whoever works it, now or next",
    isMinor: true,
    applies: ({ phase }) => phase !== "done" && phase !== "dropped",
    run: (task, hub) =>
      hub.openForm({
        title: `Message ${named(task)}`,
        verb: "send",
        fields: [{ name: "text", label: "Message", isLong: true }],
        submit: ({ text }) =>
          hub.change("send", { session: `#${task.id}`, text })
            .then(({ message }) => message.caveat ?? `Whoever works task ${task.id} is told`),
      }),
  },
  ...TAKEOVER_ACTIONS,
];

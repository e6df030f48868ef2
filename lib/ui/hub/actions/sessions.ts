import { inboxItems } from "../../../client/pages.ts";
import { currentEnvironment } from "../../../platform/environment.ts";
import { RoostError } from "../../../protocol/errors.ts";
import { hasEnded, type Session } from "../../../protocol/shapes.ts";
import { takesMessages } from "../../app/offers.ts";
import type { Hub } from "../hub.ts";
import { groupOf } from "../panes/sessions_pane.ts";
import type { Action } from "./action.ts";
import { openAnswerForm } from "./questions.ts";

/** Questions come first in the inbox, and the fleet is bounded. */
const QUESTIONS_MAX = 2000;

async function reply({ id, name, question }: Session, hub: Hub): Promise<void> {
  const { client } = hub.live;
  if (question === null) {
    return hub.openForm({
      title: `Tell ${name}`,
      verb: "send",
      fields: [{ name: "text", label: "Message", isLong: true }],
      async submit({ text }) {
        // `reply` would take the text for the answer to a question that came while it was typed.
        await hub.change("send", { session: id, text });
        return `Sent to ${name}`;
      },
    });
  }
  const isAsked = (item: { kind: string; session: string | null }): boolean =>
    item.session === id && (item.kind === "question" || item.kind === "permission");
  const asked = hub.inbox.list.items.find(isAsked) ?? (await inboxItems(client, QUESTIONS_MAX)).items.find(isAsked);
  if (!asked) throw new RoostError("conflict", `${name} no longer waits for an answer`);
  openAnswerForm(asked, hub);
}

async function shift(session: Session, step: 1 | -1, hub: Hub): Promise<void> {
  const { items, index } = hub.sessions.list;
  const neighbour = items[index + step]?.session;
  if (!neighbour || groupOf(neighbour) !== groupOf(session)) return;
  const others = hub.live.sessions.filter(({ id }) => id !== session.id);
  const arranged = others.toSpliced(others.indexOf(neighbour) + (step > 0 ? 1 : 0), 0, session);
  const changed = arranged.findLastIndex((other, place) => other !== hub.live.sessions[place]);
  // Shown at once, so that a second press starts from here.
  hub.live.sessions = arranged;
  hub.sessions.refilter();
  await hub.change("reorder", { sessions: arranged.slice(0, changed + 1).map(({ id }) => id) });
}

export const SESSION_ACTIONS: Action<Session>[] = [
  {
    key: "r",
    label: "reply",
    help: "Answer its question, or give it an instruction",
    applies: (session) => session.question !== null || takesMessages(session),
    run: (session, hub) => hub.deferKeys(reply(session, hub)),
  },
  {
    key: "x",
    label: "stop",
    help: "Stop it, and every process that it started",
    applies: (session) => !hasEnded(session),
    run: ({ id, name, task }, hub) =>
      hub.confirm(`Stop ${name}?${task ? ` Task #${task} reopens.` : ""}`, "stop", async () => {
        await hub.change("stop", { session: id });
        return `Stopping ${name}`;
      }),
  },
  {
    key: "x",
    label: "remove",
    help: "Once it has ended: remove it and its log",
    applies: hasEnded,
    run: ({ id, name }, hub) =>
      hub.confirm(`Remove ${name} and delete its log?`, "remove", async () => {
        await hub.change("rm", { session: id });
        return `Removed ${name}`;
      }),
  },
  {
    key: "R",
    label: "respawn",
    help: "Start it again",
    applies: ({ kind }) => kind !== "peer",
    run: (session, hub) =>
      hub.confirm(
        `${hasEnded(session) ? "Run" : "Stop and restart"} ${session.name}${hasEnded(session) ? " again" : ""}?`,
        "respawn",
        async () => {
          await hub.change("respawn", { session: session.id, env: currentEnvironment() });
          return `Respawning ${session.name}`;
        },
      ),
  },
  {
    key: "p",
    label: "pin",
    help: "Pin it to the top, or unpin it",
    run: ({ id, name, pinned }, hub) =>
      hub.change("pin", { session: id, pinned: !pinned }).then(() => `${pinned ? "Unpinned" : "Pinned"} ${name}`),
  },
  {
    key: "e",
    label: "rename",
    help: "Rename it",
    applies: ({ role }) => role === null,
    run: ({ id, name: before }, hub) =>
      hub.openForm({
        title: `Rename ${before}`,
        verb: "rename",
        fields: [{ name: "name", label: "Name", value: before }],
        submit: ({ name }) => hub.change("rename", { session: id, name }).then(() => `Renamed ${before} to ${name}`),
      }),
  },
  { key: "K", label: "up", help: "Move it up", isMinor: true, run: (session, hub) => shift(session, -1, hub) },
  { key: "J", label: "down", help: "Move it down", isMinor: true, run: (session, hub) => shift(session, 1, hub) },
  {
    key: "o",
    label: "task",
    help: "Go to its task",
    isMinor: true,
    applies: ({ task }) => task !== null,
    run: ({ task }, hub) => hub.showTask(task!),
  },
];

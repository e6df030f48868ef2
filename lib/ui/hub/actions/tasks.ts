import { FOREVER_MS } from "../../../protocol/duration.ts";
import { RoostError } from "../../../protocol/errors.ts";
import type { Phase } from "../../../protocol/shapes.ts";
import { excerpt } from "../../../protocol/text.ts";
import { taskSubject } from "../detail.ts";
import type { Hub } from "../hub.ts";
import type { Action } from "./action.ts";
import { openAssignForm, openEditForm } from "./task_forms.ts";

/** What both the board and the inbox know of a task. */
export interface TaskRef {
  id: number;
  title: string;
  phase: Phase;
  /** It is the concierge's, and awaits approval. */
  isProposed: boolean;
  wasAttempted: boolean;
}

const isIn = (...phases: Phase[]) => ({ phase }: TaskRef): boolean => phases.includes(phase);
const named = ({ id, title }: TaskRef): string => `#${id} ${excerpt(title, 50)}`;

async function merge(task: TaskRef, hub: Hub): Promise<string> {
  const { id } = task;
  await hub.change("task.merge", { id });
  hub.closeZoom();
  hub.say(`Merging ${named(task)}…`, "plain");
  const end = await hub.live.client.call("merge-wait", { id, waitMs: FOREVER_MS });
  if (end.outcome !== "merged") {
    const fate = end.outcome === "held" ? "stays in review" : "was not merged";
    throw new RoostError("conflict", `#${id} ${fate}. ${end.task.reason ?? "It was taken from the queue"}`);
  }
  const kept = end.kept ? `. Its worktree is kept: ${end.kept}` : "";
  return `Merged ${named(task)}${end.commit ? ` as ${end.commit.slice(0, 10)}` : ""}${kept}`;
}

export const TASK_ACTIONS: Action<TaskRef>[] = [
  {
    key: "d",
    label: "diff",
    help: "Read what it changed",
    applies: (task, hub) =>
      hub.zoomed?.kind !== "diff" && (task.phase === "review" || (task.phase === "done" && task.wasAttempted)),
    run: ({ id }, hub) => hub.zoom(taskSubject("diff", id)),
  },
  {
    key: "m",
    label: "merge",
    help: "In review: merge it",
    applies: isIn("review"),
    run: (task, hub) => hub.confirm(`Merge ${named(task)}?`, "merge", () => merge(task, hub)),
  },
  {
    key: "b",
    label: "send back",
    help: "In review: send it back to the workers, with a note",
    applies: isIn("review"),
    run: (task, hub) =>
      hub.openForm({
        title: `Send back ${named(task)}`,
        verb: "send back",
        fields: [{ name: "note", label: "Note", isLong: true }],
        async submit({ note }) {
          await hub.change("task.back", { id: task.id, note });
          hub.closeZoom();
          return `Sent #${task.id} back`;
        },
      }),
  },
  {
    key: "y",
    label: "approve",
    help: "Approve a task that the concierge proposed",
    applies: ({ isProposed }) => isProposed,
    run: (task, hub) => hub.change("task.approve", { id: task.id }).then(() => `Approved ${named(task)}`),
  },
  {
    key: "o",
    label: "reopen",
    help: "Open a failed, done or dropped task again",
    applies: isIn("failed", "done", "dropped"),
    run(task, hub) {
      const reopen = (): Promise<string> =>
        hub.change("task.reopen", { id: task.id }).then(() => `Reopened ${named(task)}`);
      return task.phase === "done"
        ? hub.confirm(`Reopen ${named(task)}? Its result is cleared.`, "reopen", reopen)
        : reopen();
    },
  },
  {
    key: "L",
    label: "log",
    help: "Read the output of its last attempt, live",
    applies: ({ wasAttempted }, hub) => wasAttempted && hub.zoomed?.kind !== "attempt",
    run: ({ id }, hub) => hub.zoom(taskSubject("attempt", id)),
  },
  {
    key: "u",
    label: "release",
    help: "Take it from its holder",
    applies: isIn("claimed"),
    run: (task, hub) =>
      hub.confirm(`Take ${named(task)} from its holder?`, "release", async () => {
        await hub.change("task.release", { id: task.id });
        return `Released ${named(task)}`;
      }),
  },
  { key: "e", label: "edit", help: "Edit it", run: ({ id }, hub) => hub.deferKeys(openEditForm(id, hub)) },
  {
    key: "t",
    label: "assign",
    help: "Offer it to a session",
    applies: isIn("ready"),
    run: ({ id }, hub) => openAssignForm(id, hub),
  },
  {
    key: "x",
    label: "drop",
    help: "Give it up",
    applies: isIn("claimed", "review", "ready", "blocked", "failed"),
    run: (task, hub) =>
      hub.confirm(`Drop ${named(task)}?`, "drop", async () => {
        await hub.change("task.drop", { id: task.id });
        return `Dropped ${named(task)}`;
      }),
  },
  {
    key: "N",
    label: "note",
    help: "Add a note, which its next worker is given",
    isMinor: true,
    run: (task, hub) =>
      hub.openForm({
        title: `Note on ${named(task)}`,
        verb: "add",
        fields: [{ name: "text", label: "Note", isLong: true }],
        submit: ({ text }) => hub.change("task.note", { id: task.id, text }).then(() => `Noted on #${task.id}`),
      }),
  },
];

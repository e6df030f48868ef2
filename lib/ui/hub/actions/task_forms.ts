import { RoostError } from "../../../protocol/errors.ts";
import { DEFAULT_PRIORITY, PRIORITIES, type Task } from "../../../protocol/shapes.ts";
import { plainText } from "../../../protocol/text.ts";
import { takesMessages } from "../../app/offers.ts";
import { type ContentName, contentOf } from "../../app/task_content.ts";
import type { FieldSpec } from "../dialogs/field.ts";
import type { Hub } from "../hub.ts";

function contentFields(task?: Task): FieldSpec<ContentName>[] {
  return [
    { name: "title", label: "Title", value: task?.title },
    { name: "detail", label: "Detail", value: plainText(task?.detail ?? ""), isLong: true },
    { name: "after", label: "After", value: task?.after.join(", "), hint: "ids of tasks that must be done first" },
    {
      name: "priority",
      label: "Priority",
      value: String(task?.priority ?? DEFAULT_PRIORITY),
      choices: PRIORITIES.map(String),
      hint: "0 is the most urgent",
    },
    { name: "labels", label: "Labels", value: task?.labels.join(", "), hint: "with commas between them" },
    { name: "agent", label: "Agent", value: task?.agent, hint: "only a worker with this agent takes it" },
    { name: "model", label: "Model", value: task?.model, hint: "the pool's own" },
  ];
}

export function openAddForm(hub: Hub): void {
  hub.openForm({
    title: "Add a task",
    verb: "add",
    fields: contentFields(),
    async submit(values) {
      const { task } = await hub.change("task.add", {
        ...contentOf(values),
        title: values.title,
        board: hub.live.folder,
      });
      await hub.showTask(task.id);
      return `Added #${task.id} ${task.title}`;
    },
  });
}

export async function openEditForm(id: number, hub: Hub): Promise<void> {
  const { task } = await hub.live.client.call("task.show", { id });
  hub.openForm({
    title: `Edit #${id}`,
    verb: "save",
    fields: contentFields(task),
    // Only what was changed is sent, so that an edit made elsewhere in the meantime stays.
    async submit(_, changed) {
      if (Object.keys(changed).length === 0) return "Nothing was changed";
      const { caveat } = await hub.change("task.edit", { id, ...contentOf(changed) });
      return caveat ? `Saved. ${caveat}` : `Saved #${id}`;
    },
  });
}

export function openAssignForm(id: number, hub: Hub): void {
  const takers = hub.live.sessions.filter((session) => takesMessages(session) && session.role === null);
  if (takers.length === 0) {
    throw new RoostError("unsupported", "No session takes messages. n starts an agent, and w starts workers");
  }
  hub.openForm({
    title: `Assign #${id}`,
    verb: "assign",
    fields: [{ name: "name", label: "Session", choices: takers.map(({ name }) => name) }],
    async submit({ name }) {
      await hub.change("task.assign", { id, session: takers.find((session) => session.name === name)!.id });
      return `Offered #${id} to ${name}`;
    },
  });
}

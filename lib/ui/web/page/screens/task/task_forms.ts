import { DEFAULT_PRIORITY, PRIORITIES, type Task } from "../../../../../protocol/shapes.ts";
import { plainText } from "../../../../../protocol/text.ts";
import { type ContentName, contentOf } from "../../../../app/task_content.ts";
import { link, model } from "../../model/model.ts";
import { type Field, openForm } from "../../parts/dialog.tsx";

const PRIORITY_NAMES = ["Most urgent", "Urgent", "Normal", "Later", "Last"];

function contentFields(task?: Task): Field<ContentName>[] {
  return [
    { name: "title", label: "Title", value: task?.title, isRequired: true },
    { name: "detail", label: "Detail", value: plainText(task?.detail ?? ""), rows: 4 },
    {
      name: "accept",
      label: "Acceptance criteria",
      value: task?.accept?.join("\n"),
      rows: 2,
      hint: "One on each line",
    },
    {
      name: "after",
      label: "After",
      value: task?.after.join(", "),
      hint: "Ids of tasks that come first",
      isShort: true,
    },
    {
      name: "priority",
      label: "Priority",
      value: String(task?.priority ?? DEFAULT_PRIORITY),
      choices: PRIORITIES.map((priority) => [String(priority), `P${priority} ${PRIORITY_NAMES[priority]}`]),
      isShort: true,
    },
    { name: "labels", label: "Labels", value: task?.labels.join(", "), hint: "With commas between them" },
    { name: "agent", label: "Agent", value: task?.agent, hint: "Empty for any", isShort: true },
    { name: "model", label: "Model", value: task?.model, hint: "Empty for the pool's", isShort: true },
  ];
}

export function openAddForm(): void {
  const { board } = model;
  openForm({
    title: "Add a task",
    verb: "Add",
    fields: contentFields(),
    async submit({ title }, changed) {
      const { task } = await link.call("task.add", { ...contentOf(changed), title, board });
      return `Added #${task.id} ${task.title}`;
    },
  });
}

export function openEditForm(task: Task): void {
  openForm({
    title: `Edit #${task.id}`,
    verb: "Save",
    fields: contentFields(task),
    // Only what was changed is sent, so that an edit made elsewhere in the meantime stays.
    async submit(_, changed) {
      if (Object.keys(changed).length === 0) return "Nothing was changed";
      const { caveat } = await link.call("task.edit", { id: task.id, ...contentOf(changed) });
      return caveat ? `Saved. ${caveat}` : `Saved #${task.id}`;
    },
  });
}

/** Tasks as a model reads them. */
import type { TaskDetails, TaskPage } from "../../protocol/ops/tasks.ts";
import type { Task } from "../../protocol/shapes.ts";
import { oneLine, plainText } from "../../protocol/text.ts";

const IDS_SHOWN = 10;
const NOTES_SHOWN = 10;
/** Of a note or a result. A detail is the task itself, and is never cut. */
const TEXT_SHOWN = 4000;

export function taskLine({ id, phase, title, holder, blockedBy, labels }: Task): string {
  const blockers = blockedBy.slice(0, IDS_SHOWN).map((id) => `#${id}`).join(" ") +
    (blockedBy.length > IDS_SHOWN ? " …" : "");
  const by = phase === "blocked" ? blockers : phase === "claimed" ? holder : "";
  return oneLine(`#${id} ${phase}${by ? ` by ${by}` : ""}: ${title}${labels.length ? ` [${labels.join(", ")}]` : ""}`);
}

/** Indented under its heading, so that no stored text can pass for a line of roost's. */
function section(heading: string, text: string | null, max = TEXT_SHOWN): string[] {
  if (!text) return [];
  const shown = text.length > max
    ? `${text.slice(0, max).toWellFormed()}… (${text.length - max} characters more)`
    : text;
  return [`${oneLine(heading)}: ${plainText(shown).trim().replaceAll("\n", "\n  ")}`];
}

export function taskText(task: Task): string {
  return [
    taskLine(task),
    ...section("Detail", task.detail, Infinity),
    ...(task.accept ?? []).flatMap((line) => section("Criterion", line)),
    ...section("Result", task.result),
    ...section("Last attempt", task.reason),
  ].join("\n");
}

export function detailsText({ task, history }: TaskDetails): string {
  const notes = history.filter(({ why }) => why === "note").slice(-NOTES_SHOWN);
  const after = task.after.length > 0 ? [`After: ${task.after.slice(0, 5 * IDS_SHOWN).join(" ")}`] : [];
  return [taskText(task), ...after, ...notes.flatMap(({ who, text }) => section(`Note by ${who}`, text))].join("\n");
}

export function pageText({ tasks, total, cursor }: TaskPage): string {
  const more = cursor === null ? [] : [`${total} in all; for more, pass cursor "${cursor}"`];
  return [...tasks.map(taskLine), ...more].join("\n") || "No tasks";
}

/** What a form that adds or edits a task makes of its fields. */
import type { ArgsOf } from "../../protocol/ops/mod.ts";
import { parseId, parseList } from "../text/typed_values.ts";

export type ContentName = "title" | "detail" | "accept" | "after" | "priority" | "labels" | "agent" | "model";

/** A field that is left out stays as it is. */
export function contentOf(typed: Partial<Record<ContentName, string>>): Pick<ArgsOf<"task.edit">, ContentName> {
  const { accept, after, priority, labels, ...texts } = typed;
  return {
    ...texts,
    accept: accept?.split("\n").filter((line) => line.trim()),
    after: after?.split(/[\s,]+/).filter(Boolean).map(parseId),
    priority: priority === undefined ? undefined : Number(priority),
    labels: labels === undefined ? undefined : parseList(labels),
  };
}

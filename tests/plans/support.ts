import { readPlan } from "../../lib/ui/plans/read_plan.ts";

export function read(content, options) {
  const text = typeof content === "string" ? content : JSON.stringify(content, null, 1);
  return readPlan(new TextEncoder().encode(text), options);
}

/** Each item as "title < prerequisites", with "✓" before one that is done and "✗" before one that is dropped. */
export function shape(content, options) {
  const { items } = read(content, options);
  return items.map(({ title, state, after = [] }) => {
    const waits = after.toSorted((a, b) => a - b).map((at) => items[at].title);
    return ({ done: "✓", dropped: "✗" }[state] ?? "") + title + (waits.length > 0 ? ` < ${waits}` : "");
  });
}

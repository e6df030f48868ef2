import { basename } from "node:path";
import type { Home } from "../../platform/home.ts";
import { type Checkout, TASK_BRANCH_PREFIX } from "../../protocol/gate.ts";
import type { TaskRow } from "../board/task_row.ts";

const SLUG_MAX = 32;

/** Names for a task's new checkout. Their random part keeps another home's task with this id from being taken for it. */
export function nameCheckout(home: Home, task: TaskRow, base: string): Omit<Checkout, "repository"> {
  const unique = crypto.randomUUID().slice(0, 4);
  const name = (...parts: (string | number)[]): string => [...parts.filter(Boolean), unique].join("-");
  return {
    base,
    path: `${home.checkouts}/${name(slugOf(basename(task.boardPath)), task.id)}`,
    // Not `roost/`, which a branch of the user's called `roost` would make impossible.
    branch: `${TASK_BRANCH_PREFIX}${name(task.id, slugOf(task.title))}`,
  };
}

function slugOf(text: string): string {
  const letters = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return letters.replace(/[^a-z0-9]+/g, "-").slice(0, SLUG_MAX).replace(/^-|-$/g, "");
}

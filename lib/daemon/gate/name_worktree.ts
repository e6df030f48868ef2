import { basename } from "node:path";
import type { Home } from "../../platform/home.ts";
import type { TaskWorktree } from "../../protocol/launch.ts";
import type { TaskRow } from "../board/task_row.ts";

const SLUG_MAX = 32;

export function worktreesFolder(home: Home): string {
  return `${home.folder}/worktrees`;
}

/** Names for a task's new worktree. Their random part keeps another home's task with this id from being taken for it. */
export function nameWorktree(home: Home, task: TaskRow, from: { base: string; subfolder: string }): TaskWorktree {
  const unique = crypto.randomUUID().slice(0, 4);
  const name = (...parts: (string | number)[]): string => [...parts.filter(Boolean), unique].join("-");
  return {
    base: from.base,
    subfolder: from.subfolder,
    repository: task.boardPath,
    path: `${worktreesFolder(home)}/${name(slugOf(basename(task.boardPath)), task.id)}`,
    // Not `roost/`, which a branch of the user's called `roost` would make impossible.
    branch: `roost-task/${name(task.id, slugOf(task.title))}`,
    isBehind: false,
  };
}

function slugOf(text: string): string {
  const letters = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return letters.replace(/[^a-z0-9]+/g, "-").slice(0, SLUG_MAX).replace(/^-|-$/g, "");
}

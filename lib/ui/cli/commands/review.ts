import { FOREVER_MS } from "../../../protocol/duration.ts";
import { EXIT_STATUS, RoostError } from "../../../protocol/errors.ts";
import type { ResultOf } from "../../../protocol/ops/mod.ts";
import type { TaskDiff } from "../../../protocol/ops/workspaces.ts";
import { counted, oneLine, plainText } from "../../../protocol/text.ts";
import { parseId, parseText, toggle } from "../../text/flags.ts";
import { renderPatch } from "../../text/patch.ts";
import { bold, dim } from "../../text/style.ts";
import { type Command, command } from "../command.ts";

function renderDiff({ task, worktree, branch, base, stat, patch, truncated }: TaskDiff, statOnly?: boolean): string {
  const where = worktree ? `${branch} against ${base}, in ${worktree}` : `${task.state}, on ${base}`;
  return [
    `${bold(`#${task.id} ${oneLine(task.title)}`)}\n${dim(oneLine(where))}`,
    plainText(stat).trimEnd() || "It has no committed changes",
    !statOnly && patch && renderPatch(patch),
    !statOnly && truncated && oneLine(`The patch is cut here. For all of it: git diff ${base}...${branch}`),
  ].filter(Boolean).join("\n\n");
}

/** The refusal for a merge that did not land. */
function refusalOf({ task: { id, state, reason }, outcome }: ResultOf<"merge-wait">): RoostError {
  const why = reason ?? "It was taken from the queue";
  if (outcome === "held") return new RoostError("conflict", `Task ${id} stays in review. ${why}`);
  const next = state === "failed" ? "has failed" : state === "dropped" ? "was dropped" : "goes back to `roost work`";
  return new RoostError("conflict", `Task ${id} was not merged, and ${next}. ${why}`);
}

export const commands: Command[] = [
  command({
    name: "task diff",
    summary: "Show what a task changed",
    positionals: "ID",
    flags: { stat: toggle("Only list the files") },
    example: "roost task diff 7",
    async run(context) {
      const diff = await context.client.call("task.diff", { id: parseId(context.args[0]) });
      const { task, ...rest } = diff;
      await context.print({ ...task, ...rest }, () => renderDiff(diff, context.flags.stat));
    },
  }),
  command({
    name: "task merge",
    summary: "Merge a task that is in review, once it verifies on top of the base",
    positionals: "ID",
    flags: { detach: toggle("Return as soon as it is in the merge queue") },
    details: `It exits ${EXIT_STATUS.conflict} if the task was not merged: it conflicts, it fails to verify, or ` +
      "uncommitted changes are in the way.",
    example: "roost task merge 7",
    async run(context) {
      const id = parseId(context.args[0]);
      const { task } = await context.client.call("task.merge", { id });
      if (context.flags.detach) return context.print(task, () => `Task ${id} is queued: ${oneLine(task.title)}`);
      const end = await context.client.call("merge-wait", { id, waitMs: FOREVER_MS });
      if (end.outcome !== "merged") throw refusalOf(end);
      const { commit, kept } = end;
      const how = commit ? `is merged as ${commit.slice(0, 10)}` : "is done, as the base already has its changes";
      await context.print({ ...end.task, commit, kept }, () => {
        const merged = `Task ${id} ${how}: ${oneLine(task.title)}`;
        return kept ? `${merged}\nIts worktree is kept: ${oneLine(kept)}. \`roost task clean\` tries again` : merged;
      });
    },
  }),
  command({
    name: "task back",
    summary: "Return a task that is in review to the workers, with a note",
    positionals: "ID NOTE",
    details: "The next attempt continues in the same worktree. A NOTE of - is read from stdin.",
    example: 'roost task back 7 "Handle an empty list too"',
    async run(context) {
      const [id, note] = context.args;
      const { task } = await context.client.call("task.back", { id: parseId(id), note: parseText(note) });
      await context.print(task, () => `Task ${task.id} goes back to \`roost work\`: ${oneLine(task.title)}`);
    },
  }),
  command({
    name: "task clean",
    summary: "Remove the worktrees that finished tasks left, or say why each is kept",
    details: "A worktree with uncommitted changes, unmerged commits or a process in it is never removed.",
    example: "roost task clean",
    async run(context) {
      const { client, board } = context;
      const { count } = await client.call("task.clean", { board });
      const { leftovers, total } = await client.call("leftovers", { board, waitMs: FOREVER_MS });
      await context.print(leftovers, () =>
        [
          `Removed ${counted(Math.max(0, count - total), "worktree")}, kept ${total}`,
          ...leftovers.map(({ task, worktree, reason }) => oneLine(`#${task} ${worktree}: ${reason}`)),
        ].join("\n  "));
    },
  }),
];

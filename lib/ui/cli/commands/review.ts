import { FOREVER_MS } from "../../../protocol/duration.ts";
import type { TaskDiff } from "../../../protocol/ops/gate.ts";
import { counted, oneLine, plainText } from "../../../protocol/text.ts";
import { parseId, toggle } from "../../text/flags.ts";
import { renderPatch } from "../../text/patch.ts";
import { cutNote } from "../../text/patch_text.ts";
import { reviewSections } from "../../text/review.ts";
import { bold, dim } from "../../text/style.ts";
import { type Command, command } from "../command.ts";

function renderDiff(diff: TaskDiff, statOnly?: boolean, isSince?: boolean): string {
  const { task, worktree, host, branch, base, commit, stat, patch, truncated } = diff;
  const where = task.state === "done" && !worktree
    ? `done, on ${base}`
    : `${branch} ${commit ? `at ${commit.slice(0, 10)}` : "with its uncommitted work"}, for ${base}${
      worktree ? `, in ${worktree}` : host ? `, from ${host}` : ""
    }`;
  return [
    `${bold(`#${task.id} ${oneLine(task.title)}`)}\n${dim(oneLine(where))}`,
    ...reviewSections(diff),
    diff.sentBack && commit && task.state !== "done" &&
    dim(
      isSince
        ? "Only what has changed since it was sent back:"
        : "--since shows only what has changed since it was sent back",
    ),
    plainText(stat).trimEnd() || "It has no changes",
    !statOnly && patch && renderPatch(patch),
    !statOnly && truncated && cutNote(diff),
  ].filter(Boolean).join("\n\n");
}

export const commands: Command[] = [
  command({
    name: "task diff",
    summary: "Show what a task changed, or what a running attempt has changed so far",
    positionals: "ID",
    flags: { stat: toggle("Only list the files"), since: toggle("Only what has changed since it was sent back") },
    example: "roost task diff 7",
    async run(context) {
      const diff = await context.client.call("task.diff", { id: parseId(context.args[0]), since: context.flags.since });
      const { task, ...rest } = diff;
      await context.print({ ...task, ...rest }, () => renderDiff(diff, context.flags.stat, context.flags.since));
    },
  }),
  command({
    name: "task clean",
    summary: "Remove the checkouts that finished tasks left, or say why each is kept",
    details: "A checkout with uncommitted changes, unmerged commits or a process in it is never removed.",
    example: "roost task clean",
    async run(context) {
      const { client, board } = context;
      const { count } = await client.call("task.clean", { board });
      const { leftovers, total } = await client.call("leftovers", { board, waitMs: FOREVER_MS });
      await context.print(leftovers, () =>
        [
          `Removed ${counted(Math.max(0, count - total), "checkout")}, kept ${total}`,
          ...leftovers.map(({ task, worktree, reason }) => oneLine(`#${task} ${worktree}: ${reason}`)),
        ].join("\n  "));
    },
  }),
];

import type { Client } from "../../../client/client.ts";
import { RoostError } from "../../../protocol/errors.ts";
import type { Task } from "../../../protocol/shapes.ts";
import { oneLine } from "../../../protocol/text.ts";
import { duration, ids, integer, longText, parseId, parseText, toggle, word, words } from "../../text/flags.ts";
import { type Command, command } from "../command.ts";
import type { Context } from "../context.ts";

/** How long `release` waits for a worker to end the attempt's processes. */
const RELEASE_PATIENCE_MS = 15_000;

const as = word("NAME", "Act as this named holder, for scripts outside a session");
const lease = duration("Let the claim lapse after this long, unless it is claimed again");
const onlyLabel = word("LABEL", "Take only a task with this label");
const content = {
  detail: longText("What is to be done"),
  after: ids("Tasks that must be done first"),
  priority: integer("0 is the most urgent; the default is 2", { max: 4 }),
  label: words("LABEL", "A label"),
};

/** The id comes first, so that a script can cut it out. */
function headline({ id, title }: Task): string {
  return `${id} ${oneLine(title)}`;
}

function tell(context: Context<unknown>, { task }: { task: Task }, what: string): Promise<void> {
  return context.print(task, () => `Task ${task.id} ${what}: ${oneLine(task.title)}`);
}

function finishedAs(task: Task): string {
  return task.state === "done" ? "is done" : "is submitted for checking";
}

/** A task taken from a pool's worker stays claimed until that attempt's processes are gone. */
async function reopened(client: Client, task: Task): Promise<Task> {
  if (task.state !== "claimed" || client.options.identity) return task;
  const { id, attempts: attempt } = task;
  const { outcome, tasks } = await client.call("task.wait", {
    id,
    until: "released",
    attempt,
    waitMs: RELEASE_PATIENCE_MS,
  });
  if (outcome !== "timeout") return tasks[0]!;
  throw new RoostError("timeout", `Task ${id} is taken back, and reopens once ${task.holder} has ended its processes`);
}

export const commands: Command[] = [
  command({
    name: "task add",
    summary: "Add a task, and print its id",
    positionals: "TITLE",
    flags: content,
    example: 'roost task add "Write the API docs" --after 3,4 --priority 1 --label docs',
    async run(context) {
      const { args: [title], flags: { detail, after, priority, label: labels }, board } = context;
      const { task } = await context.client.call("task.add", { title, detail, after, priority, labels, board });
      await context.print(task, () => String(task.id));
    },
  }),
  command({
    name: "task claim",
    summary: "Claim a ready task",
    positionals: "ID",
    flags: { as, lease },
    example: "roost task claim 7 --as deploy-script --lease 10m",
    async run(context) {
      const { args: [id], flags: { as, lease: leaseMs } } = context;
      await tell(context, await context.client.call("task.claim", { id: parseId(id), as, leaseMs }), "is claimed");
    },
  }),
  command({
    name: "task next",
    summary: "Claim the best ready task, and print its id and title",
    flags: { as, lease, label: onlyLabel, wait: duration("Wait this long for a task to become ready") },
    details: "It takes the lowest priority number, then the lowest id, and exits 6 if there is none.",
    example: "roost task next --as builder --wait 30s --json",
    async run(context) {
      const { flags: { as, lease: leaseMs, label, wait: waitMs }, board } = context;
      const { task } = await context.client.call("task.next", { as, leaseMs, label, waitMs, board });
      if (task) return context.print(task, () => headline(task));
      await context.print(null, () => "");
      const advice = waitMs ? "`roost task list` shows the board" : "Add --wait 1m to wait for one";
      throw new RoostError("timeout", `No task is ready. ${advice}`);
    },
  }),
  command({
    name: "task done",
    summary: "Finish a task",
    positionals: "ID",
    flags: {
      result: longText("What came of it, which the tasks after it are told"),
      as,
      next: toggle("Also claim the best ready task"),
      label: onlyLabel,
      lease,
      force: toggle("Finish it even if it is blocked or another holds it"),
    },
    example: 'roost task done 7 --result "Added /login" --next',
    async run(context) {
      const { args: [id], flags: { result, as, next, label, lease: leaseMs, force } } = context;
      const answer = await context.client.call("task.done", {
        id: parseId(id),
        result,
        as,
        next,
        label,
        leaseMs,
        force,
      });
      if (!next) return tell(context, answer, finishedAs(answer.task));
      context.remark(`Task ${answer.task.id} ${finishedAs(answer.task)}${answer.next ? "" : ". No other is ready"}`);
      await context.print(answer, () => answer.next ? headline(answer.next) : "");
    },
  }),
  command({
    name: "task fail",
    summary: "Mark a task that you hold as failed",
    positionals: "ID",
    flags: { reason: longText("Why it failed"), as },
    example: 'roost task fail 7 --reason "The API key has expired"',
    async run(context) {
      const { args: [id], flags: { reason, as } } = context;
      await tell(context, await context.client.call("task.fail", { id: parseId(id), reason, as }), "has failed");
    },
  }),
  command({
    name: "task release",
    summary: "Give a claimed task back, or take it from its holder",
    positionals: "ID",
    flags: { reason: longText("Why, for the next holder"), as },
    example: "roost task release 7",
    async run(context) {
      const { args: [id], flags: { reason, as }, client } = context;
      const task = await reopened(client, (await client.call("task.release", { id: parseId(id), reason, as })).task);
      await tell(context, { task }, "is released");
    },
  }),
  command({
    name: "task drop",
    summary: "Give a task up for good",
    positionals: "ID",
    flags: { reason: longText("Why") },
    details: "Tasks that wait on it stay blocked until it is reopened and done, or they are edited.",
    example: "roost task drop 7",
    async run(context) {
      const { args: [id], flags: { reason } } = context;
      await tell(context, await context.client.call("task.drop", { id: parseId(id), reason }), "is dropped");
    },
  }),
  command({
    name: "task reopen",
    summary: "Open a done, failed or dropped task again",
    positionals: "ID",
    example: "roost task reopen 7",
    async run(context) {
      await tell(context, await context.client.call("task.reopen", { id: parseId(context.args[0]) }), "is open again");
    },
  }),
  command({
    name: "task edit",
    summary: "Change a task's title, detail, priority, labels or prerequisites",
    positionals: "ID",
    flags: {
      title: word("TITLE", "A new title"),
      ...content,
      "add-after": ids("More tasks to wait on"),
      "remove-after": ids("Tasks to wait on no longer"),
      "add-label": words("LABEL", "A label to add"),
      "remove-label": words("LABEL", "A label to remove"),
    },
    details: '--after and --label replace the whole list; "" empties it.',
    example: "roost task edit 7 --priority 0 --add-after 5",
    async run(context) {
      const { args: [id], flags } = context;
      const answer = await context.client.call("task.edit", {
        id: parseId(id),
        title: flags.title,
        detail: flags.detail,
        priority: flags.priority,
        after: flags.after,
        labels: flags.label?.filter(Boolean),
        addAfter: flags["add-after"],
        removeAfter: flags["remove-after"],
        addLabels: flags["add-label"],
        removeLabels: flags["remove-label"],
      });
      await tell(context, answer, "is changed");
    },
  }),
  command({
    name: "task note",
    summary: "Add a note, which whoever works the task is told",
    positionals: "ID TEXT",
    flags: { as },
    example: 'roost task note 7 "The old endpoint must keep working"',
    async run(context) {
      const { args: [id, text], flags: { as } } = context;
      const answer = await context.client.call("task.note", { id: parseId(id), text: parseText(text), as });
      await tell(context, answer, "has the note");
    },
  }),
  command({
    name: "task assign",
    summary: "Offer a task to a session that takes messages",
    positionals: "ID SESSION",
    example: "roost task assign 7 api-fix",
    async run(context) {
      const { args: [id, session] } = context;
      const answer = await context.client.call("task.assign", { id: parseId(id), session });
      await tell(context, answer, `is offered to ${oneLine(session)}`);
    },
  }),
];

import { RoostError } from "../../../protocol/errors.ts";
import { TASK_VERBS } from "../../../protocol/task_verbs.ts";
import { oneLine } from "../../../protocol/text.ts";
import { duration, ids, integer, longText, parseId, word, words } from "../../text/flags.ts";
import { type Command, command } from "../command.ts";
import { headline } from "../headline.ts";

const as = word("NAME", TASK_VERBS.claim.args.as.help);
const lease = duration(TASK_VERBS.claim.args.leaseMs.help);
const onlyLabel = word("LABEL", "Take only a task with this label");
const content = {
  detail: longText("What is to be done"),
  after: ids("Tasks that must be done first"),
  priority: integer("0 is the most urgent; the default is 2", { max: 4 }),
  label: words("LABEL", "A label"),
  touches: words("GLOB", "Files that it will change; pools keep such tasks apart"),
  accept: words("TEXT", "An acceptance criterion: something that must be true once it is done"),
  agent: word("NAME[:MODEL]", "Only a worker with this agent takes it"),
  model: word("MODEL", "The model that its agent is to use"),
};

export const commands: Command[] = [
  command({
    name: "task add",
    summary: "Add a task, and print its id",
    positionals: "TITLE",
    flags: content,
    example: 'roost task add "Write the API docs" --after 3,4 --priority 1 --label docs',
    async run(context) {
      const { args: [title], flags: { label: labels, ...flags }, board } = context;
      const { detail, after, priority, touches, accept, agent, model } = flags;
      const fields = { detail, after, priority, labels, touches, accept, agent, model };
      const { task } = await context.client.call("task.add", { title, ...fields, board });
      await context.print(task, () => String(task.id));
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
    details: '--after, --label, --touches and --accept replace the whole list. "" empties one, or --agent or --model.',
    example: "roost task edit 7 --priority 0 --add-after 5",
    async run(context) {
      const { args: [id], flags } = context;
      const { task, caveat } = await context.client.call("task.edit", {
        id: parseId(id),
        title: flags.title,
        detail: flags.detail,
        priority: flags.priority,
        after: flags.after,
        labels: flags.label?.filter(Boolean),
        touches: flags.touches?.filter(Boolean),
        accept: flags.accept?.filter(Boolean),
        agent: flags.agent,
        model: flags.model,
        addAfter: flags["add-after"],
        removeAfter: flags["remove-after"],
        addLabels: flags["add-label"],
        removeLabels: flags["remove-label"],
      });
      if (caveat) context.remark(caveat);
      await context.print(task, () => `Task ${task.id} is changed: ${oneLine(task.title)}`);
    },
  }),
];

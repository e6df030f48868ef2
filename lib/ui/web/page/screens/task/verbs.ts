import type { TaskLink } from "../../../../../protocol/shapes.ts";
import { TASK_VERBS, type Verb, type VerbName } from "../../../../../protocol/task_verbs.ts";
import { excerpt } from "../../../../../protocol/text.ts";
import { capitalized } from "../../../../text/text.ts";
import { link, model } from "../../model/model.ts";
import { openForm } from "../../parts/dialog.tsx";

/** Resolves once the daemon has taken the verb. How it ends, which for a merge takes as long as its check, is told then. */
export async function callVerb(name: VerbName, id: number, args: object = {}): Promise<void> {
  const { task } = await link.call(`task.${name}` as "task.reopen", { id, ...args });
  link.flow("verb-end", { name, task }).then(
    ({ sentence, output, news = [] }) => {
      if (output === undefined) return model.say(sentence);
      model.say([`Task ${id} is yours, in \`${output}\``, ...news].join("\n"));
    },
    (error) => model.complain(error),
  );
}

/** Asks first if the verb declares that. */
export function runVerb(name: VerbName, { id, title, phase }: TaskLink): unknown {
  const { hub, summary, details }: Verb = TASK_VERBS[name];
  if (!hub?.confirms?.includes(phase)) return callVerb(name, id);
  const verb = capitalized(hub.label);
  openForm({
    title: `${verb} #${id} ${excerpt(title, 60)}?`,
    intro: name === "take"
      ? "Any attempt is stopped, and the task waits in its checkout for you to work on."
      : `${summary}. ${details ?? ""}`,
    verb,
    look: name === "drop" ? "danger" : "primary",
    submit: () => callVerb(name, id),
  });
}

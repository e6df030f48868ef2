import { PROJECT_FILE } from "../../../../../protocol/project.ts";
import { TOOL_KINDS } from "../../../../../protocol/tool_kinds.ts";
import { COMMAND, FLAG_LABELS, type FlagField, RESULTS } from "../../../../app/pool_fields.ts";
import type { PoolForm } from "../../../wire.ts";
import { link, model } from "../../model/model.ts";
import { type Field, openForm } from "../../parts/dialog.tsx";

type Name = FlagField | "run" | "command" | "model" | "result";

function showPoolForm(board: string, form: PoolForm): void {
  const isAgent = ({ run }: Record<Name, string>): boolean => run !== COMMAND;
  const flag = (name: FlagField, more: Partial<Field<Name>>): Field<Name> => ({
    name,
    label: FLAG_LABELS[name],
    value: form.fields[name],
    ...more,
  });
  openForm<Name>({
    title: form.hasProject ? `Start workers, as ${PROJECT_FILE} says` : "Start workers",
    intro: form.remark ?? "They take each task that is ready, and wait for more until you stop them.",
    verb: "Start",
    fields: [
      { name: "run", label: "Run", choices: form.choices, isShort: true },
      flag("jobs", { isShort: true }),
      {
        name: "command",
        label: "Command",
        hint: "A shell line. It gets each task on stdin",
        isCode: true,
        shows: (values) => !isAgent(values),
      },
      {
        name: "model",
        label: "Model",
        value: form.model,
        hint: "Empty for the agent's default",
        isShort: true,
        shows: isAgent,
      },
      flag("budget", { hint: "The most to spend, in USD", isShort: true, shows: isAgent }),
      {
        name: "result",
        label: "Then",
        choices: Object.keys(RESULTS),
        value: form.result,
        isShort: true,
        shows: () => board !== "",
      },
      flag("label", { hint: "Take only tasks that have it", isShort: true }),
      flag("setup", {
        hint: "Prepares each checkout, such as npm ci",
        isCode: true,
        shows: ({ result }) => board !== "" && result !== "no worktree",
      }),
      flag("verify", { hint: "Must pass, such as npm test", isCode: true }),
      flag("allow", { hint: `Permissions to grant: ${TOOL_KINDS.join(", ")}`, isCode: true, shows: isAgent }),
    ],
    async submit({ run, command, model, result }, changed) {
      const values = { run, command, model, result: board ? result as keyof typeof RESULTS : undefined, changed };
      const { id, remarks } = await link.flow("start-pool", { board, values });
      return [`Pool ${id} has started`, ...remarks].join(". ");
    },
  });
}

/** Asks first for trust in the project file, if that is wanting. */
export async function openPoolForm(): Promise<void> {
  const { board } = model;
  const form = await link.flow("pool-form", { board });
  const { distrust } = form;
  if (!distrust) return showPoolForm(board, form);
  openForm({
    title: `Trust ${PROJECT_FILE}?`,
    intro: `${distrust.reason}. Its commands run with your rights.`,
    exhibit: <pre class="exhibit">{distrust.lines.join("\n")}</pre>,
    verb: "Trust it",
    submit: () => link.flow("trust", { board, text: distrust.text }).then(() => showPoolForm(board, form)),
  });
}

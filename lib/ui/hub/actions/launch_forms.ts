/** Starting sessions and pools, by the same rules as `roost run` and `roost work`. */
import { PROJECT_FILE } from "../../../protocol/project.ts";
import { counted } from "../../../protocol/text.ts";
import { TOOL_KINDS } from "../../../protocol/tool_kinds.ts";
import { type Asked, launchFrom } from "../../app/launch.ts";
import { COMMAND, FLAG_LABELS, type FlagField, RESULTS, type RunValues } from "../../app/pool_fields.ts";
import { askedIn, defaultResult, poolDefaults, poolRequestFromForm, runChoices } from "../../app/pool_form.ts";
import {
  distrustOf,
  GONE_REMARK,
  isTrusted,
  readStanding,
  settingLines,
  trustRequest,
} from "../../app/project/trust.ts";
import { type Project, type WorkFlags } from "../../app/project/work_flags.ts";
import type { FieldSpec } from "../dialogs/field.ts";
import { TrustPrompt } from "../dialogs/trust_prompt.ts";
import type { Hub } from "../hub.ts";

/** Remarks are collected, since stderr is the hub's screen. */
function placeOf(hub: Hub, remarks: string[] = []): Pick<Asked<object>, "home" | "remark"> {
  return { home: hub.live.client.options.home, remark: (text) => remarks.push(text) };
}

const isCommand = ({ run }: Record<string, string>): boolean => run === COMMAND;

/** The agents that are installed come first. Choosing another tells how to install it. */
function runFields(hub: Hub, commandHint: string, defaults: WorkFlags = {}): FieldSpec<keyof RunValues>[] {
  const { choices, hasAgent } = runChoices(hub.live.client.options.home, defaults);
  return [
    { name: "run", label: "Run", choices, isSkipped: !hasAgent },
    { name: "command", label: "Command", hint: commandHint, shows: isCommand },
    {
      name: "model",
      label: "Model",
      value: defaults.model,
      hint: "the agent's default",
      shows: (values) => !isCommand(values),
    },
  ];
}

export function openSessionForm(hub: Hub): void {
  hub.openForm({
    title: "Start a session",
    verb: "start",
    fields: [
      ...runFields(hub, "a shell line, such as npm test"),
      { name: "prompt", label: "Prompt", isLong: true, shows: (values) => !isCommand(values) },
      { name: "name", label: "Name", hint: "optional" },
    ],
    async submit(values) {
      const launch = await launchFrom(askedIn(placeOf(hub), values), !isCommand(values) && values.prompt || undefined);
      const { session } = await hub.change("dispatch", { ...launch, name: values.name || undefined });
      await hub.showSession(session.id);
      return `Started ${session.name}`;
    },
  });
}

/** Asks first for trust in the project file, if that is wanting. */
export async function openPoolForm(hub: Hub): Promise<void> {
  const standing = await readStanding(hub.live.client);
  if (!standing || isTrusted(standing)) return showPoolForm(hub, standing?.project);
  if (!standing.project) return showPoolForm(hub, undefined, GONE_REMARK);
  const trust = async (): Promise<void> => {
    await hub.change("project-trust", trustRequest(standing));
    showPoolForm(hub, standing.project);
  };
  hub.dialog ??= new TrustPrompt(distrustOf(standing), await settingLines(standing), (isAgreed) => {
    hub.dialog = undefined;
    if (isAgreed) hub.perform(() => hub.deferKeys(trust()));
  });
}

function showPoolForm(hub: Hub, project: Project | undefined, remark?: string): void {
  const isRepository = hub.live.overview.board !== "";
  const defaults = poolDefaults(project);
  const flagField = (name: FlagField, more: Partial<FieldSpec> = {}): FieldSpec<FlagField> => ({
    ...more,
    name,
    label: FLAG_LABELS[name],
    value: defaults[name]?.toString(),
  });
  const isAgent = (values: Record<string, string>): boolean => !isCommand(values);
  const hasCheckouts = ({ result }: Record<string, string>): boolean => isRepository && result !== "no worktree";
  const flagFields = [
    flagField("setup", { hint: "a shell line that prepares each checkout, such as npm ci", shows: hasCheckouts }),
    flagField("verify", { hint: "a shell line that must pass, such as npm test" }),
    flagField("label", { hint: "take only tasks with this label" }),
    flagField("budget", { hint: "stop when the agents have spent this many USD", shows: isAgent }),
    flagField("allow", { hint: `permissions to grant: ${TOOL_KINDS.join(",")}`, shows: isAgent }),
  ];
  const result = defaultResult(defaults);
  const workers = flagField("jobs");
  hub.openForm({
    title: project ? `Start workers, as ${PROJECT_FILE} says` : "Start workers",
    intro: remark ?? "They take each task that is ready, and wait for more until you stop them.",
    verb: "start",
    fields: [
      ...runFields(hub, "a shell line; it gets each task on stdin", defaults),
      workers,
      { name: "result", label: "Then", choices: Object.keys(RESULTS), value: result, shows: () => isRepository },
      ...flagFields,
    ],
    async submit(values, changed) {
      const remarks: string[] = [];
      const edited = [workers, ...flagFields].filter(({ name, shows }) =>
        changed[name] !== undefined && shows?.(values) !== false
      );
      const request = await poolRequestFromForm(placeOf(hub, remarks), project, {
        ...values,
        result: isRepository ? values.result as keyof typeof RESULTS : undefined,
        changed: Object.fromEntries(edited.map(({ name }) => [name, values[name]])),
      });
      const started = await hub.change("pool-start", request);
      if (started.workers[0]) await hub.showSession(started.workers[0].id);
      return [`Started ${counted(started.workers.length, "worker")}`, ...remarks].join(". ");
    },
  });
}

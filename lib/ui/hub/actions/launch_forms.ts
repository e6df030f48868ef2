/** Starting sessions and pools, by the same rules as `roost run` and `roost work`. */
import { agentNames } from "../../../client/agents/installed_agents.ts";
import { PROJECT_FILE } from "../../../protocol/project.ts";
import { counted } from "../../../protocol/text.ts";
import { TOOL_KINDS } from "../../../protocol/tool_kinds.ts";
import { type Asked, launchFrom } from "../../app/launch.ts";
import { poolRequestFrom } from "../../app/pool_request.ts";
import {
  distrustOf,
  GONE_REMARK,
  isTrusted,
  readStanding,
  settingLines,
  trustRequest,
} from "../../app/project/trust.ts";
import { type Project, withProject, WORK_FLAGS, type WorkFlags } from "../../app/project/work_flags.ts";
import { usageError } from "../../text/flags.ts";
import type { FieldSpec } from "../dialogs/field.ts";
import { parseField } from "../dialogs/parse_field.ts";
import { TrustPrompt } from "../dialogs/trust_prompt.ts";
import type { Hub } from "../hub.ts";

const COMMAND = "a command";
/** Joins a list of agents into one choice. */
const THEN = ", then ";
const RESULTS = {
  "review the diff": { worktree: true, "no-merge": true },
  "merge at once": { merge: true },
  "no worktree": { "no-worktree": true },
};

type RunValues = Record<"run" | "command" | "model", string>;

/** A form's values in the place of a command line. Remarks are collected, since stderr is the hub's screen. */
function askedIn(
  hub: Hub,
  { run, command, model }: RunValues,
  flags: object = {},
  remarks: string[] = [],
): Asked<object> {
  if (run === COMMAND && !command) throw usageError("Type the command to run");
  const agent = run === COMMAND ? {} : { agent: run, model: model || undefined };
  return {
    flags: { ...agent, ...flags },
    commandLine: run === COMMAND ? ["sh", "-c", command] : [],
    home: hub.live.client.options.home,
    remark: (text) => remarks.push(text),
  };
}

const isCommand = ({ run }: Record<string, string>): boolean => run === COMMAND;

/** The agents that are installed come first. Choosing another tells how to install it. */
function runFields(hub: Hub, commandHint: string, { agent, model }: WorkFlags = {}): FieldSpec<keyof RunValues>[] {
  const { known, installed } = agentNames(hub.live.client.options.home);
  const preferred = agent === undefined ? [] : [[agent].flat().join(THEN)];
  return [
    {
      name: "run",
      label: "Run",
      choices: [...new Set([...preferred, ...installed, COMMAND, ...known])],
      isSkipped: preferred.length + installed.length === 0,
    },
    { name: "command", label: "Command", hint: commandHint, shows: isCommand },
    { name: "model", label: "Model", value: model, hint: "the agent's default", shows: (values) => !isCommand(values) },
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
      const launch = await launchFrom(askedIn(hub, values), !isCommand(values) && values.prompt || undefined);
      const { session } = await hub.change("dispatch", { ...launch, name: values.name || undefined });
      await hub.showSession(session.id);
      return `Started ${session.name}`;
    },
  });
}

/** The pool form's fields that stand for a flag of the same name. */
const FLAG_LABELS = {
  jobs: "Workers",
  setup: "Setup",
  verify: "Verify",
  label: "Label",
  budget: "Budget",
  allow: "Allow",
} as const;
type FlagField = keyof typeof FLAG_LABELS;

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
  const defaults: WorkFlags = { jobs: 2, ...project?.flags };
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
  const result = defaults.merge ? "merge at once" : defaults["no-worktree"] ? "no worktree" : undefined;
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
      // A field that was left alone stands for the file's value, of which it may show only one line.
      const own: Record<string, unknown> = { ...defaults, model: undefined };
      const flags: Record<string, unknown> = { ...isRepository && RESULTS[values.result as keyof typeof RESULTS] };
      for (const { name, shows } of [workers, ...flagFields]) {
        if (changed[name] === undefined || shows?.(values) === false) continue;
        delete own[name];
        if (values[name] !== "") flags[name] = parseField<unknown>(FLAG_LABELS[name], WORK_FLAGS[name], values[name]);
      }
      const remarks: string[] = [];
      const agent = isCommand(values) ? undefined : values.run.split(THEN);
      const asked = askedIn(
        hub,
        values,
        { ...project ? {} : { jobs: own.jobs }, ...flags, agent, watch: true },
        remarks,
      );
      const request = await poolRequestFrom(withProject(asked, project && { ...project, flags: own }));
      const started = await hub.change("pool-start", request);
      if (started.workers[0]) await hub.showSession(started.workers[0].id);
      return [`Started ${counted(started.workers.length, "worker")}`, ...remarks].join(". ");
    },
  });
}

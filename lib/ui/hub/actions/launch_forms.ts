/** Starting sessions and pools, by the same rules as `roost run` and `roost work`. */
import { PRESETS } from "../../../client/agents/presets.ts";
import { readConfig } from "../../../platform/config.ts";
import { findProgram } from "../../../platform/find_program.ts";
import { RoostError } from "../../../protocol/errors.ts";
import { counted } from "../../../protocol/text.ts";
import { type Asked, launchFrom } from "../../app/launch.ts";
import { poolRequestFrom } from "../../app/pool_request.ts";
import { integer, usageError } from "../../text/flags.ts";
import type { FieldSpec } from "../dialogs/field.ts";
import type { Hub } from "../hub.ts";

const COMMAND = "a command";
const RESULTS = {
  "review the diff": { worktree: true },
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
function runFields(hub: Hub, commandHint: string): FieldSpec<keyof RunValues>[] {
  const configured = readConfig(hub.live.client.options.home).agents;
  const agents = Object.keys({ ...PRESETS, ...configured });
  const installed = agents.filter((name) =>
    findProgram((configured[name]?.command ?? PRESETS[name]?.command)?.[0] ?? "")
  );
  return [
    {
      name: "run",
      label: "Run",
      choices: [...new Set([...installed, COMMAND, ...agents])],
      isSkipped: installed.length === 0,
    },
    { name: "command", label: "Command", hint: commandHint, shows: isCommand },
    { name: "model", label: "Model", hint: "the agent's default", shows: (values) => !isCommand(values) },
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

function parseWorkers(typed: string): number {
  try {
    return integer("", { min: 1 }).parse(typed, undefined);
  } catch (error) {
    throw error instanceof RoostError ? usageError(`Workers: ${error.message}`) : error;
  }
}

export function openPoolForm(hub: Hub): void {
  const isRepository = hub.live.overview.board !== "";
  hub.openForm({
    title: "Start workers",
    intro: "They take each task that is ready, and wait for more until you stop them.",
    verb: "start",
    fields: [
      ...runFields(hub, "a shell line; it gets each task on stdin"),
      { name: "workers", label: "Workers", value: "2" },
      { name: "result", label: "Then", choices: Object.keys(RESULTS), shows: () => isRepository },
      { name: "verify", label: "Verify", hint: "a shell line that must pass, such as npm test" },
      { name: "label", label: "Label", hint: "take only tasks with this label" },
    ],
    async submit(values) {
      const workers = parseWorkers(values.workers);
      const result = isRepository ? RESULTS[values.result as keyof typeof RESULTS] : {};
      const remarks: string[] = [];
      const flags = {
        ...result,
        jobs: workers,
        verify: values.verify || undefined,
        label: values.label || undefined,
        watch: true,
      };
      const started = await hub.change("pool-start", await poolRequestFrom(askedIn(hub, values, flags, remarks)));
      if (started.workers[0]) await hub.showSession(started.workers[0].id);
      return [`Started ${counted(started.workers.length, "worker")}`, ...remarks].join(". ");
    },
  });
}

/** The form that starts a pool, by the same rules as `roost work`, for the hub and the web page. */
import { agentNames } from "../../client/agents/installed_agents.ts";
import type { Home } from "../../platform/home.ts";
import type { ArgsOf } from "../../protocol/ops/mod.ts";
import { usageError } from "../text/flags.ts";
import type { Asked } from "./launch.ts";
import { parseField } from "./parse_field.ts";
import {
  COMMAND,
  FLAG_LABELS,
  type FlagField,
  type PoolFormValues,
  RESULTS,
  type RunValues,
  THEN,
} from "./pool_fields.ts";
import { poolRequestFrom } from "./pool_request.ts";
import { type Project, withProject, WORK_FLAGS, type WorkFlags } from "./project/work_flags.ts";

type Place = Pick<Asked<object>, "home" | "cwd" | "remark">;

/** A form's values in the place of a command line. */
export function askedIn(place: Place, { run, command, model }: RunValues, flags: object = {}): Asked<object> {
  if (run === COMMAND && !command) throw usageError("Type the command to run");
  const agent = run === COMMAND ? {} : { agent: run, model: model || undefined };
  return { ...place, flags: { ...agent, ...flags }, commandLine: run === COMMAND ? ["sh", "-c", command] : [] };
}

export function poolDefaults(project: Project | undefined): WorkFlags {
  return { jobs: 2, ...project?.flags };
}

export function defaultResult(defaults: WorkFlags): keyof typeof RESULTS {
  return defaults.merge ? "merge at once" : defaults["no-worktree"] ? "no worktree" : "review the diff";
}

/** What a form can run. The project's agents come first, then those that are installed. */
export function runChoices(home: Home, { agent }: WorkFlags): { choices: string[]; hasAgent: boolean } {
  const { known, installed } = agentNames(home);
  const usable = [...agent === undefined ? [] : [[agent].flat().join(THEN)], ...installed];
  return { choices: [...new Set([...usable, COMMAND, ...known])], hasAgent: usable.length > 0 };
}

/** The pool that a form asks for. It waits for new tasks until it is stopped. */
export async function poolRequestFromForm(
  place: Place,
  project: Project | undefined,
  { result, changed, ...run }: PoolFormValues,
): Promise<ArgsOf<"pool-start">> {
  // A field that was left alone stands for the file's value, of which it may show only one line.
  const own: Record<string, unknown> = { ...poolDefaults(project), model: undefined };
  const flags: Record<string, unknown> = { ...result && RESULTS[result] };
  for (const name of Object.keys(FLAG_LABELS) as FlagField[]) {
    const typed = changed[name];
    if (typed === undefined) continue;
    delete own[name];
    if (typed !== "") flags[name] = parseField<unknown>(FLAG_LABELS[name], WORK_FLAGS[name], typed);
  }
  const agent = run.run === COMMAND ? undefined : run.run.split(THEN);
  const asked = askedIn(place, run, { ...project ? {} : { jobs: own.jobs }, ...flags, agent, watch: true });
  return await poolRequestFrom(withProject(asked, project && { ...project, flags: own }));
}

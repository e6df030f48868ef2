/** Starting, editing and changing a plan, in the same way for the command line and the screens. */

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { findAgent } from "../../../client/agents/find_agent.ts";
import { agentNames } from "../../../client/agents/installed_agents.ts";
import { noCostMessage } from "../../../client/agents/presets.ts";
import type { Caller } from "../../../client/caller.ts";
import type { Client } from "../../../client/client.ts";
import { topOf } from "../../../git/repository_of.ts";
import { currentEnvironment } from "../../../platform/environment.ts";
import { exists, makePrivateFolder, realPathOf } from "../../../platform/home.ts";
import { errnoOf, messageOf, RoostError } from "../../../protocol/errors.ts";
import type { AgentChoice } from "../../../protocol/launch.ts";
import { TEXT_MAX } from "../../../protocol/limits.ts";
import type { ArgsOf } from "../../../protocol/ops/mod.ts";
import { isDecided, PLANNED_TASKS_MAX, type ProposedPlan } from "../../../protocol/planning.ts";
import { oneLine } from "../../../protocol/text.ts";
import { decode } from "../../plans/read_plan.ts";
import { parseText, usageError } from "../../text/flags.ts";
import { vetSandbox } from "../launch.ts";
import { distrustOf, isTrusted, readStanding } from "../project/trust.ts";
import { planMarkdown, readPlanMarkdown } from "./plan_markdown.ts";

/** Tells the user something that is no error. */
type Remark = (text: string) => void;

export interface PlanWish {
  goal?: string;
  /** A path, or `-` for stdin. */
  file?: string;
  agent?: string;
  model?: string;
  budgetUsd?: number;
  isUnconfined?: boolean;
  /** In the repository to plan for. The default is the current folder. */
  folder?: string;
}

/** The agent that the trusted project file names first, else the first that is installed. */
export async function defaultPlanner(client: Client, remark: Remark, folder?: string): Promise<Partial<AgentChoice>> {
  const standing = await readStanding(client, folder);
  const { agent, model } = standing?.project?.flags ?? {};
  const [name] = [agent ?? []].flat();
  if (name !== undefined && isTrusted(standing!)) return { name, model };
  if (name !== undefined) remark(`${distrustOf(standing!)}, so its agent is not used`);
  return { name: agentNames(client.options.home).installed[0] };
}

/** The request that starts a planner. */
export async function planRequestFrom(client: Client, wish: PlanWish, remark: Remark): Promise<ArgsOf<"plan-start">> {
  if ((wish.goal === undefined) === (wish.file === undefined)) {
    throw usageError('Give either a goal, as in `roost plan "Add a dark theme"`, or --file SPEC');
  }
  const [cwd, env] = [topOf(wish.folder ?? process.cwd()), currentEnvironment()];
  if (cwd === undefined) {
    throw usageError("A planner reads a git repository, and this folder is in none. Run: git init");
  }
  const goal = wish.goal ?? readText(wish.file!, TEXT_MAX);
  if (!/\S/.test(goal)) throw usageError(`${wish.file === undefined ? "The goal" : oneLine(wish.file)} is empty`);

  const usual = wish.agent === undefined ? await defaultPlanner(client, remark, cwd) : { name: wish.agent };
  if (usual.name === undefined) {
    throw new RoostError("not_found", "No coding agent is installed. `roost doctor` says how to get one");
  }
  const agent = { name: usual.name, model: wish.model ?? usual.model };
  const [{ reportsCost }, { budgetUsd }] = [findAgent(client.options.home, agent, { cwd, env }), wish];
  if (budgetUsd && !reportsCost) throw usageError(noCostMessage(agent.name));
  const fault = wish.isUnconfined ? undefined : await vetSandbox({ cwd, env });
  if (fault) {
    remark(`No sandbox can start, so the planner reads a copy of the repository, with all your rights: ${fault}`);
  }
  const file = wish.file === undefined || wish.file === "-" ? undefined : pathFrom(cwd, wish.file);
  return { goal, file, agent, cwd, env, budgetUsd, sandbox: wish.isUnconfined ? "off" : fault ? "unavailable" : "on" };
}

/** A path as a worker can find it. */
function pathFrom(top: string, path: string): string {
  const inside = relative(top, realPathOf(resolve(path)));
  return inside.startsWith("../") ? resolve(path) : inside;
}

/** The text of a file that the user names, or of stdin for `-`. */
export function readText(path: string, maxBytes: number = Infinity): string {
  if (path === "-") return decode(new TextEncoder().encode(parseText(path)));
  try {
    const bytes = readFileSync(path);
    if (bytes.length > maxBytes) throw new RoostError("limit", `It is larger than ${maxBytes / 1024} KiB`);
    return decode(bytes);
  } catch (error) {
    if (errnoOf(error) === "ENOENT") throw new RoostError("not_found", `There is no file ${oneLine(path)}`);
    const cause = errnoOf(error) === "EISDIR" ? "It is a folder" : messageOf(error);
    throw new RoostError(
      error instanceof RoostError ? error.code : "bad_request",
      `Cannot read ${oneLine(path)}: ${cause}`,
    );
  }
}

/** The board's one open plan. */
export async function onlyOpenPlan(client: Client, board: string | undefined): Promise<number> {
  const ids = (await client.call("plans", { board })).plans.map(({ id }) => id);
  if (ids.length === 0) throw new RoostError("not_found", 'No plan is open here. `roost plan "GOAL"` starts one');
  if (ids.length > 1) throw usageError(`The plans ${ids.join(", ")} are open. Say which`);
  return ids[0]!;
}

/** The request that asks for changes, or answers the planner's questions. */
export function changeRequest(plan: number, text: string): ArgsOf<"plan-change"> {
  return { plan, text, env: currentEnvironment() };
}

/** Makes `text` the plan, unless the plan has changed since the text was made from it. */
export async function savePlan(client: Caller, plan: ProposedPlan, text: string): Promise<ProposedPlan> {
  const { origin = { plan: plan.id, version: plan.version }, summary, tasks } = readPlanMarkdown(text);
  if (origin.plan !== plan.id) throw usageError(`This text is of plan ${origin.plan}, not of plan ${plan.id}`);
  if (tasks.length === 0 || tasks.length > PLANNED_TASKS_MAX) {
    throw usageError(
      `A plan has 1 to ${PLANNED_TASKS_MAX} tasks, each under a "## " heading, and this has ${tasks.length}`,
    );
  }
  const named = (error: unknown): never => {
    if (!(error instanceof RoostError)) throw error;
    const message = error.message.replace(
      /^"tasks\.(\d+)\.(\w+)[.\d]*"/,
      (_, at, name) => `In "${oneLine(tasks[at]!.title)}", "${name === "key" ? "id" : name}"`,
    );
    throw new RoostError(error.code, message);
  };
  return (await client.call("plan-edit", { ...origin, summary, tasks }).catch(named)).plan;
}

/**
 * Opens the plan in the user's editor, and saves what they make of it. A text that is refused is kept, and is what
 * opens next time.
 *
 * @param run Gives the terminal to a command, and resolves to its exit status.
 */
export async function editPlan(
  client: Client,
  plan: ProposedPlan,
  run: (command: string[]) => Promise<number>,
): Promise<ProposedPlan> {
  if (plan.tasks.length === 0 || isDecided(plan)) {
    throw new RoostError("conflict", `Plan ${plan.id} has no proposed task to edit`);
  }
  const folder = client.options.home.drafts;
  const [path, original] = [`${folder}/plan-${plan.id}-${plan.version}.md`, planMarkdown(plan)];
  makePrivateFolder(folder);
  if (!exists(path)) writeFileSync(path, original, { mode: 0o600 });
  // As for git, the variable holds a shell line, such as `code --wait`.
  const status = await run(["sh", "-c", `${process.env.VISUAL || process.env.EDITOR || "vi"} "$1"`, "editor", path]);
  try {
    if (status === 127) throw new RoostError("not_found", "The editor was not found. Set VISUAL or EDITOR");
    if (status !== 0) throw new RoostError("conflict", `The editor ended with exit code ${status}`);
    const text = readText(path);
    const edited = text === original || text.trim() === "" ? plan : await savePlan(client, plan, text);
    rmSync(path);
    return edited;
  } catch (error) {
    if (!(error instanceof RoostError)) throw error;
    throw new RoostError(error.code, `${error.message}\nThe plan is unchanged, and your text is kept in ${path}`);
  }
}

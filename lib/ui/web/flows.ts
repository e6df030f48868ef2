import { agentNames } from "../../client/agents/installed_agents.ts";
import type { Client } from "../../client/client.ts";
import { currentEnvironment } from "../../platform/environment.ts";
import { RoostError } from "../../protocol/errors.ts";
import { PROJECT_FILE } from "../../protocol/project.ts";
import { plainText } from "../../protocol/text.ts";
import { parseField } from "../app/parse_field.ts";
import { changeRequest, defaultPlanner, planRequestFrom, savePlan } from "../app/planning/plan_flow.ts";
import { planMarkdown } from "../app/planning/plan_markdown.ts";
import { FLAG_LABELS, type FlagField } from "../app/pool_fields.ts";
import { defaultResult, poolDefaults, poolRequestFromForm, runChoices } from "../app/pool_form.ts";
import {
  distrustOf,
  distrustRefusal,
  GONE_REMARK,
  isTrusted,
  type ProjectStanding,
  readStanding,
  settingLines,
  trustRequest,
} from "../app/project/trust.ts";
import { POOL_CHANGE_FLAGS, type PoolChangeFlags, poolChangesFrom, poolResumeFrom } from "../app/steer_pool.ts";
import { endOf } from "../app/task_verbs.ts";
import type { FlowArgs, Flows, PoolChanges, PoolForm } from "./wire.ts";

export type FlowHandlers = {
  [Name in keyof Flows]: (args: FlowArgs<Name>, key: string) => Promise<ReturnType<Flows[Name]>>;
};

/** An empty budget lifts it, and one that is left out stays. */
function flagsOf({ workers, budget }: PoolChanges): PoolChangeFlags {
  return {
    jobs: workers === undefined ? undefined : parseField("Workers", POOL_CHANGE_FLAGS.jobs, workers),
    budget: budget ? parseField("Budget", POOL_CHANGE_FLAGS.budget, budget) : undefined,
    "no-budget": budget === "",
  };
}

/** @param ownBoard The board of the folder that `roost web` runs in. */
export function flowsOf(client: Client, ownBoard: string): FlowHandlers {
  const { home } = client.options;
  const folderOf = (board: string): string => {
    if (board === ownBoard) return process.cwd();
    if (board) return board;
    throw new RoostError(
      "bad_request",
      "These tasks belong to no repository. Run `roost web` in the folder to work in",
    );
  };
  const standingOf = (board: string): Promise<ProjectStanding | undefined> => readStanding(client, folderOf(board));
  const awaitsTrust = (standing?: ProjectStanding): boolean => standing?.project !== undefined && !isTrusted(standing);

  return {
    "verb-end": ({ name, task }) => endOf(client, name, { task }),

    async "pool-form"({ board }) {
      const standing = await standingOf(board);
      const defaults = poolDefaults(standing?.project);
      const fields = (Object.keys(FLAG_LABELS) as FlagField[]).map((name) => [name, defaults[name]?.toString() ?? ""]);
      return {
        choices: runChoices(home, defaults).choices,
        model: defaults.model ?? "",
        result: board ? defaultResult(defaults) : undefined,
        fields: Object.fromEntries(fields) as PoolForm["fields"],
        hasProject: standing?.project !== undefined,
        remark: standing && !standing.project && !isTrusted(standing) ? GONE_REMARK : null,
        distrust: standing && awaitsTrust(standing)
          ? {
            reason: distrustOf(standing),
            lines: (await settingLines(standing)).map(plainText),
            text: standing.project!.text,
          }
          : null,
      };
    },

    async trust({ board, text }, key) {
      const standing = await standingOf(board);
      if (!standing || standing.project?.text !== text) {
        throw new RoostError("conflict", `${PROJECT_FILE} has changed since it was shown. Read it again`);
      }
      return await client.call("project-trust", trustRequest(standing), key);
    },

    async "start-pool"({ board, values }, key) {
      const standing = await standingOf(board);
      if (awaitsTrust(standing)) throw distrustRefusal(standing!);
      const remarks: string[] = [];
      const place = { home, cwd: folderOf(board), remark: (text: string) => remarks.push(text) };
      const { pool } = await client.call(
        "pool-start",
        await poolRequestFromForm(place, standing?.project, values),
        key,
      );
      return { id: pool.id, remarks };
    },

    "set-pool": async (changes, key) =>
      client.call("pool-set", await poolChangesFrom(home, changes.pool, flagsOf(changes)), key),

    "resume-pool": async (changes, key) =>
      client.call("pool-resume", await poolResumeFrom(home, changes.pool, flagsOf(changes)), key),

    async "plan-form"({ board }) {
      let remark: string | undefined;
      const usual = await defaultPlanner(client, (text) => remark = text, folderOf(board));
      const { installed, known } = agentNames(home);
      return { agents: [...new Set([usual.name ?? [], installed, known].flat())], usualModel: usual.model, remark };
    },

    async "start-plan"({ board, wish: { goal, agent, model } }, key) {
      const remarks: string[] = [];
      const wish = { goal, agent, model, folder: folderOf(board) };
      const { plan } = await client.call(
        "plan-start",
        await planRequestFrom(client, wish, (text) => remarks.push(text)),
        key,
      );
      return { id: plan.id, remarks };
    },

    "change-plan": ({ plan, text }, key) => client.call("plan-change", changeRequest(plan, text), key),

    "plan-text": ({ plan }) => Promise.resolve(planMarkdown(plan)),

    "save-plan": ({ plan, text }, key) => savePlan({ call: (name, args) => client.call(name, args, key) }, plan, text),

    respawn: ({ session }, key) => client.call("respawn", { session, env: currentEnvironment() }, key),
  };
}

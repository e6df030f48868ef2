import { allSessions } from "../../../client/pages.ts";
import { within } from "../../../platform/delay.ts";
import { excerpt, oneLine } from "../../../protocol/text.ts";
import { usageError } from "../../text/flags.ts";
import type { Context } from "../context.ts";

/** A Tab must not hang on a daemon that is busy or suspended. */
const PATIENCE_MS = 1000;
const TASKS_MAX = 200;

type Value = [value: string | number, description: string];

async function tasks({ client, board }: Context<unknown>, state?: string): Promise<Value[]> {
  const { tasks } = await client.call("task.list", { board, state, brief: true, limit: TASKS_MAX });
  return tasks.map(({ id, title }) => [id, title]);
}

const SOURCES = {
  tasks: (context) => tasks(context),
  finished: (context) => tasks(context, "failed,dropped,done"),
  sessions: async ({ client, identity }) =>
    (identity ? (await client.call("peers", {})).peers : await allSessions(client)).map((
      { name, state },
    ) => [name, state]),
  pools: async ({ client }) => (await client.call("pools", {})).pools.map(({ pool }) => [pool.id, pool.board]),
  schedules: async ({ client }) =>
    (await client.call("schedule-list", {})).schedules.map(({ name, when }) => [name, when]),
  scenarios: async ({ programs }) => (await programs.stressScenarios()).map((name) => [name, "scenario"]),
  async agents({ home }) {
    const [{ PRESETS }, { readConfig }] = await Promise.all([
      import("../../../client/agents/presets.ts"),
      import("../../../platform/config.ts"),
    ]);
    return Object.keys({ ...PRESETS, ...readConfig(home).agents }).map((name) => [name, "agent"]);
  },
} satisfies Record<string, (context: Context<unknown>) => Promise<Value[]>>;

export type LiveKind = keyof typeof SOURCES;

/** A line for each value: the value, a tab and a description. There are none if no daemon runs; none is started. */
export async function liveValues(context: Context<unknown>, kind: string): Promise<string> {
  if (!Object.hasOwn(SOURCES, kind)) {
    throw usageError(`--values: "${excerpt(kind, 40)}" is not one of ${Object.keys(SOURCES).join(", ")}`);
  }
  context.client.options.autostart = false;
  const values = await within<Value[]>(PATIENCE_MS, SOURCES[kind as LiveKind](context)).catch(() => []) ?? [];
  return values.map(([value, description]) => `${oneLine(String(value))}\t${excerpt(description, 60)}\n`).join("");
}

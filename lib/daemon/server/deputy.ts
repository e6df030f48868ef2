import { realPathOf } from "../../platform/home.ts";
import { processTable } from "../../platform/processes.ts";
import { selfCommand } from "../../platform/self.ts";
import type { OpName } from "../../protocol/ops/mod.ts";
import type { Runs } from "../fleet/runs.ts";
import type { SessionRow } from "../fleet/session_row.ts";

/** The commands of roost's own that the user can have a session run, as on a schedule, with the hub's ops that each needs. */
const OPS_BY_COMMAND: Record<string, OpName[]> = {
  "work": ["project", "overview", "subscribe", "pool-start", "pool", "pool-stop"],
  "task import": ["task.stage", "task.import", "task.issues"],
};

/**
 * The ops that a process may call beyond its session's. It has some only if it is the very command that the user gave,
 * which is roost itself with the user's own words, so that no script or agent has a say in it.
 */
export function deputyOps(runs: Runs, session: SessionRow, pid: number): OpName[] {
  if (session.kind !== "command") return [];
  const { command: [program, ...words] = [], sandbox } = runs.launchWithoutEnvironment(session.id);
  const line = `${words.filter((word) => word !== "--json").join(" ")} `;
  const ops = Object.entries(OPS_BY_COMMAND).find(([name]) => line.startsWith(`${name} `))?.[1];
  if (!ops || sandbox === "on" || processTable.read(pid)?.parent !== session.keeperPid) return [];
  // A session finds roost's own `roost` first on its PATH.
  return program === "roost" || (program!.startsWith("/") && realPathOf(program!) === selfCommand()[0]) ? ops : [];
}

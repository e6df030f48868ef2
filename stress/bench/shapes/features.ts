import type { ArgsOf, OpName } from "../../../lib/protocol/ops/mod.ts";
import type { Bench } from "../bench.ts";
import { elapsedMs } from "../figures.ts";
import { type BusyBoard, fillBusyBoard } from "./busy_board.ts";
import { withMcpAgent } from "./mcp_tools.ts";
import { surveyHubKeys, surveyWebScreens } from "./screens.ts";
import { Survey } from "./survey.ts";

const ROUNDS = 3;

const READS = [
  "status",
  "inbox",
  "ps",
  "pool list",
  "cost",
  "cost --by day",
  "plan list",
  "plan show PLAN",
  "task graph",
  "task show RUNNING",
  "task diff RUNNING",
];
/** Together they leave the board as they found it. */
const CHANGES = ["pool pause POOL", "pool resume POOL", "task note RUNNING TEXT"];
/** Each can be run only once. */
const LAST_CHANGES = ["plan approve PLAN", "task approve PROPOSED", "task approve --all", "task take RUNNING"];

async function surveyPlanner(survey: Survey, { rig, plannerEnv, draft, ids }: BusyBoard): Promise<void> {
  await withMcpAgent(rig, plannerEnv, (call) =>
    survey.repeat(async () => {
      survey.record("MCP: `plan_propose`", await call("plan_propose", draft));
      survey.record("MCP: `plan_show`", await call("plan_show"));
    }, ROUNDS));
  await withMcpAgent(rig, {}, (call) =>
    survey.repeat(async () => {
      survey.record("MCP: `task_show` of a running task", await call("task_show", { id: ids.RUNNING }));
    }, ROUNDS));
  // The plan comes to the inbox once its planner is at rest.
  rig.roost("stop", plannerEnv.ROOST_SESSION!);
}

/** The ops that the screens send again after every change. */
function surveySocket(survey: Survey, { rig: { client, cwd: board }, ids, draft }: BusyBoard): Promise<void> {
  const time = async <Name extends OpName>(op: Name, args: ArgsOf<Name>): Promise<void> =>
    survey.record(`Socket: \`${op}\``, await elapsedMs(() => client.call(op, args)));
  return survey.repeat(async () => {
    await time("overview", { board });
    await time("inbox", { limit: 100 });
    await time("pools", {});
    await time("task.show", { id: ids.RUNNING });
    await time("merge-queue", { board });
    await time("timeline", { limit: 500 });
    await time("costs", { by: "task", limit: 200, board });
    await time("plan", { plan: ids.PLAN });
    await time("plan-edit", { plan: ids.PLAN, ...draft });
  });
}

/** Plans, proposals, overlaps, costs and the inbox, through each interface that has them. */
export async function* features(bench: Bench): AsyncGenerator<string> {
  const survey = new Survey("Step");
  for (const scale of [1, bench.size(10, 2)]) {
    const name = scale === 1 ? "A usual day" : `${scale} times that`;
    bench.progress(name);
    survey.beginShape(name);
    const busy = await fillBusyBoard(survey, await bench.roost(), scale);
    const run = (line: string): void => survey.command(busy.rig, line, busy.ids);
    await surveyPlanner(survey, busy);
    await surveySocket(survey, busy);
    await survey.repeat(() => [...READS, ...CHANGES].forEach(run), ROUNDS);
    await survey.repeat(() => surveyHubKeys(survey, busy), 1);
    await survey.repeat(() => surveyWebScreens(survey, busy), 1);
    for (const line of LAST_CHANGES) await survey.repeat(() => run(line), 1);
    await bench.endPart();
  }
  yield survey.table();
}

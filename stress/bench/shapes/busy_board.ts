/** A board in the middle of a working day: a history, a plan and proposals to approve, and attempts that overlap. */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import type { DraftTask } from "../../../lib/protocol/planning.ts";
import { elapsedMs } from "../figures.ts";
import { eventually } from "../rig.ts";
import type { RoostRig } from "../roost_rig.ts";
import type { Survey } from "./survey.ts";

/** The usual amounts, which `scale` multiplies. */
const USUAL = { runs: 50, open: 100, proposals: 100, planned: 10, workers: 4, files: 20 };

/** A worker that only reports what an agent would have spent. */
const SPEND = `const { ROOST_SOCKET, ROOST_SESSION: session, ROOST_TOKEN: token } = process.env;
  const report = { id: 1, op: "report", args: { session, token, usage: { tokens: 50000, costUsd: 0.25 } } };
  require("node:net").connect(ROOST_SOCKET).end(JSON.stringify(report) + "\\n").resume();`;

export interface BusyBoard {
  rig: RoostRig;
  amounts: typeof USUAL;
  /** `RUNNING` has an attempt under way, `PROPOSED` is the first proposal, and `POOL` works the board. */
  ids: Record<"RUNNING" | "PROPOSED" | "POOL" | "PLAN", number>;
  /** What makes a process the plan's planner. */
  plannerEnv: Record<string, string>;
  draft: { summary: string; tasks: DraftTask[] };
}

export async function fillBusyBoard(survey: Survey, rig: RoostRig, scale: number): Promise<BusyBoard> {
  const { client, cwd: board } = rig;
  const amounts = Object.fromEntries(Object.entries(USUAL).map(([name, n]) => [name, n * scale])) as typeof USUAL;
  const { runs, open, proposals, planned, workers, files } = amounts;
  rig.commitNothing();

  await rig.seed(runs);
  rig.roost("work", "-j", "8", "--no-worktree", "--", process.execPath, "--eval", SPEND);

  const touches = (index: number): string[] => [`src/part${index}/**`, `tests/part${index}_*.ts`, "docs/manual.md"];
  await rig.seed(open, (index, id) => ({ touches: touches(index), after: index % 3 === 2 ? [id - 2, id - 1] : [] }));
  const script = `for n in $(seq ${files}); do echo $ROOST_TASK_ID > $n.txt; done; sleep 3600`;
  rig.roost("work", "-j", `${workers}`, "--worktree", "--detach", "--", "sh", "-c", script);
  const status = async () => (await client.call("pools", {})).pools[0]!;
  await eventually("every attempt has met another", async () => {
    return (await status()).workers.filter(({ job }) => job?.overlaps.length).length === workers;
  }, 500);
  const { pool, workers: [worker] } = await status();

  const items = Array.from({ length: proposals }, (_, at) => {
    return { line: at + 1, name: `#${at + 1}`, place: "", title: `Issue ${at + 1}`, needsApproval: true };
  });
  const importing = client.call("task.import", { format: "github", items, board });
  survey.record("Socket: `task import` of proposals", await elapsedMs(() => importing));

  const tasks = Array.from({ length: planned }, (_, at) => ({
    key: `step-${at}`,
    title: `Step ${at} of the goal`,
    detail: "What to do, and where.\n".repeat(20),
    accept: ["It works", "It is tested"],
    after: at > 0 ? [`step-${at >> 1}`, `step-${at - 1}`] : [],
    touches: touches(at),
  }));
  const { PLAN, plannerEnv } = await startPlanner(rig);
  const ids = { RUNNING: worker!.job!.task, PROPOSED: (await importing).report!.firstId!, POOL: pool.id, PLAN };
  return { rig, amounts, ids, plannerEnv, draft: { summary: "The approach", tasks } };
}

/** The agent only gives away who it is, so that the benchmark can propose in its place. */
async function startPlanner(rig: RoostRig): Promise<{ PLAN: number; plannerEnv: Record<string, string> }> {
  const file = `${rig.folder}/planner`;
  const command = ["sh", "-c", `echo $ROOST_SESSION $ROOST_TOKEN > "$0.new"; mv "$0.new" "$0"; sleep 3600`, file];
  writeFileSync(rig.home.config, JSON.stringify({ agents: { silent: { command } } }));
  const start = { goal: "A goal", agent: { name: "silent" }, cwd: rig.cwd, env: rig.env };
  const { plan } = await rig.client.call("plan-start", start);
  await eventually("the planner has started", () => existsSync(file));
  const [session, token] = readFileSync(file, "utf8").trim().split(" ");
  return { PLAN: plan.id, plannerEnv: { ROOST_SESSION: session!, ROOST_TOKEN: token!, ROOST_TOOL_SET: "planner" } };
}

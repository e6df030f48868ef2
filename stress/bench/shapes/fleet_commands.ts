import type { Client } from "../../../lib/client/client.ts";
import { receiveDeliveries } from "../../../lib/client/deliveries.ts";
import type { Bench } from "../bench.ts";
import { figure } from "../figures.ts";
import type { RoostRig } from "../roost_rig.ts";
import { Survey } from "./survey.ts";

const READS = [
  "--version",
  "--help",
  "completions bash",
  "ps",
  "ps --json",
  "logs LOUD",
  "logs LOUD --tail 10",
  "task log 1",
  "status",
  "inbox",
  "pool list",
  "schedule list",
  "concierge status",
  "concierge digest",
  "order list",
];

/** Each group leaves the fleet as it found it. */
const CHANGES = [
  ["run --name NEW -- sleep 3600", "respawn NEW", "stop NEW", "rm NEW"],
  ["pin LOUD", "unpin LOUD", "reorder LOUD", "rename LOUD OTHER", "rename OTHER LOUD"],
  ["send PEER TEXT", "reply PEER TEXT", "dismiss"],
  [
    "schedule add NEW WHEN -- true",
    "schedule pause NEW",
    "schedule resume NEW",
    "schedule run NEW",
    "schedule rm NEW",
  ],
];

/** This process joins the fleet, to take messages and to run the commands that only a session may. */
async function joinAsPeer(rig: RoostRig): Promise<{ client: Client; env: Record<string, string> }> {
  const client = rig.connect();
  const peer = { name: "PEER", pid: process.pid, cwd: rig.cwd, capabilities: ["messages"] };
  const { id, token } = await client.call("peer_register", peer);
  receiveDeliveries(client, () => {});
  return { client, env: { ROOST_SESSION: id, ROOST_TOKEN: token } };
}

async function surveyFleet(survey: Survey, rig: RoostRig, sessions: number, logBytes: number): Promise<void> {
  const script = `yes 'A line of a build log, about as long as they come' | head -c ${logBytes}`;
  const values = { WHEN: "daily 02:00" };
  const run = (line: string): void => survey.command(rig, line, values);
  for (let started = 0; started < sessions; started++) rig.roost("run", "--", "sleep", "3600");
  const { ms } = rig.roost("run", "--name", "LOUD", "--", "sh", "-c", script);
  survey.record("`run` and `wait`, writing the log", ms + rig.roost("wait", "LOUD").ms);
  await rig.seed(1);
  survey.record("`work`, writing the log", rig.roost("work", "--", "sh", "-c", script).ms);
  const peer = await joinAsPeer(rig);

  for (const line of READS) await survey.repeat(() => run(line));
  for (const lines of CHANGES) await survey.repeat(() => lines.forEach(run));
  for (const line of ["peers", "watch LOUD"]) await survey.repeat(() => survey.command(rig, line, {}, peer.env));
  await survey.repeat(async () => {
    const { task: { id: ID } } = await rig.client.call("task.add", { title: "Offered", board: rig.cwd });
    survey.command(rig, "task assign ID PEER", { ID });
    await peer.client.call("ask", { question: `What of task ${ID}?` });
    survey.command(rig, "reply PEER ANSWER");
  });
  peer.client.close();
  run("rm LOUD");
  run("shutdown");
  survey.record("`ps`, starting the daemon", rig.roost("ps").ms);
}

export async function fleetTable(bench: Bench): Promise<string> {
  const survey = new Survey("Command");
  for (const [sessions, logBytes] of [[1, 1e3], [bench.size(50, 3), bench.size(1e9, 1e7)]] as const) {
    const name = `${sessions} running, a log of ${figure(logBytes)} bytes`;
    bench.progress(name);
    survey.beginShape(name);
    await surveyFleet(survey, await bench.roost(), sessions, logBytes);
    await bench.endPart();
  }
  return survey.table();
}

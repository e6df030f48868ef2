/** What the daemon weighs, and how soon it is back. */
import { allSessions } from "../../../lib/client/pages.ts";
import { delay } from "../../../lib/platform/delay.ts";
import { identify, isAlive, signal } from "../../../lib/platform/processes.ts";
import type { Bench } from "../bench.ts";
import { elapsedMs, figure, interleave } from "../figures.ts";
import { eventually } from "../rig.ts";
import type { RoostRig } from "../roost_rig.ts";
import { under, type Verdict } from "../verdict.ts";

/** How long a daemon is left alone before it counts as idle. */
const SETTLE_MS = 2000;

/** The large figure is of the very process that took all the tasks, not of one that was restarted since. */
export async function* memory(bench: Bench): AsyncGenerator<Verdict> {
  const [huge, idle] = [await bench.huge(), await bench.roost()];
  await delay(SETTLE_MS);
  yield under(50, { work: "Daemon memory (RSS), idle", value: await idle.daemonMegabytes(), unit: "MB" });
  const work = `Daemon memory (RSS), after adding ${figure(bench.hugeCount)} tasks`;
  yield under(150, { work, value: await huge.daemonMegabytes(), unit: "MB" });
}

/** From the SIGKILL until a list is answered. Nothing here starts the new daemon: the keepers do. */
async function restartMs(rig: RoostRig, sessions: number): Promise<number> {
  const overview = (): Promise<{ connections: number }> => rig.client.call("overview", { board: rig.cwd });
  await eventually("every keeper is connected", async () => (await overview()).connections > sessions);
  await delay(SETTLE_MS / 4);
  const daemon = identify(await rig.daemonPid())!;
  const probe = rig.connect();
  const ms = await elapsedMs(async () => {
    signal(daemon, "SIGKILL");
    await eventually("the daemon is gone", () => !isAlive(daemon), 1);
    await eventually("a daemon answers", () => probe.call("task.list", { limit: 1, board: rig.cwd }), 2);
  });
  probe.close();
  return ms;
}

export async function* restart(bench: Bench): AsyncGenerator<Verdict> {
  const [rig, count] = [await bench.huge(), bench.size(50, 5)];
  const sessions = Array.from({ length: count }, () => rig.roost("run", "--", "sleep", "3600").stdout.trim());
  const { ms } = await interleave([async () => ({ ms: await restartMs(rig, count) })], {
    rounds: bench.size(7, 2),
    warmUps: 0,
  });
  const working = (await allSessions(rig.client)).filter(({ state }) => state === "working");
  if (working.length !== count) throw new Error(`Only ${working.length} of ${count} sessions outlived the daemon`);
  await Promise.all(sessions.map((session) => rig.client.call("stop", { session })));
  const work = `Daemon killed until it answers again, ${figure(bench.hugeCount)} tasks and ${count} sessions`;
  yield under(250, { work, value: ms!, unit: "ms" });
}

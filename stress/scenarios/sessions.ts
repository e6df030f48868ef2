import { allSessions } from "../../lib/client/pages.ts";
import { usageOf } from "../../lib/platform/process_usage.ts";
import { isAlive } from "../../lib/platform/processes.ts";
import { FOREVER_MS } from "../../lib/protocol/duration.ts";
import * as check from "../checks/fleet.ts";
import { outputOf, startCrew } from "../crew.ts";
import { budget, invariant, type Scenario } from "../scenario.ts";
import { deeds } from "../stage.ts";
import { megabytes, spreadOf } from "../statistics.ts";

const AGENTS = 50;
const ALL_READY_MS = 3000;

export const sessions: Scenario = {
  name: "sessions",
  summary: "A fleet starts, outlives its daemon and is stopped",
  isDefault: true,

  async run(rig, { agents = AGENTS, seed }) {
    delete rig.env.ROOST_AUTOSTART;
    await rig.startDaemon();
    const { hub } = rig;
    const crew = await startCrew(rig, { size: agents, seed, part: () => ({ role: "listener" }) });
    const before = await rig.until(async () => {
      const rows = await allSessions(hub);
      return rows.every(({ pid }) => pid !== null) ? rows : undefined;
    });
    const memoryMb = (pids: (number | null)[]): number[] =>
      pids.flatMap((pid) => usageOf(pid!)?.proportionalBytes ?? []).map(megabytes);
    const keeperMb = spreadOf(memoryMb(before.map(({ keeperPid }) => keeperPid)));
    const agentMb = spreadOf(memoryMb(before.map(({ pid }) => pid)));
    const daemonPeakMb = rig.daemonPeakMb();
    const hasPss = rig.daemonUsage().proportionalBytes !== undefined;

    rig.show("Waiting for the keepers to revive the daemon");
    const killedAt = Date.now();
    await rig.killDaemon();
    await rig.findDaemon();
    const revivedMs = Date.now() - killedAt;
    // The runner has two connections, and each session has its keeper's and its agent's.
    const connections = async (): Promise<number> => (await hub.call("overview", {})).connections - 2;
    await rig.count("Waiting for the fleet to connect again", 2 * agents, connections);
    const reconnectedMs = Date.now() - killedAt;
    const after = await allSessions(hub);

    rig.show("Stopping the agents");
    const logs = rig.stage.readLogs();
    const processes = new Map(deeds(logs, "start").map(({ agent, process }) => [agent, process]));
    const stoppingAt = Date.now();
    const stopped = await Promise.all(before.map(async ({ id, name }) => {
      await hub.call("stop", { session: id });
      const { session: { state } } = await hub.call("session", { session: id, until: "ended", waitMs: FOREVER_MS });
      return { name, state, isRunning: isAlive(processes.get(name)!) };
    }));
    const allStoppedMs = Date.now() - stoppingAt;
    const outputs = before.map(({ id, name }) => ({ name, output: outputOf(rig, id) }));
    return {
      invariants: [
        invariant("every agent starts once", check.startedOnce(before.map(({ name }) => name), logs)),
        invariant("killing the daemon interrupts none", check.noneInterrupted(before, after)),
        invariant("each one's output is in its log", check.outputKept(outputs)),
        invariant("each is gone once it is stopped", check.allStopped(stopped)),
      ],
      budgets: [
        budget(`${agents} agents ready`, crew.allReadyMs, ALL_READY_MS * Math.max(1, agents / AGENTS), "ms"),
        ...hasPss ? [budget("largest keeper (PSS)", keeperMb.max, 20, "MB")] : [],
      ],
      metrics: {
        agents,
        allReadyMs: crew.allReadyMs,
        keeperPssMb: keeperMb,
        agentPssMb: agentMb,
        daemonPeakMb,
        revivedMs,
        reconnectedMs,
        allStoppedMs,
      },
    };
  },
};

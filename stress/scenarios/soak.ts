import { Client } from "../../lib/client/client.ts";
import { delay } from "../../lib/platform/delay.ts";
import type { Usage } from "../../lib/platform/process_usage.ts";
import { FOREVER_MS } from "../../lib/protocol/duration.ts";
import { honestClientsServed, nothingLeftParked, type Trend, trendOf } from "../checks/load.ts";
import { startCrew } from "../crew.ts";
import type { Rig } from "../rig.ts";
import { budget, invariant, type Scenario } from "../scenario.ts";
import { megabytes, rounded } from "../statistics.ts";

const SAMPLES = 200;
const MEMORY_GROWTH_MAX_MB = 16;
const DESCRIPTOR_GROWTH_MAX = 8;

export const soak: Scenario = {
  name: "soak",
  summary: "Steady work and churn, to show that nothing leaks",
  isDefault: false,

  async run(rig, { minutes = 5, agents = 4, seed }) {
    await rig.startDaemon();
    const crew = await startCrew(rig, { size: agents, seed, part: () => ({ role: "churner", workMs: 20 }) });
    const durationMs = minutes * 60_000;
    const endsAt = performance.now() + durationMs;
    const repeat = async (action: (rig: Rig) => Promise<void>, pauseMs: number): Promise<number> => {
      let times = 0;
      await rig.until(async () => {
        await action(rig);
        times++;
        return performance.now() > endsAt;
      }, pauseMs);
      return times;
    };
    const samples: Usage[] = [];
    const churn = rig.background(Promise.all([repeat(visit, 10), repeat(runSession, 250)]));
    for (let sampleAt = 0, leftMs = durationMs; leftMs > 0; leftMs = endsAt - performance.now()) {
      rig.show("Soaking, in seconds", Math.floor((durationMs - leftMs) / 1000), Math.ceil(durationMs / 1000));
      if (durationMs - leftMs >= sampleAt) sampleAt = samples.push(rig.daemonUsage()) * durationMs / SAMPLES;
      await delay(Math.min(100, durationMs / SAMPLES));
    }
    const [visits, sessions] = await churn;
    const logs = await crew.dismiss();

    const overview = await rig.hub.call("overview", { board: rig.cwd });
    const memory = trendOf(samples.map(({ residentBytes }) => megabytes(residentBytes)));
    const descriptors = trendOf(samples.flatMap((usage) => usage.descriptors ?? []));
    const growth = (trend: Trend | undefined): number | null => trend ? rounded(trend.late - trend.early) : null;
    return {
      invariants: [
        invariant("the agents are served throughout", honestClientsServed(crew.sessions.map(({ name }) => name), logs)),
        invariant("no abandoned wait stays parked", nothingLeftParked(overview)),
      ],
      budgets: [
        budget("growth of the daemon's memory", growth(memory), MEMORY_GROWTH_MAX_MB, "MB"),
        ...rig.daemonUsage().descriptors === undefined
          ? []
          : [budget("growth of its descriptors", growth(descriptors), DESCRIPTOR_GROWTH_MAX, "descriptors")],
      ],
      metrics: {
        minutes,
        agents,
        tasksDone: overview.tasks.done,
        abandonedWaits: visits,
        sessions,
        daemonMb: memory ? { ...memory } : null,
        descriptors: descriptors ? { ...descriptors } : null,
        daemonPeakMb: rig.daemonPeakMb(),
      },
    };
  },
};

/** Connects, subscribes, parks a wait, lists the board, and leaves without a word. */
async function visit(rig: Rig): Promise<void> {
  const client = new Client({ home: rig.home, autostart: false });
  try {
    client.call("task.next", { label: "never used", waitMs: FOREVER_MS }).catch(() => {});
    await Promise.all([client.call("subscribe", {}), client.call("task.list", { board: rig.cwd, limit: 10 })]);
  } finally {
    client.close();
  }
}

/** A short session, from its start to its removal. */
async function runSession({ hub, cwd, env }: Rig): Promise<void> {
  const { session: { id } } = await hub.call("dispatch", { command: ["/bin/sh", "-c", "echo soak"], cwd, env });
  await hub.call("session", { session: id, until: "ended", waitMs: FOREVER_MS });
  await hub.call("rm", { session: id });
}

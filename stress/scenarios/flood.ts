import { nothingAcknowledgedLost } from "../checks/durability.ts";
import { boundFired, honestClientsServed } from "../checks/load.ts";
import { startCrew } from "../crew.ts";
import { FLOODS, requireDescriptors } from "../flood/floods.ts";
import { budget, type Invariant, invariant, type Scenario } from "../scenario.ts";
import { deeds } from "../stage.ts";
import { spreadOf } from "../statistics.ts";

export const flood: Scenario = {
  name: "flood",
  summary: "Rude clients run into every bound while honest ones work",
  isDefault: true,

  async run(rig, { agents = 4, seed }) {
    requireDescriptors();
    await rig.startDaemon();
    // Processes of their own, so that the runner's flooding is no part of what they measure.
    const crew = await startCrew(rig, { size: agents, seed, part: () => ({ role: "churner", workMs: 10 }) });
    const bounds: Invariant[] = [];
    const spans: { bound: string; from: number; to: number; fired: number; peakMb: number }[] = [];
    for (const { bound, promise, step, run } of FLOODS) {
      rig.show(step, spans.length, FLOODS.length);
      const counter = async (): Promise<number> => (await rig.hub.call("overview", {})).bounds[bound];
      const [before, from] = [await counter(), Date.now()];
      const evidence = await run(rig);
      const fired = await counter() - before;
      spans.push({ bound, from, to: Date.now(), fired, peakMb: rig.daemonPeakMb() });
      bounds.push(invariant(promise, boundFired(fired, evidence)));
    }
    const daemonPeakMb = Math.max(...spans.map(({ peakMb }) => peakMb));
    const logs = await crew.dismiss();

    rig.show("Checking");
    const [feed, { tasks }] = [await rig.readFeed(), await rig.exportTasks()];
    const calls = deeds(logs, "tally").flatMap((tally) => tally.calls);
    const tookMs = (from: number, to: number): number[] =>
      calls.filter(([startedAt]) => startedAt >= from && startedAt <= to).map(([, ms]) => ms);
    const honest = spreadOf(tookMs(spans[0]!.from, spans.at(-1)!.to));
    const byBound = (value: (span: typeof spans[number]) => number | null): Record<string, number | null> =>
      Object.fromEntries(spans.map((span) => [span.bound, value(span)]));
    return {
      invariants: [
        ...bounds,
        invariant("honest clients lose nothing", nothingAcknowledgedLost(logs, feed, tasks)),
        invariant("they are served throughout", honestClientsServed(crew.sessions.map(({ name }) => name), logs)),
      ],
      budgets: [budget("honest clients' p95", honest.p95, 100, "ms"), budget("daemon's peak", daemonPeakMb, 400, "MB")],
      metrics: {
        agents,
        "roost.op.task": honest,
        fired: byBound(({ fired }) => fired),
        floodMs: byBound(({ from, to }) => to - from),
        honestP95Ms: byBound(({ from, to }) => spreadOf(tookMs(from, to)).p95),
        peakSoFarMb: byBound(({ peakMb }) => peakMb),
        daemonPeakMb,
      },
    };
  },
};

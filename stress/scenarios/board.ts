import { delay } from "../../lib/platform/delay.ts";
import type { RoostError } from "../../lib/protocol/errors.ts";
import type { FeedEntry, Session } from "../../lib/protocol/shapes.ts";
import * as check from "../checks/board.ts";
import { sawTheFeed } from "../checks/durability.ts";
import { lostRequests, startCrew } from "../crew.ts";
import { lagWasMeasured, type Outage, RECOVERY_MS, type Sighting, splitLags } from "../event_lag.ts";
import type { Rig } from "../rig.ts";
import { budget, invariant, type Scenario } from "../scenario.ts";
import { deeds } from "../stage.ts";
import { spreadOf, sum, upTo } from "../statistics.ts";

const HUBS = 3;
const KILL_AFTER_MS = 1500;
const FROZEN_MS = 100;
/** Tasks take so long that even agents who never collide need this much time for the board. */
const RACE_MIN_MS = 2 * KILL_AFTER_MS;
/** How long reports go on once the restart is over. */
const MEASURE_MS = 1000;
const HAND_OVERS_MAX = 10;

const takesMessages = (agentNumber: number): boolean => agentNumber % 2 === 0;

export const board: Scenario = {
  name: "board",
  summary: "Agents race for tasks while the daemon is killed",
  isDefault: true,

  async run(rig, { tasks: taskCount = 120, agents = 50, seed }) {
    await rig.startDaemon();
    const sightings: Sighting[] = [];
    const hubs = upTo(HUBS).map(() =>
      rig.record(({ kind, why, text }) => {
        // A `ready` report is stamped by no one: the time to it is the agent's start, not the feed's lag.
        if (kind !== "session" || (why !== "working" && why !== "report") || !text) return;
        sightings.push({ reportedAt: Number(text), seenAt: Date.now() });
      })
    );
    const ids = await addTasks(rig, taskCount);
    const workMs = Math.ceil(RACE_MIN_MS * Math.min(agents, taskCount) / taskCount);
    // Whoever gets the first task keeps it until the restart, so the kill lands mid-run however late it comes.
    const holdsOver = ids[0]!;
    const crew = await startCrew(rig, {
      size: agents,
      seed,
      part: (number) => ({ role: "racer", takesMessages: takesMessages(number), workMs, holdsOver }),
    });
    const handOvers = await handOver(rig, ids, crew.sessions);

    const finished = new Set<number>();
    rig.watch(({ kind, why, task }) => kind === "task" && why === "done" && finished.add(task!));
    const startedAt = Date.now();
    rig.stage.give("go");
    const restart = rig.background(killAndRestart(rig, hubs[0]!, holdsOver));
    await rig.count("Racing for tasks", taskCount, () => finished.size);
    const raceMs = Date.now() - startedAt;
    const outage = await restart;
    rig.show("Measuring the feed's lag after the restart");
    await delay(Math.max(0, outage.backAt + RECOVERY_MS + MEASURE_MS - Date.now()));
    const logs = await crew.dismiss();

    rig.show("Checking");
    const [feed, exported] = [await rig.readFeed(), await rig.exportTasks()];
    await rig.until(() => hubs.every((seen) => seen.at(-1)!.seq >= feed.at(-1)!.seq));
    const tallies = deeds(logs, "tally");
    const calls = spreadOf(tallies.flatMap(({ calls }) => calls.map(([, tookMs]) => tookMs)));
    const refused = (code: string): number => sum(tallies.map(({ refusals }) => refusals[code] ?? 0));
    const lags = splitLags(sightings, outage);
    const lag = spreadOf(lags.steady);
    const handOversRefused = handOvers.filter(({ refusal }) => refusal).length;
    return {
      invariants: [
        invariant("every task is done", check.everyTaskDone(ids, exported.tasks)),
        invariant("each is done once in the feed", check.doneOnceInFeed(ids, feed)),
        invariant("each is done once in the agents' own logs", check.doneOnceInLogs(ids, logs, feed)),
        invariant("none has two holders at once", check.oneHolderAtATime(feed)),
        invariant("none is claimed before its prerequisite is done", check.prerequisitesFirst(planOf(ids), feed)),
        invariant("no claim is released", check.noClaimReleased(feed)),
        invariant("a hand-over arrives once, or is refused unmarked", check.handOversKeptTheRule(handOvers, logs)),
        invariant("tasks.json has unique ids, and next is past the last", check.exportIsSound(exported)),
        invariant("every hub sees the whole feed, in order", hubs.flatMap((seen) => sawTheFeed(seen, feed))),
        invariant("the kill interrupts work", check.killInterruptedWork(outage.killedAt, feed)),
        invariant("the lag is measured after the restart", lagWasMeasured(lags)),
      ],
      budgets: [budget("roost.op.task p95", calls.p95, 1000, "ms"), budget("event lag p95", lag.p95, 1000, "ms")],
      metrics: {
        tasks: taskCount,
        agents,
        allReadyMs: crew.allReadyMs,
        raceMs,
        "roost.op.task": calls,
        conflicts: refused("conflict"),
        refusals: { blocked: refused("blocked"), unsupported: handOversRefused },
        handOversDelivered: handOvers.length - handOversRefused,
        kill: {
          afterMs: outage.killedAt - startedAt,
          downMs: outage.backAt - outage.killedAt,
          tasksHeld: check.heldAcross(outage.killedAt, feed).length,
          tasksUnfinished: check.taskEntries(feed, "done").filter(({ at }) => at > outage.killedAt).length,
        },
        lostAndRetried: lostRequests(logs),
        eventLagMs: lag,
        eventLagInRestartMs: spreadOf(lags.inRestart),
        daemonPeakMb: Math.max(outage.peakMb, rig.daemonPeakMb()),
      },
    };
  },
};

/** Every fifth task waits on the one before. */
function planOf(ids: number[]): { id: number; after: number[] }[] {
  return ids.map((id, index) => ({ id, after: index % 5 === 4 ? [ids[index - 1]!] : [] }));
}

/** The home is new, so the ids are known beforehand and many tasks can be sent at once. */
async function addTasks(rig: Rig, count: number): Promise<number[]> {
  const plan = planOf(upTo(count));
  const ids: number[] = [];
  while (ids.length < count) {
    rig.show("Adding tasks", ids.length, count);
    const added = plan.slice(ids.length, ids.length + 250)
      .map(({ id, after }) => rig.hub.call("task.add", { title: `Task ${id}`, after, board: rig.cwd }));
    for (const { task } of await Promise.all(added)) ids.push(task.id);
  }
  return ids;
}

/** Offers a task each to the first agents, while every task is still open. */
function handOver(rig: Rig, ids: number[], sessions: Session[]): Promise<check.HandOver[]> {
  rig.show("Handing tasks over");
  return Promise.all(
    sessions.slice(0, Math.min(ids.length, HAND_OVERS_MAX)).map(async ({ id: session, name }, index) => {
      const id = ids[index]!;
      const refusal = await rig.hub.call("task.assign", { id, session }).then(() => null, (e: RoostError) => e.code);
      const { task: { assigned } } = await rig.hub.call("task.show", { id });
      return { task: id, agent: name, session, takesMessages: takesMessages(index + 1), refusal, assigned };
    }),
  );
}

async function killAndRestart(rig: Rig, seen: FeedEntry[], heldTask: number): Promise<Outage & { peakMb: number }> {
  await delay(KILL_AFTER_MS);
  await rig.until(() => seen.some(({ why, task }) => why === "claim" && task === heldTask));
  const peakMb = rig.daemonPeakMb();
  const killedAt = Date.now();
  await rig.killDaemon(FROZEN_MS);
  await rig.startDaemon();
  rig.stage.give("killed");
  return { killedAt, backAt: Date.now(), peakMb };
}

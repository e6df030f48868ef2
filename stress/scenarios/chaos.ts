import { delay } from "../../lib/platform/delay.ts";
import { isAlive, type ProcessId, signal } from "../../lib/platform/processes.ts";
import { readRunFile } from "../../lib/platform/run_files.ts";
import type { FeedEntry, Session } from "../../lib/protocol/shapes.ts";
import { doneOnceInFeed, everyTaskDone, oneHolderAtATime } from "../checks/board.ts";
import * as check from "../checks/chaos.ts";
import { nothingAcknowledgedLost, sawTheFeed } from "../checks/durability.ts";
import { lostRequests, startCrew } from "../crew.ts";
import { Random } from "../random.ts";
import type { Rig } from "../rig.ts";
import { budget, invariant, type Scenario } from "../scenario.ts";
import type { LogEntry } from "../stage.ts";
import { spreadOf, upTo } from "../statistics.ts";

const TARGETS = ["agent", "keeper", "daemon"] as const;
const PAUSE_MAX_MS = 300;
const WORK_MS = 60;
/** Its holder keeps it until the first kill, which is aimed there: even one kill is sure to interrupt work. */
const FIRST_TASK = 1;
/** Unfinished tasks for each agent: enough that none runs dry between two top-ups. */
const BACKLOG_PER_AGENT = 4;

export const chaos: Scenario = {
  name: "chaos",
  summary: "The daemon, keepers and agents are killed at random moments",
  isDefault: true,

  async run(rig, { kills: killCount = 20, agents = 12, seed }) {
    delete rig.env.ROOST_AUTOSTART;
    await rig.startDaemon();
    const killer = new Killer(rig);
    const supply = new Supply(rig, agents * BACKLOG_PER_AGENT);
    let respawns = 0;
    const seen = rig.record((entry) => {
      killer.observe(entry);
      supply.observe(entry);
    });
    const supplied = rig.background(supply.run());
    const crew = await startCrew(rig, {
      size: agents,
      seed,
      part: () => ({ role: "victim", workMs: WORK_MS, holdsOver: FIRST_TASK }),
      onFailed: (session) => rig.background(rig.hub.call("respawn", { session }).then(() => respawns++)),
    });

    const random = new Random(seed);
    const firstHolder = await rig.until(() =>
      crew.sessions.find(({ name }) => name === killer.holders.get(FIRST_TASK))
    );
    for (const number of upTo(killCount)) {
      rig.show("Killing", number - 1, killCount);
      // The first three are one of each kind, so that even a short run tries them all.
      const target = TARGETS[number - 1] ?? random.pick(TARGETS);
      const session = number === 1 ? firstHolder : random.pick(crew.sessions);
      // No kill waits for the recovery from the last, so some find the daemon down or a session half ended.
      await delay(random.below(PAUSE_MAX_MS));
      await (target === "daemon" ? killer.killDaemon() : killer.kill(target, session));
      rig.stage.give("killed");
    }
    supply.isClosed = true;
    await supplied;
    await rig.count("Finishing the tasks", supply.adds.length, () => supply.finished.size);
    await rig.count("Waiting for the killed to be back", killer.kills.length, () => respawns);
    await killer.revived;

    rig.show("Checking");
    const logs = [...supply.adds, ...rig.stage.readLogs()];
    const [feed, { tasks }] = [await rig.readFeed(), await rig.exportTasks()];
    await rig.until(() => seen.at(-1)!.seq >= feed.at(-1)!.seq);
    const ids = tasks.map(({ id }) => id);
    const { kills, uptimes, sightings } = killer;
    const releases = check.releasesIn(feed);
    const reopen = spreadOf(check.reopenDelaysMs(kills, uptimes, releases));
    const killsOf = (target: string): number => kills.filter((kill) => kill.target === target).length;
    return {
      invariants: [
        invariant("nothing acknowledged is lost or repeated", nothingAcknowledgedLost(logs, feed, tasks)),
        invariant("every task is done", everyTaskDone(ids, tasks)),
        invariant("none is recorded done twice", doneOnceInFeed(ids, feed)),
        invariant("none has two holders at once", oneHolderAtATime(feed)),
        invariant("none reopens while its holder's process runs", check.neverWhileItRan(sightings)),
        invariant("none is taken from a live session", check.onlyTheEndedLostTasks(feed)),
        invariant("a session ends only when it is killed", check.onlyTheKilledEnded(kills, feed)),
        invariant("a hub sees the whole feed, in order", sawTheFeed(seen, feed)),
        invariant("the kills interrupt work", check.killsInterruptedWork(kills, releases)),
      ],
      budgets: [budget("slowest reopening of a killed holder's task", reopen.max, 1000, "ms")],
      metrics: {
        agents,
        tasks: tasks.length,
        kills: { daemon: killCount - kills.length, keeper: killsOf("keeper"), agent: killsOf("agent") },
        acknowledged: logs.filter((entry) => "task" in entry).length,
        lostAndRetried: lostRequests(logs),
        reopenMs: reopen,
        daemonDownMs: spreadOf(uptimes.slice(1).map(({ from }, index) => from - uptimes[index]!.to)),
      },
    };
  },
};

/** Kills, and keeps the record of what it killed and when. */
class Killer {
  readonly kills: (check.SessionKill & { child: ProcessId })[] = [];
  readonly uptimes: check.Uptime[] = [{ from: Date.now(), to: Infinity }];
  readonly sightings: Parameters<typeof check.neverWhileItRan>[0] = [];
  /** Resolves once the daemon that was killed last has a successor. */
  revived: Promise<unknown> = Promise.resolve();
  readonly holders = new Map<number, string>();

  constructor(private readonly rig: Rig) {}

  observe({ kind, why, task, who }: FeedEntry): void {
    if (kind !== "task") return;
    if (why === "claim") this.holders.set(task!, who);
    const holder = this.holders.get(task!) ?? "nobody";
    if (why === "done" || why === "release") this.holders.delete(task!);
    if (why !== "release") return;
    const child = this.kills.findLast(({ agent }) => agent === holder)?.child;
    this.sightings.push({ task: task!, holder, wasRunning: !child || isAlive(child) });
  }

  async killDaemon(): Promise<void> {
    await this.revived;
    this.uptimes.at(-1)!.to = Date.now();
    await this.rig.killDaemon();
    // A command of the user's races the keepers to start the next, and is enough if they are all dead.
    this.revived = this.rig.background(Promise.all([
      this.rig.roost("ps"),
      this.rig.findDaemon().then(() => this.uptimes.push({ from: Date.now(), to: Infinity })),
    ]));
  }

  /** Needs no daemon: it finds the processes in the keeper's own files. */
  async kill(target: "agent" | "keeper", { id, name: agent }: Session): Promise<void> {
    const { keeper, child } = await this.rig.until(() => {
      const [keeper, child] = [readRunFile(this.rig.home, id, "keeper"), readRunFile(this.rig.home, id, "child")];
      const isDoomed = this.kills.some((kill) => kill.child.pid === child?.pid && kill.child.start === child.start);
      return keeper && child && isAlive(keeper) && isAlive(child) && !isDoomed ? { keeper, child } : undefined;
    });
    this.kills.push({ target, agent, at: Date.now(), child });
    signal(target === "agent" ? child : keeper, "SIGKILL");
  }
}

/** Keeps the board stocked, and an account of each task that the daemon acknowledged. */
class Supply {
  readonly adds: LogEntry[] = [];
  readonly finished = new Set<number>();
  isClosed = false;

  constructor(private readonly rig: Rig, private readonly backlog: number) {}

  observe({ kind, why, task }: FeedEntry): void {
    if (kind === "task" && why === "done") this.finished.add(task!);
  }

  async run(): Promise<void> {
    await this.rig.until(async () => {
      const { length } = this.adds;
      await Promise.all(upTo(this.backlog - length + this.finished.size).map((step) => this.#add(length + step)));
      return this.isClosed;
    });
  }

  async #add(number: number): Promise<void> {
    const text = `Task number ${number}`;
    const { task } = await this.rig.hub.call("task.add", { title: text, board: this.rig.cwd });
    this.adds.push({ what: "add", task: task.id, text, agent: "user", at: Date.now() });
  }
}

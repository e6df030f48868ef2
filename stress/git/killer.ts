import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { delay } from "../../lib/platform/delay.ts";
import { exists } from "../../lib/platform/home.ts";
import { isAlive, type ProcessId, signal } from "../../lib/platform/processes.ts";
import { readRunFile } from "../../lib/platform/run_files.ts";
import type { Random } from "../random.ts";
import type { Rig } from "../rig.ts";
import type { Moment, Stop } from "./moments.ts";
import type { Project } from "./project.ts";

export const VICTIMS = ["daemon", "keeper", "clerk"] as const;
export type Victim = typeof VICTIMS[number];

/** Hits the keeper or the clerk that comes to the moment next. */
type KillAtMoment = { after: number; moment: Moment; withDaemon: boolean };
/** A kill is due once `after` tasks have finished. One without a moment hits its victim wherever that then is. */
export type Kill = KillAtMoment | { after: number; victim: Victim };

/** roost rests longer after each death in a row of a keeper or a clerk, and gives a worker up after the sixth. */
const IN_A_ROW_MAX = 3;
const PAUSE_MAX_MS = 150;
/** Long enough for a new clerk to find what the dead one started still running. */
const LINGER_MS = 400;

/**
 * Carries out a plan of SIGKILLs.
 *
 * A keeper is spared while its worker's script runs. The script's own git could be cut in half, and the journal would
 * no longer tell what the checkout held. The script writes `busy` and then looks for `doomed`, and the killer does the
 * reverse, so at least one of them sees the other.
 */
export class Killer {
  readonly victims: Victim[] = [];
  readonly momentsMet: Moment[] = [];
  /** The kills whose moments are armed. */
  readonly #armed = new Map<Moment, KillAtMoment>();
  /** For each kill of a clerk, how many tasks had finished. */
  readonly #clerkKilledAfter: number[] = [];
  #planned: Kill[];

  constructor(
    private readonly rig: Rig,
    private readonly project: Project,
    private readonly random: Random,
    plan: Kill[],
  ) {
    this.#planned = plan;
  }

  /** Kills while the tasks are worked, and resolves once they have all finished. */
  async killThroughout(step: string): Promise<void> {
    const { rig, project } = this;
    let isOver = false;
    // A kill may be due too late for any task to meet it, and then needs one or two more.
    let sparesLeft = 2 * this.#planned.length;
    const killing = rig.background(rig.until(() => this.#step().then(() => isOver)));
    await project.allFinished(step);
    while (this.#planned.length + this.#armed.size > 0 && sparesLeft-- > 0) {
      await project.add("edit");
      await project.allFinished(step);
    }
    isOver = true;
    await killing;
  }

  async #step(): Promise<void> {
    const { moments, finished } = this.project;
    for (let stop = moments.nextStop(); stop; stop = moments.nextStop()) await this.#killAt(stop);
    for (const kill of this.#planned.filter(({ after }) => after <= finished.size)) {
      if ("moment" in kill) {
        if (this.#armed.has(kill.moment)) continue;
        this.#armed.set(kill.moment, kill);
        moments.arm(kill.moment);
      } else if (!await this.#killAnywhere(kill.victim)) {
        kill.after = finished.size + 1;
        continue;
      }
      this.#planned = this.#planned.filter((other) => other !== kill);
    }
  }

  async #killAt({ moment, session, release }: Stop): Promise<void> {
    const { rig, project } = this;
    const kill = this.#armed.get(moment)!;
    const isWorker = project.workers.includes(session);
    // Another kill may have hit the keeper while its process was on the way to the moment.
    const keeper = await (isWorker ? this.#workersKeeper(session) : this.#clerk());
    if (keeper) {
      if (kill.withDaemon) await this.#killDaemon();
      await this.#kill(keeper, isWorker ? "keeper" : "clerk");
      this.momentsMet.push(moment);
      rig.background(delay(this.random.pick([0, LINGER_MS])).then(release));
      if (kill.withDaemon) await rig.startDaemon();
    } else {
      this.#planned.push({ ...kill, after: project.finished.size + 1 });
      release();
    }
    this.#armed.delete(moment);
  }

  /** Returns false if the victim cannot be killed just now. */
  async #killAnywhere(victim: Victim): Promise<boolean> {
    const { rig, random, project } = this;
    await delay(random.below(PAUSE_MAX_MS));
    if (victim === "daemon") {
      await this.#killDaemon();
      await rig.startDaemon();
      return true;
    }
    const session = random.pick(project.workers);
    const keeper = await (victim === "clerk" ? this.#clerk() : this.#workersKeeper(session));
    if (!keeper) return false;
    if (victim === "keeper") {
      const doomed = `${rig.stage.folder}/doomed/${keeper.pid}`;
      writeFileSync(doomed, "");
      if (exists(`${rig.stage.folder}/busy/${session}`)) {
        rmSync(doomed);
        return false;
      }
    }
    await this.#kill(keeper, victim);
    return true;
  }

  async #killDaemon(): Promise<void> {
    await this.rig.killDaemon();
    this.victims.push("daemon");
  }

  async #kill(keeper: ProcessId, victim: Victim): Promise<void> {
    signal(keeper, "SIGKILL");
    await this.rig.until(() => !isAlive(keeper), 1);
    this.victims.push(victim);
    if (victim === "clerk") this.#clerkKilledAfter.push(this.project.finished.size);
  }

  async #workersKeeper(session: string): Promise<ProcessId | undefined> {
    const { session: { restarts } } = await this.rig.hub.call("session", { session });
    return restarts < IN_A_ROW_MAX ? this.#keeperOf(session) : undefined;
  }

  /** No listing shows the clerk, but it is the one session that is no worker. */
  #clerk(): ProcessId | undefined {
    const { finished, workers } = this.project;
    if (this.#clerkKilledAfter.at(-IN_A_ROW_MAX) === finished.size) return undefined;
    return readdirSync(`${this.rig.home.folder}/sessions`).filter((session) => !workers.includes(session))
      .map((session) => this.#keeperOf(session)).find(Boolean);
  }

  #keeperOf(session: string): ProcessId | undefined {
    const keeper = readRunFile(this.rig.home, session, "keeper");
    return keeper && isAlive(keeper) ? keeper : undefined;
  }
}

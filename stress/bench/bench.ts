import { ScratchHome } from "../../lib/platform/scratch_home.ts";
import { figure } from "./figures.ts";
import { BULLMQ, BullRig } from "./peers/bullmq.ts";
import { PUEUE, PueueRig } from "./peers/pueue.ts";
import { Rig } from "./rig.ts";
import { RoostRig } from "./roost_rig.ts";

/** What a part of the benchmark is given: its sizes, and programs that are ended when it is over. */
export class Bench {
  readonly hugeCount: number;
  #rigs: ScratchHome[] = [];
  #huge: RoostRig | undefined;

  /** @param isQuick Small sizes and few rounds, to try the benchmark itself. */
  constructor(readonly isQuick: boolean) {
    this.hugeCount = this.size(1_000_000, 20_000);
  }

  size(full: number, quick: number): number {
    return this.isQuick ? quick : full;
  }

  /** Tells a person at a terminal what is taking time. */
  progress(text: string): void {
    if (process.stderr.isTTY) process.stderr.write(`\x1b[K${text}\r`);
  }

  async roost(tasks: number = 0): Promise<RoostRig> {
    const rig = this.#keep(new RoostRig());
    await rig.seed(tasks);
    return rig;
  }

  /** A scratch folder for a program that needs no server. */
  bare(): Rig {
    return this.#keep(new Rig());
  }

  /** The board of {@link hugeCount} tasks. It takes long to fill, so the parts share it. */
  async huge(): Promise<RoostRig> {
    if (this.#huge) return this.#huge;
    this.progress(`Adding ${figure(this.hugeCount)} tasks`);
    this.#huge = new RoostRig();
    await this.#huge.seed(this.hugeCount);
    return this.#huge;
  }

  /** Undefined if it is not installed. */
  async pueue(tasks: number = 0): Promise<PueueRig | undefined> {
    const rig = PUEUE.version() ? await this.#keep(new PueueRig()).start() : undefined;
    if (tasks > 0) await rig?.seed(tasks);
    return rig;
  }

  /** Undefined if it is not installed. */
  async bullmq(): Promise<BullRig | undefined> {
    return BULLMQ.version() ? await this.#keep(new BullRig()).start() : undefined;
  }

  /** Ends what the last part started, so that it does not compete with the next. */
  async endPart(): Promise<void> {
    for (const rig of this.#rigs.splice(0)) await rig.close();
  }

  async close(): Promise<void> {
    await this.endPart();
    await this.#huge?.close();
  }

  #keep<Kept extends ScratchHome>(rig: Kept): Kept {
    this.#rigs.push(rig);
    return rig;
  }
}

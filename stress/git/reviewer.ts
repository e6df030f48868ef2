import { delay } from "../../lib/platform/delay.ts";
import { RoostError } from "../../lib/protocol/errors.ts";
import type { FeedEntry } from "../../lib/protocol/shapes.ts";
import type { Random } from "../random.ts";
import type { Rig } from "../rig.ts";
import type { Project } from "./project.ts";

/** A task that is in review this often is given up, so that a fault cannot keep the run from its end. */
const REVIEWS_MAX = 4;
/** About as long as a task takes from the queue to the base, so that a drop can come at any point of the way. */
const DROP_PAUSE_MAX_MS = 200;

/** The user at the board: reads each task that comes to review, and merges it, sends it back or drops it. */
export class Reviewer {
  readonly #waiting: number[] = [];
  readonly #reviews = new Map<number, number>();
  #hasSentBack = false;

  /** @param clearTheWayOf Removes the user's own edit to a file that the task changes. */
  constructor(
    private readonly rig: Rig,
    private readonly project: Project,
    private readonly random: Random,
    private readonly clearTheWayOf: (task: number) => Promise<void> = () => Promise.resolve(),
  ) {
    rig.watch((entry) => this.#hear(entry));
  }

  async reviewWaiting(): Promise<void> {
    for (const id of this.#waiting.splice(0)) await this.#review(id);
  }

  #hear({ kind, why, task: id }: FeedEntry): void {
    if (kind !== "task") return;
    if (why === "review") this.#waiting.push(id!);
    if (why === "queue" && this.project.kinds.get(id!) === "unwanted") this.rig.background(this.#dropIfInTime(id!));
  }

  async #review(id: number): Promise<void> {
    const { hub } = this.rig;
    const reviews = (this.#reviews.get(id) ?? 0) + 1;
    this.#reviews.set(id, reviews);
    const kind = this.project.kinds.get(id);
    if (kind === "unwanted") return await this.#dropIfInTime(id);
    const { commit } = await hub.call("task.diff", { id });
    if (kind === "risky" || reviews >= REVIEWS_MAX) return void await hub.call("task.drop", { id });
    if (kind === "shelve" && reviews === 1 && (!this.#hasSentBack || this.random.below(2) === 0)) {
      this.#hasSentBack = true;
      return void await hub.call("task.back", { id, note: "Pop your stash" });
    }
    if (kind === "contest") await this.clearTheWayOf(id);
    await hub.call("task.merge", { id, commit: commit ?? undefined });
  }

  async #dropIfInTime(id: number): Promise<void> {
    await delay(this.random.below(DROP_PAUSE_MAX_MS));
    await this.rig.hub.call("task.drop", { id }).catch((error) => {
      if (!(error instanceof RoostError && error.code === "conflict")) throw error;
    });
  }
}

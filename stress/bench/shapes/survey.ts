import { closeSync, openSync } from "node:fs";
import { messageOf } from "../../../lib/protocol/errors.ts";
import { excerpt } from "../../../lib/protocol/text.ts";
import { elapsedMs, figure, markdownHead, markdownRow, median } from "../figures.ts";
import { BINARY, type RoostRig } from "../roost_rig.ts";

const ROUNDS = 5;
/** A slow step is not repeated past this. */
const STEP_BUDGET_MS = 1500;

/** Times steps on one shape after another: a row for each step, a column for each shape. */
export class Survey {
  readonly #shapes: string[] = [];
  readonly #failures: string[] = [];
  readonly #samples = new Map<string, number[][]>();

  constructor(private readonly title: string) {}

  beginShape(name: string): void {
    this.#shapes.push(name);
  }

  /** Repeats steps that together leave things as they found them. A failure is a finding, and the survey goes on. */
  async repeat(steps: () => unknown, rounds: number = ROUNDS): Promise<void> {
    try {
      for (let round = 0, spentMs = 0; round < rounds && spentMs < STEP_BUDGET_MS; round++) {
        spentMs += await elapsedMs(steps);
      }
    } catch (error) {
      this.#failures.push(`- **Failed** on "${this.#shapes.at(-1)}": ${excerpt(messageOf(error), 300)}`);
    }
  }

  record(step: string, ms: number): void {
    if (!this.#samples.has(step)) this.#samples.set(step, []);
    (this.#samples.get(step)![this.#shapes.length - 1] ??= []).push(ms);
  }

  /**
   * Times one command, with its output going to the file `output` in the rig's folder.
   *
   * @param line The words after `roost`. One that is a key of `values` stands for that value.
   */
  command(
    rig: RoostRig,
    line: string,
    values: Record<string, string | number> = {},
    env?: Record<string, string>,
  ): void {
    const output = openSync(`${rig.folder}/output`, "w");
    try {
      const words = line.split(" ").map((word) => String(values[word] ?? word));
      this.record(`\`${line}\``, rig.exec([BINARY, ...words], { output, env }).ms);
    } finally {
      closeSync(output);
    }
  }

  /** The medians in milliseconds, and the failures. */
  table(): string {
    const rows = [...this.#samples].map(([step, byShape]) =>
      markdownRow([step, ...this.#shapes.map((_, shape) => byShape[shape] ? figure(median(byShape[shape])) : "")])
    );
    return [markdownHead([`${this.title}, ms`, ...this.#shapes]), ...rows, "", ...this.#failures].join("\n").trimEnd();
  }
}

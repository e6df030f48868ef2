/** Boards of shapes that tend to find a scan where an index should be. */
import { TEXT_MAX } from "../../../lib/protocol/limits.ts";
import type { Bench } from "../bench.ts";
import { figure } from "../figures.ts";
import { pipelined, type RoostRig } from "../roost_rig.ts";

export interface BoardShape {
  name: string;
  /** Leaves task 1 ready, the best, and the one that most hangs on. */
  fill(rig: RoostRig): Promise<void>;
}

export function boardShapes(bench: Bench): BoardShape[] {
  const [long, wide, heavy] = [bench.size(10_000, 300), bench.size(100_000, 1000), bench.size(200, 5)];
  const common = { labels: ["common"] };
  const detail = "The details of the work, line after line.\n".repeat(TEXT_MAX / 32).slice(0, TEXT_MAX);
  return [
    { name: "120 tasks", fill: (rig) => rig.seed(120) },
    { name: `Chain of ${figure(long)}`, fill: (rig) => rig.seed(long, (_, id) => id > 1 ? { after: [id - 1] } : {}) },
    { name: `${figure(long)} dependents`, fill: (rig) => rig.seed(long + 1, (_, id) => id > 1 ? { after: [1] } : {}) },
    { name: `${figure(wide)}, one rare label`, fill: (rig) => rig.seed(wide, () => common) },
    {
      name: `${figure(wide)}, 99% done`,
      async fill(rig) {
        await rig.seed(wide, () => common);
        await pipelined(wide * 0.99, (index) => rig.client.call("task.done", { id: index + 3 }));
      },
    },
    {
      name: `${figure(wide)}, 99% blocked`,
      fill: (rig) => rig.seed(wide, (index, id) => ({ ...common, after: index % 100 ? [id - index % 100] : [] })),
    },
    { name: `${heavy} details of 256 KiB`, fill: (rig) => rig.seed(heavy, () => ({ detail })) },
  ];
}

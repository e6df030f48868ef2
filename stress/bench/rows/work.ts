import type { Bench } from "../bench.ts";
import { interleave } from "../figures.ts";
import { fasterBy, type Verdict } from "../verdict.ts";

const SLOTS = 8;

function waitsOnPrevious(index: number): boolean {
  return index % 5 === 4;
}

/** Both have all the commands queued before the clock starts. `roost work` fails unless every task is done. */
export async function* work(bench: Bench): AsyncGenerator<Verdict> {
  const count = bench.size(120, 20);
  const [rig, pueue] = [await bench.roost(), await bench.pueue()];
  const { roost, peer } = await interleave([
    async () => {
      await rig.seed(count, (index, id) => waitsOnPrevious(index) ? { after: [id - 1] } : {});
      return { roost: rig.roost("work", "-j", String(SLOTS), "--", "true").ms };
    },
    pueue && (() => ({ peer: pueue.workMs(count, SLOTS, waitsOnPrevious) })),
  ], { rounds: bench.size(3, 1), warmUps: 0 });
  const work = `\`roost work -j ${SLOTS}\`, ${count} trivial commands, every fifth waiting`;
  yield fasterBy(10, { work, value: roost!, unit: "ms" }, { name: "pueue", value: peer });
}

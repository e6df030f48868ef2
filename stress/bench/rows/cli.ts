/** The commands that agents call all the time, as whole processes. */
import type { Bench } from "../bench.ts";
import { figure, interleave, type Trial } from "../figures.ts";
import type { RoostRig } from "../roost_rig.ts";
import { fasterBy, type Measured, type Verdict, withinFactor } from "../verdict.ts";

const SMALL_COUNT = 120;
const VERBS = ["add", "next", "done", "list --limit 10"];

/** Adds a task and finishes another, so that as many stay open. */
function cycle(rig: RoostRig, prefix: string = ""): Trial {
  return () => {
    const add = rig.roost("task", "add", "Write the release notes");
    const next = rig.roost("task", "next");
    const done = rig.roost("task", "done", /\d+/.exec(next.stdout)![0]);
    const list = rig.roost("task", "list", "--limit", "10");
    return Object.fromEntries([add, next, done, list].map(({ ms }, index) => [prefix + VERBS[index], ms]));
  };
}

function measured(verb: string, tasks: number, medians: Record<string, number>): Measured {
  return { work: `\`roost task ${verb}\`, ${figure(tasks)} tasks`, value: medians[verb]!, unit: "ms" };
}

function rounds(bench: Bench): { rounds: number; warmUps: number } {
  return { rounds: bench.size(61, 7), warmUps: bench.size(10, 2) };
}

export async function* cli(bench: Bench): AsyncGenerator<Verdict> {
  for (const tasks of [SMALL_COUNT, bench.size(10_000, 1000)]) {
    const [rig, pueue] = [await bench.roost(tasks), await bench.pueue(tasks)];
    const medians = await interleave([cycle(rig), pueue && (() => ({ pueue: pueue.addMs() }))], rounds(bench));
    await bench.endPart();
    const baseline = { name: "`pueue add`", value: medians.pueue };
    for (const verb of VERBS) {
      const roost = measured(verb, tasks, medians);
      yield tasks === SMALL_COUNT ? withinFactor(1.6, roost, baseline) : fasterBy(5, roost, baseline);
    }
  }
}

export async function* scale(bench: Bench): AsyncGenerator<Verdict> {
  const [huge, small] = [await bench.huge(), await bench.roost(SMALL_COUNT)];
  const medians = await interleave([cycle(huge), cycle(small, "small ")], rounds(bench));
  for (const verb of VERBS) {
    const baseline = { name: `roost at ${SMALL_COUNT}`, value: medians[`small ${verb}`] };
    yield withinFactor(1.25, measured(verb, bench.hugeCount, medians), baseline);
  }
}

import { counted } from "../../../lib/protocol/text.ts";
import type { Bench } from "../bench.ts";
import { elapsedMs, interleave } from "../figures.ts";
import type { RoostRig } from "../roost_rig.ts";
import { fasterBy, type Verdict } from "../verdict.ts";

/** Workers, the tasks in a round (about a second of BullMQ's time), and the target. One worker mostly waits for the fsync. */
const LOADS = [[1, 2000, 1.25], [16, 8000, 2], [64, 12_000, 2]] as const;

/** The workers share a connection, as BullMQ's do, and each has one keyed request at a time. */
async function tasksPerSecond(rig: RoostRig, workers: number, tasks: number): Promise<number> {
  const { client } = rig;
  await rig.seed(tasks);
  const finished = new Set<number>();
  const ms = await elapsedMs(() =>
    Promise.all(Array.from({ length: workers }, async (_, index) => {
      const as = `worker-${index}`;
      let { task } = await client.call("task.next", { as, board: rig.cwd });
      while (task) {
        finished.add(task.id);
        task = (await client.call("task.done", { id: task.id, as, next: true })).next ?? null;
      }
    }))
  );
  if (finished.size !== tasks) throw new Error(`roost finished ${finished.size} of ${tasks} tasks`);
  return tasks / ms * 1000;
}

export async function* throughput(bench: Bench): AsyncGenerator<Verdict> {
  for (const [workerCount, fullTasks, target] of LOADS) {
    const tasks = bench.size(fullTasks, fullTasks / 10);
    const [rig, bullmq] = [await bench.roost(), await bench.bullmq()];
    const { roost, peer } = await interleave([
      async () => ({ roost: await tasksPerSecond(rig, workerCount, tasks) }),
      bullmq && (async () => ({ peer: await bullmq.throughput(tasks, workerCount) })),
    ], { rounds: bench.size(5, 1), warmUps: 1 });
    await bench.endPart();
    const work = `Tasks claimed and finished, ${counted(workerCount, "worker")}`;
    yield fasterBy(target, { work, value: roost!, unit: "/s" }, { name: "BullMQ", value: peer });
  }
}

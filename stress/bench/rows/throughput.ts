import type { Client } from "../../../lib/client/client.ts";
import { counted } from "../../../lib/protocol/text.ts";
import type { Bench } from "../bench.ts";
import { elapsedMs, interleave } from "../figures.ts";
import type { RoostRig } from "../roost_rig.ts";
import { fasterBy, type Verdict } from "../verdict.ts";

/** Workers, and the tasks in a round: about a second of BullMQ's time. */
const LOADS = [[1, 2000], [16, 8000], [64, 12_000]] as const;

/** Each worker has its own connection and one keyed request at a time. */
async function tasksPerSecond(rig: RoostRig, workers: Client[], tasks: number): Promise<number> {
  await rig.seed(tasks);
  const finished = new Set<number>();
  const ms = await elapsedMs(() =>
    Promise.all(workers.map(async (client, index) => {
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
  for (const [workerCount, fullTasks] of LOADS) {
    const tasks = bench.size(fullTasks, fullTasks / 10);
    const [rig, bullmq] = [await bench.roost(), await bench.bullmq()];
    const workers = Array.from({ length: workerCount }, () => rig.connect());
    const { roost, peer } = await interleave([
      async () => ({ roost: await tasksPerSecond(rig, workers, tasks) }),
      bullmq && (async () => ({ peer: await bullmq.throughput(tasks, workerCount) })),
    ], { rounds: bench.size(5, 1), warmUps: 1 });
    await bench.endPart();
    const work = `Tasks claimed and finished, ${counted(workerCount, "worker")}`;
    yield fasterBy(2, { work, value: roost!, unit: "/s" }, { name: "BullMQ", value: peer });
  }
}

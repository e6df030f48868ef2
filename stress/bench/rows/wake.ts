import type { Client } from "../../../lib/client/client.ts";
import { delay } from "../../../lib/platform/delay.ts";
import type { Bench } from "../bench.ts";
import { elapsedMs, percentile } from "../figures.ts";
import type { RoostRig } from "../roost_rig.ts";
import { under, type Verdict } from "../verdict.ts";

/** Long enough for a worker to be waiting again, and for its server to fall asleep. */
const PAUSE_MS = 3;

/** From sending the `done` of a prerequisite until the worker has the task behind it: the commit is included. */
async function wakeMs({ client, cwd: board }: RoostRig, worker: Client): Promise<number> {
  const { task: { id } } = await client.call("task.add", { title: "First", board });
  await client.call("task.claim", { id });
  const { task: second } = await client.call("task.add", { title: "Second", after: [id], board });
  const taken = worker.call("task.next", { as: "worker", waitMs: 10_000, board });
  await delay(PAUSE_MS);
  const ms = await elapsedMs(() => Promise.race([taken, client.call("task.done", { id }).then(() => taken)]));
  if ((await taken).task?.id !== second.id) throw new Error(`The waiting worker did not get task ${second.id}`);
  await worker.call("task.done", { id: second.id, as: "worker" });
  return ms;
}

export async function* wake(bench: Bench): AsyncGenerator<Verdict> {
  const [rig, bullmq] = [await bench.roost(), await bench.bullmq()];
  const worker = rig.connect();
  const [roost, peer]: [number[], number[]] = [[], []];
  const sample = async (peerWakeMs?: () => Promise<number>): Promise<void> => {
    while (roost.length < bench.size(500, 50)) {
      roost.push(await wakeMs(rig, worker));
      if (peerWakeMs) peer.push(await delay(PAUSE_MS).then(peerWakeMs));
    }
  };
  await (bullmq?.withWaitingWorker(sample) ?? sample());
  const work = "A task becomes ready until a waiting worker has it, p95";
  const baseline = bullmq && { name: "BullMQ", value: percentile(peer, 0.95) };
  yield under(5, { work, value: percentile(roost, 0.95), unit: "ms" }, baseline);
}

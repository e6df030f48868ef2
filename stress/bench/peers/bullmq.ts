import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { exists } from "../../../lib/platform/home.ts";
import { elapsedMs } from "../figures.ts";
import { eventually, Rig, versionOf } from "../rig.ts";
import { PACKAGES, type Peer } from "./peer.ts";

const require = createRequire(`${PACKAGES}/`);
const BULK_MAX = 1000;

/** The parts of BullMQ that are used here. */
interface Queue {
  add(name: string, data: object): Promise<unknown>;
  addBulk(jobs: { name: string; data: object }[]): Promise<unknown>;
  getCompletedCount(): Promise<number>;
  close(): Promise<void>;
}

interface Worker {
  on(event: "completed", listener: () => void): Worker;
  on(event: "error", listener: (error: Error) => void): Worker;
  waitUntilReady(): Promise<unknown>;
  run(): Promise<void>;
  close(): Promise<void>;
}

export const BULLMQ: Peer = {
  name: "BullMQ on Redis",
  version() {
    const redis = versionOf("redis-server")?.match(/v=(\S+)/)?.[1];
    if (!redis || !exists(`${PACKAGES}/bullmq`)) return undefined;
    return `BullMQ ${require("bullmq/package.json").version} on Redis ${redis} with \`appendfsync always\``;
  },
  install: "apt-get install redis-server && deno task bench:peers",
};

/** A Redis on a unix socket that, like roost, syncs every write before it answers. */
export class BullRig extends Rig {
  readonly #connection = { path: `${this.folder}/redis.sock`, maxRetriesPerRequest: null };
  #queues = 0;

  async start(): Promise<this> {
    const { path } = this.#connection;
    const durability = ["--appendonly", "yes", "--appendfsync", "always", "--save", ""];
    const settings = ["--port", "0", "--unixsocket", path, "--dir", this.cwd, "--maxmemory-policy", "noeviction"];
    // A new process title would overwrite the environment, by which the scratch home finds its processes.
    spawn("redis-server", [...settings, ...durability, "--set-proc-title", "no"], { env: this.env, stdio: "ignore" })
      .unref();
    await eventually("Redis listens", () => exists(path));
    return this;
  }

  /** Jobs finished a second by one worker at this concurrency, which is how BullMQ runs jobs that only wait. */
  throughput(jobs: number, concurrency: number): Promise<number> {
    return this.#withQueue(concurrency, () => {}, async (queue, worker) => {
      for (let added = 0; added < jobs; added += BULK_MAX) {
        const length = Math.min(BULK_MAX, jobs - added);
        await queue.addBulk(Array.from({ length }, (_, index) => ({ name: "job", data: { part: added + index } })));
      }
      let left = jobs;
      const ms = await elapsedMs(() =>
        new Promise<void>((resolve, reject) => {
          worker.on("completed", () => --left === 0 && resolve()).on("error", reject).run().catch(reject);
        })
      );
      if (await queue.getCompletedCount() !== jobs) throw new Error("BullMQ did not finish every job");
      return jobs / ms * 1000;
    });
  }

  /** Runs `body` with a function that adds a job and gives the milliseconds until a waiting worker has it. */
  withWaitingWorker<Result>(body: (wakeMs: () => Promise<number>) => Promise<Result>): Promise<Result> {
    let takenAt = 0;
    let onCompleted = (): void => {};
    return this.#withQueue(1, () => takenAt = performance.now(), (queue, worker) => {
      worker.on("completed", () => onCompleted()).run();
      return body(async () => {
        const completed = new Promise<void>((resolve) => onCompleted = resolve);
        const startedAt = performance.now();
        await Promise.all([queue.add("job", {}), completed]);
        return takenAt - startedAt;
      });
    });
  }

  async #withQueue<Result>(
    concurrency: number,
    process: () => unknown,
    body: (queue: Queue, worker: Worker) => Promise<Result>,
  ): Promise<Result> {
    const [bullmq, name, connection] = [require("bullmq"), `queue-${++this.#queues}`, this.#connection];
    const queue: Queue = new bullmq.Queue(name, { connection });
    const processor = (): Promise<void> => Promise.resolve(void process());
    const worker: Worker = new bullmq.Worker(name, processor, { connection, concurrency, autorun: false });
    try {
      await worker.waitUntilReady();
      return await body(queue, worker);
    } finally {
      await Promise.all([worker.close(), queue.close()]);
    }
  }
}

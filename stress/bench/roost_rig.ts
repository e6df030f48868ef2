import { fileURLToPath } from "node:url";
import { Client } from "../../lib/client/client.ts";
import { INFLIGHT_MAX } from "../../lib/protocol/limits.ts";
import type { ArgsOf } from "../../lib/protocol/ops/mod.ts";
import { Rig, type Run } from "./rig.ts";

export const BINARY: string = fileURLToPath(new URL("../../dist/roost", import.meta.url));

/** Gives the task at `index`, whose id will be `id`. */
export type TaskMaker = (index: number, id: number) => Partial<ArgsOf<"task.add">>;

/** The built binary's daemon in a home of its own, with a git repository for a board. */
export class RoostRig extends Rig {
  readonly #clients = new Set<Client>();
  readonly client: Client = this.connect();
  #lastId = 0;

  constructor() {
    super();
    this.exec(["git", "init", "--quiet"]);
    this.roost("ps");
  }

  roost(...args: string[]): Run {
    return this.exec([BINARY, ...args]);
  }

  /** Gives the repository its first commit. The user's hooks and commit signing stay out of the figures. */
  commitNothing(): void {
    this.env.GIT_CONFIG_GLOBAL = "/dev/null";
    this.exec("git -c user.name=bench -c user.email=bench@localhost commit --allow-empty -m Start".split(" "));
  }

  /** Another connection. It never starts a daemon, since this process is not the binary. */
  connect(): Client {
    const client = new Client({ home: this.home, autostart: false });
    this.#clients.add(client);
    return client;
  }

  /** Adds tasks through the socket. The ids told to `make` are right as long as only `seed` adds tasks. */
  async seed(count: number, make?: TaskMaker): Promise<void> {
    const firstId = this.#lastId + 1;
    this.#lastId += count;
    await pipelined(count, (index) => {
      const title = `Make part ${firstId + index} of the plan work as described`;
      return this.client.call("task.add", { title, board: this.cwd, ...make?.(index, firstId + index) });
    });
  }

  async daemonPid(): Promise<number> {
    return (await this.client.call("ping", {})).pid;
  }

  /** The daemon's resident set, in units of 1,000,000 bytes. */
  async daemonMegabytes(): Promise<number> {
    return Number(this.exec(["ps", "-o", "rss=", "-p", String(await this.daemonPid())]).stdout) * 1024 / 1e6;
  }

  override close(): Promise<void> {
    for (const client of this.#clients) client.close();
    return super.close();
  }
}

/** Makes `count` calls in order, as many at a time as a connection takes. */
export async function pipelined(count: number, call: (index: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  await Promise.all(Array.from({ length: INFLIGHT_MAX }, async () => {
    while (next < count) await call(next++);
  }));
}

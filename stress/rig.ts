import { execFile, spawn } from "node:child_process";
import { promisify } from "node:util";
import { Client } from "../lib/client/client.ts";
import { followFeed } from "../lib/client/feed.ts";
import { delay } from "../lib/platform/delay.ts";
import { type Usage, usageOf } from "../lib/platform/process_usage.ts";
import { identify, isAlive, type ProcessId, signal } from "../lib/platform/processes.ts";
import { ScratchHome } from "../lib/platform/scratch_home.ts";
import { selfCommand } from "../lib/platform/self.ts";
import { formatDuration } from "../lib/protocol/duration.ts";
import type { FeedEntry, Task } from "../lib/protocol/shapes.ts";
import { Stage } from "./stage.ts";
import { megabytes } from "./statistics.ts";

/** A run whose progress stands still for this long has hung. */
const STALL_MS = 120_000;
const POLL_MS = 10;
const EXIT_PATIENCE_MS = 25_000;

export interface Progress {
  /** What is going on, such as `Starting the agents`. */
  step: string;
  done?: number;
  total?: number;
}

/** What every scenario stands on: a scratch home, its daemon, the user's ways to reach it, and a guard against hangs. */
export class Rig extends ScratchHome {
  readonly stage: Stage = new Stage(`${this.folder}/stage`);
  progress: Progress = { step: "Starting" };
  /** The user's connection. It waits out a daemon's absence and never starts one. */
  readonly hub: Client;
  readonly #failure = Promise.withResolvers<never>();
  readonly #clients: Client[] = [];
  readonly #stallTimer: ReturnType<typeof setInterval>;
  #progressedAt = performance.now();
  #daemon: ProcessId | undefined;
  #isClosed = false;

  constructor() {
    super();
    // A scenario decides when the daemon is back. One that leaves that to the keepers deletes this.
    this.env.ROOST_AUTOSTART = "0";
    this.hub = this.connect();
    this.#failure.promise.catch(() => {});
    this.#stallTimer = setInterval(() => {
      if (performance.now() - this.#progressedAt < STALL_MS) return;
      this.fail(new Error(`Nothing moved for ${formatDuration(STALL_MS)}`));
    }, 1000);
  }

  /** Tells the user how far the scenario is. It must change now and then, or the run is taken to hang. */
  show(step: string, done?: number, total?: number): void {
    if (step !== this.progress.step || done !== this.progress.done) this.#progressedAt = performance.now();
    this.progress = { step, done, total };
  }

  /** Ends the scenario from outside its own flow. */
  fail(error: unknown): void {
    this.#failure.reject(error);
  }

  /** The result of `work`, unless the run fails or hangs first. */
  guard<Result>(work: Promise<Result>): Promise<Result> {
    return Promise.race([work, this.#failure.promise]);
  }

  /** Lets `work` go on beside the scenario, which its failure ends. It may still be awaited. */
  background<Result>(work: Promise<Result>): Promise<Result> {
    work.catch((error) => this.fail(error));
    return work;
  }

  /** Polls until `probe` gives something truthy, and returns that. */
  async until<Value>(probe: () => Value | Promise<Value>, pollMs: number = POLL_MS): Promise<NonNullable<Value>> {
    for (; !this.#isClosed; await delay(pollMs)) {
      const value = await probe();
      if (value) return value;
    }
    throw new Error("The run is over");
  }

  /** Shows a count's way to `total`, and resolves when it is there. */
  async count(step: string, total: number, probe: () => number | Promise<number>, pollMs?: number): Promise<void> {
    await this.until(async () => {
      const done = await probe();
      this.show(step, done, total);
      return done >= total;
    }, pollMs);
  }

  /** Another connection of the user's. Make its first call while a daemon is up. */
  connect(): Client {
    const client = new Client({ home: this.home, autostart: false, persistent: true });
    this.#clients.push(client);
    return client;
  }

  /** Follows the feed from its start, on a connection of its own and across restarts. */
  watch(onEntry: (entry: FeedEntry) => void): void {
    followFeed(this.connect(), { after: 0, onEntry });
  }

  /** Like {@link watch}, and keeps the entries in an array that grows. */
  record(onEntry?: (entry: FeedEntry) => void): FeedEntry[] {
    const entries: FeedEntry[] = [];
    this.watch((entry) => {
      entries.push(entry);
      onEntry?.(entry);
    });
    return entries;
  }

  /** The whole feed, as the store has it now. */
  async readFeed(): Promise<FeedEntry[]> {
    const entries: FeedEntry[] = [];
    for (let after = 0, more = true; more;) {
      const page = await this.hub.call("events", { after, limit: 1000 });
      entries.push(...page.events);
      ({ cursor: after, more } = page);
    }
    return entries;
  }

  /** Runs a roost command as the user would, and returns its output. It must succeed. */
  async roost(...words: string[]): Promise<string> {
    const [program, ...args] = selfCommand(...words);
    return (await promisify(execFile)(program, args, { cwd: this.cwd, env: this.env, maxBuffer: 2 ** 30 })).stdout;
  }

  /** The board that the sessions work on, which `roost task export` prints. */
  async exportTasks(): Promise<{ next: number; tasks: Task[] }> {
    return JSON.parse(await this.roost("task", "export"));
  }

  /** Starts `roost serve`, and resolves once it answers. If it ends unasked, the run fails. */
  async startDaemon(): Promise<void> {
    const [program, ...args] = selfCommand("serve");
    const child = spawn(program, args, { env: this.env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    let complaint = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => complaint += text);
    this.#daemon = identify(child.pid!);
    child.on("error", (error) => this.fail(error)).on("exit", (code, cause) => {
      if (this.#daemon?.pid !== child.pid) return;
      this.fail(new Error(`The daemon ended by itself (${cause ?? `exit code ${code}`}). ${complaint}`.trim()));
    });
    await new Promise((resolve) => child.stdout.once("data", resolve));
    await this.findDaemon();
  }

  /** Waits until a daemon answers, whoever started it. */
  async findDaemon(): Promise<ProcessId> {
    return this.#daemon = await this.until(async () => identify((await this.hub.call("ping", {})).pid));
  }

  /**
   * SIGKILLs the daemon, and resolves once it is gone.
   *
   * @param frozenMs Stops it this long beforehand. The store is left as by a kill at that moment, and requests are sure
   * to be in flight when the connections break.
   */
  async killDaemon(frozenMs: number = 0): Promise<void> {
    const daemon = this.#daemon ?? await this.findDaemon();
    this.#daemon = undefined;
    if (frozenMs > 0) {
      signal(daemon, "SIGSTOP");
      await delay(frozenMs);
    }
    signal(daemon, "SIGKILL");
    await this.until(() => !isAlive(daemon), 1);
  }

  daemonUsage(): Usage {
    const usage = this.#daemon && usageOf(this.#daemon.pid);
    if (!usage) throw new Error("The daemon is gone");
    return usage;
  }

  /** The most memory that this daemon has held or, where the system keeps no such record, what it holds now. */
  daemonPeakMb(): number {
    const { peakResidentBytes, residentBytes } = this.daemonUsage();
    return megabytes(peakResidentBytes ?? residentBytes);
  }

  /** Shuts the daemon down as a user would, and returns the processes that outlive it. */
  async shutDown(): Promise<ProcessId[]> {
    this.show("Shutting down");
    this.#daemon = undefined;
    for (const client of this.#clients) client.close();
    await this.roost("shutdown");
    const deadline = performance.now() + EXIT_PATIENCE_MS;
    await this.until(() => this.processes().length === 0 || performance.now() > deadline, 50);
    return this.processes();
  }

  override close(): Promise<void> {
    this.#isClosed = true;
    this.#daemon = undefined;
    clearInterval(this.#stallTimer);
    for (const client of this.#clients) client.close();
    return super.close();
  }
}

import { mkdirSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { findAgent } from "../../client/agents/find_agent.ts";
import type { Workshop } from "../../git/checkout_ops.ts";
import { readLender } from "../../git/lender.ts";
import { requireRecentGit } from "../../git/repository.ts";
import { git } from "../../git/run_git.ts";
import { copyCommits } from "../../git/take_objects.ts";
import { isIntact } from "../../git/task_checkout.ts";
import type { TaskRefs, TaskWriter } from "../../git/task_refs.ts";
import { StartError } from "../../platform/child.ts";
import { later } from "../../platform/delay.ts";
import { currentEnvironment, withoutSession } from "../../platform/environment.ts";
import { readIfPresent, replaceFile } from "../../platform/files.ts";
import { exists, type Home } from "../../platform/home.ts";
import { machineClockMs } from "../../platform/machine_clock.ts";
import { onAbort, unlessAborted } from "../../platform/on_abort.ts";
import type { Rpc } from "../../platform/rpc.ts";
import { messageOf, RoostError } from "../../protocol/errors.ts";
import type { Checkout, Gate } from "../../protocol/gate.ts";
import { choicesOf, type Job, type Launch } from "../../protocol/launch.ts";
import type { SandboxChoice } from "../../protocol/shapes.ts";
import type { Site } from "../checks/site.ts";
import type { Borrowed, FarSide, Log } from "../context/far_side.ts";
import { LogShipper } from "../link/log_shipper.ts";
import type { KeeperForOutpost, OutpostForKeeper } from "../link/procedures.ts";
import { connectTo, isUnreachable, rpcOn } from "../link/socket_rpc.ts";
import { leaveBehind, vacate } from "../workshop/vacate.ts";
import { leaseEndMs } from "./lease.ts";
import { ENCLOSED_VARIABLE, isConfinedHere, workHere } from "./local_terms.ts";
import { requireRoom } from "./room.ts";

const RETRY_MS = 200;
const LEASE_POLL_MS = 1000;
/** The most by which a link that is up moves the lease between two looks, which is two heartbeats. */
const RENEWAL_MAX_MS = 2000;
/** How long a keeper that was told to stop goes on trying to send its work and its output home. */
const LAST_WORD_MS = 15_000;
/** A draft is saved this often in a lease, which bounds what a lost host takes with it. */
const DRAFTS_IN_LEASE = 5;

type AfterRun<Args> = Args extends [string, ...infer Rest] ? Rest : never;

/** A keeper's part on a host: it heeds the lease, and reaches the user's repository and logs through the outpost. */
export class FarKeeper implements FarSide {
  readonly host: string;
  readonly isEnclosed: boolean;
  sandbox: SandboxChoice | undefined;
  linkedMs = 0;
  readonly #output = new LogShipper((batch, pieces) => this.#call("log", batch, pieces));
  readonly #givenUp = new AbortController();
  #outpost: Promise<Rpc<OutpostForKeeper>> | undefined;
  #launch!: Launch;
  #isConfined = false;
  /** The user's repository that the current job is from, as their machine names it. */
  #repository = "";
  #saveDraft: (() => Promise<void>) | undefined;

  /** @param stop Aborted when the lease runs out. */
  constructor(private readonly home: Home, session: string, private readonly run: string, stop: AbortController) {
    const env = currentEnvironment();
    [this.host, this.isEnclosed] = [env.ROOST_HOST!, ENCLOSED_VARIABLE in env];
    const giveUp = (): void => this.#givenUp.abort(new RoostError("unreachable", "The link is down"));
    let lastEndMs = leaseEndMs(home, session);
    const heedLease = (): void => {
      const endMs = leaseEndMs(home, session);
      this.linkedMs += Math.min(Math.max(0, endMs - lastEndMs), RENEWAL_MAX_MS);
      lastEndMs = endMs;
      const leftMs = endMs - machineClockMs();
      if (leftMs > 0) return void later(Math.min(leftMs, LEASE_POLL_MS), heedLease);
      giveUp();
      stop.abort();
    };
    heedLease();
    onAbort(stop.signal, () => later(LAST_WORD_MS, giveUp));
  }

  launchHere(launch: Launch): Launch {
    const cwd = `${this.home.folder}/work`;
    mkdirSync(cwd, { recursive: true });
    const env = { ...withoutSession(currentEnvironment()), ...launch.env, PWD: cwd };
    return this.#launch = { ...launch, cwd, env, sandbox: undefined };
  }

  async prepare(): Promise<void> {
    const launch = this.#launch;
    try {
      requireRecentGit(await git(launch, ["version"]));
      for (const agent of launch.agent ? choicesOf(launch.agent) : []) findAgent(this.home, agent, launch);
    } catch (error) {
      throw new StartError(messageOf(error));
    }
    this.#isConfined = isConfinedHere(launch.far!, launch.env);
    if (this.#isConfined) launch.sandbox = "on";
    const isWanted = launch.far!.sandbox !== "off";
    this.sandbox = this.#isConfined || this.isEnclosed ? "on" : isWanted ? "unavailable" : undefined;
  }

  requireRoom(): void {
    requireRoom(this.home);
  }

  jobHere(job: Job): Job {
    this.#repository = job.work?.checkout.repository ?? "";
    const gate = job.gate && { ...job.gate, isConfined: this.#isConfined };
    return { ...job, gate, work: job.work && workHere(this.home, job.work) };
  }

  logOf(job?: Job): Log {
    const of = job && { task: job.task, attempt: job.attempt };
    return { write: (data) => this.#output.write(data, of), close() {} };
  }

  flush(): Promise<void> {
    return this.#output.flush();
  }

  async borrow(site: Site, names: Checkout): Promise<Borrowed> {
    const refs = await unlessAborted(site.signal, this.#call("borrow", this.#repository));
    // A checkout that a lost attempt has left is the task's latest work only if nobody has added to it since.
    if (exists(names.path) && readIfPresent(stepFileOf(names)) !== stepOf(refs)) {
      site.log(`── The task has gone on elsewhere, so its earlier checkout is kept as ${leaveBehind(names.path)}\n`);
    }
    mkdirSync(this.home.checkouts, { recursive: true });
    replaceFile(stepFileOf(names), stepOf(refs));
    return { lender: await readLender(this.#withWriter(site, names), names.base), refs };
  }

  keepDrafts(workshop: Workshop): () => Promise<void> {
    let last: Promise<void> = Promise.resolve();
    const stop = new AbortController();
    // The worker's own git may be in the middle of something, and the next draft will do as well.
    const save = this.#saveDraft = () =>
      last = last.then(() => workshop.call("saveDraft", true)).then(() => {}, () => {});
    (async () => {
      for (;; await save()) {
        await sleep(this.#launch.far!.leaseMs / DRAFTS_IN_LEASE, undefined, { signal: stop.signal });
      }
    })().catch(() => {});
    return () => {
      this.#saveDraft = undefined;
      stop.abort();
      return last;
    };
  }

  async leave(site: Site, gate: Gate, task: number, names: Checkout): Promise<void> {
    if (isIntact(names.path)) {
      const unhurried = this.#withWriter({ ...site, signal: this.#givenUp.signal }, names);
      const { kept, saved } = await vacate(this.home, unhurried, gate, task, names)
        .catch((error) => ({ kept: messageOf(error), saved: undefined }));
      if (saved) site.log(`── On ${this.host}: ${saved}\n`);
      if (kept) site.log(`── The checkout ${names.path} stays on ${this.host}: ${kept}\n`);
    }
    if (!exists(names.path)) rmSync(stepFileOf(names), { force: true });
  }

  #withWriter(site: Site, names: Checkout): Site {
    const writer: TaskWriter = {
      readRefs: () => this.#call("readRefs"),
      writeRefs: async (known, changes) =>
        replaceFile(stepFileOf(names), stepOf(await this.#call("writeRefs", known, changes))),
      takeObjects: async (fork, tip) => {
        await copyCommits(site, names.path, fork, tip);
        await this.#call("send", this.#repository, fork, tip);
      },
    };
    return { ...site, writer };
  }

  /** Waits out any absence of the outpost or of the link, for as long as the lease lasts. */
  async #call<Name extends keyof OutpostForKeeper>(
    name: Name,
    ...args: AfterRun<Parameters<OutpostForKeeper[Name]>>
  ): Promise<Awaited<ReturnType<OutpostForKeeper[Name]>>> {
    const { signal } = this.#givenUp;
    const all = [this.run, ...args] as unknown as Parameters<OutpostForKeeper[Name]>;
    for (;; await sleep(RETRY_MS)) {
      try {
        signal.throwIfAborted();
        return await unlessAborted(signal, (await this.#connect()).call(name, ...all));
      } catch (error) {
        if (signal.aborted || !isUnreachable(error)) throw error;
      }
    }
  }

  #connect(): Promise<Rpc<OutpostForKeeper>> {
    const own: KeeperForOutpost = { saveDraft: async () => await this.#saveDraft?.() };
    return this.#outpost ??= connectTo(this.home.outpostSocket).then((socket) => {
      const outpost = rpcOn<OutpostForKeeper>(socket, own, "The outpost");
      outpost.call("join", this.run).catch(() => {});
      // The next outpost must know this keeper even if it has nothing to say, since the user may ask for a draft.
      outpost.closed.then(() => {
        this.#outpost = undefined;
        this.#call("join").catch(() => {});
      });
      return outpost;
    }, (error) => {
      this.#outpost = undefined;
      throw error;
    });
  }
}

/** Lies beside a checkout, and names the task's work as the user's repository last had it from or for that checkout. */
const stepFileOf = ({ path }: Checkout): string => `${path}.step`;
const stepOf = ({ tip, draft }: TaskRefs): string => JSON.stringify([tip, draft]);

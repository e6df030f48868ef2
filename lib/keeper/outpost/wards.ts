import { spawn } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { type Environment, sessionMark } from "../../platform/environment.ts";
import { readIfPresent, replaceFile } from "../../platform/files.ts";
import { type Home, makePrivateFolder } from "../../platform/home.ts";
import { endTree, STOP_GRACE_MS } from "../../platform/process_tree.ts";
import { identify, isAlive, orNothing, type ProcessId, signal } from "../../platform/processes.ts";
import { readRunFile } from "../../platform/run_files.ts";
import { selfCommand } from "../../platform/self.ts";
import { messageOf } from "../../protocol/errors.ts";
import { type Posting, runKey } from "../../protocol/hosts.ts";
import type { Beat } from "../link/procedures.ts";
import { leaseLeftMs, writeLease } from "./lease.ts";

/** How long a keeper has to stop, which includes sending its work home. */
const STOP_PATIENCE_MS = 20_000;
/** How long it has once its lease is out. This lies within the margin after which its task reopens. */
const LAPSE_PATIENCE_MS = STOP_GRACE_MS + 1500;

/** What is on disk of a run, for the next outpost. */
interface WardRecord extends Pick<Posting, "session" | "run" | "token" | "leaseMs"> {
  /** Machines may share a home folder, and one cannot tell whether another's processes live. */
  machine: string;
  keeper: ProcessId | undefined;
}

interface Ward extends WardRecord {
  stopSentAt?: number;
  /** Why the outpost itself has stopped it. */
  cause?: string;
  isEnding?: boolean;
  end?: Omit<Beat["ended"][number], "key">;
}

/** Makes the keepers on a host follow its postings, as the daemon's supervisor does those on its own machine. */
export class Wards {
  readonly #wards = new Map<string, Ward>();
  /** Undefined until the envoy has said. */
  #postings: Posting[] | undefined;
  /** By the machine's clock, when the last heartbeat that was answered had left. */
  #confirmedAt: number | undefined;
  #isLeaving = false;

  /** @param onEnded Called when a run has ended. */
  constructor(private readonly home: Home, private readonly env: Environment, private readonly onEnded: () => void) {
    for (const session of orNothing(() => readdirSync(home.sessionFolder("")))) {
      const [record] = orNothing((): WardRecord[] => [JSON.parse(readIfPresent(this.#recordOf(session)) ?? "")]);
      if (record?.machine === hostname()) this.#wards.set(session, record);
    }
  }

  get beat(): Beat {
    const wards = [...this.#wards.values()];
    return {
      running: wards.filter(({ end }) => !end).map(runKey),
      ended: wards.flatMap((ward) => ward.end ? { ...ward.end, key: runKey(ward) } : []),
    };
  }

  get shortestLeaseMs(): number {
    return Math.min(...[...this.#wards.values(), ...this.#postings ?? []].map(({ leaseMs }) => leaseMs));
  }

  assign(postings: Posting[]): void {
    this.#postings = postings;
    this.tend();
  }

  /** A lease that has run out stays so, since its task may be another's by now. */
  renew(runs: string[], sentAt: number): void {
    this.#confirmedAt = sentAt;
    for (const ward of this.#wards.values()) {
      if (!runs.includes(runKey(ward)) || leaseLeftMs(this.home, ward.session) <= 0) continue;
      orNothing(() => [writeLease(this.home, ward.session, sentAt + ward.leaseMs)]);
    }
    this.tend();
  }

  /** Stops every run, and starts no more. */
  leave(): void {
    this.#isLeaving = true;
  }

  /** Call it often. */
  tend(): void {
    for (const ward of this.#wards.values()) this.#tend(ward);
    if (this.#confirmedAt === undefined || this.#isLeaving) return;
    for (const posting of this.#postings ?? []) {
      if (!posting.isAttached && !posting.isSpare && !this.#wards.has(posting.session)) this.#start(posting);
    }
  }

  #tend(ward: Ward): void {
    const posting = this.#postings?.find((posting) => runKey(posting) === runKey(ward));
    const isDisowned = this.#postings !== undefined && !posting;
    if (ward.end && isDisowned) {
      this.#wards.delete(ward.session);
      return void orNothing(() => [rmSync(this.home.sessionFolder(ward.session), { recursive: true, force: true })]);
    }
    if (ward.isEnding) return;
    if (!ward.keeper || !isAlive(ward.keeper)) return void this.#bury(ward);
    const leftMs = leaseLeftMs(this.home, ward.session);
    if (ward.stopSentAt === undefined && (isDisowned || posting?.isStopping || this.#isLeaving || leftMs <= 0)) {
      ward.stopSentAt = performance.now();
      if (this.#isLeaving) ward.cause = "its pod was deleted";
      signal(ward.keeper, "SIGTERM");
    }
    if (leftMs < -LAPSE_PATIENCE_MS || performance.now() - (ward.stopSentAt ?? Infinity) > STOP_PATIENCE_MS) {
      void this.#bury(ward);
    }
  }

  /** A run has ended only once all that its keeper started is gone. */
  async #bury(ward: Ward): Promise<void> {
    const { home } = this;
    ward.isEnding = true;
    const exit = readRunFile(home, ward.session, "exit");
    const isLapsed = leaseLeftMs(home, ward.session) <= 0;
    if (exit?.run !== ward.run) {
      const roots = [ward.keeper ?? [], readRunFile(home, ward.session, "child") ?? []].flat();
      await endTree({ roots, mark: sessionMark(ward.token) }, 0);
    }
    const { state, reason, unstartable } = exit?.run === ward.run
      ? exit
      : { state: "failed", reason: "its keeper died", unstartable: false } as const;
    const cause = isLapsed ? "its lease ran out" : ward.cause;
    ward.end = state === "stopped" || (cause && state === "failed" && !unstartable)
      ? { state: "stopped", reason: cause ?? "it was stopped there" }
      : { state, reason, unstartable };
    this.onEnded();
  }

  #start({ session, run, token, keeperToken, leaseMs }: Posting): void {
    const { home } = this;
    const record: WardRecord = { session, run, token, leaseMs, machine: hostname(), keeper: undefined };
    const ward: Ward = { ...record };
    this.#wards.set(session, ward);
    try {
      makePrivateFolder(home.sessionFolder(session));
      writeLease(home, session, this.#confirmedAt! + leaseMs);
      const [program, ...args] = selfCommand("keeper", session, String(process.umask()), runKey(record));
      const env = { ...this.env, ROOST_KEEPER_TOKEN: keeperToken };
      const { pid } = spawn(program, args, { cwd: "/", env, detached: true, stdio: "ignore" })
        .on("error", () => {}).on("exit", () => this.tend());
      ward.keeper = pid === undefined ? undefined : identify(pid);
      replaceFile(this.#recordOf(session), JSON.stringify({ ...record, keeper: ward.keeper }));
    } catch (error) {
      if (ward.keeper) signal(ward.keeper, "SIGKILL");
      ward.isEnding = true;
      ward.end = { state: "failed", reason: `its keeper could not start: ${messageOf(error)}` };
      this.onEnded();
    }
  }

  #recordOf(session: string): string {
    return `${this.home.sessionFolder(session)}/ward.json`;
  }
}

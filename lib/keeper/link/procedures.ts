/** What a clerk, an envoy, an outpost and a far keeper ask of each other. A run is named by its `runKey`. */
import type { Furnishings } from "../../git/mirror.ts";
import type { RefChanges, TaskRefs } from "../../git/task_refs.ts";
import type { Config } from "../../platform/config.ts";
import type { Environment } from "../../platform/environment.ts";
import type { Ticket } from "../../protocol/gate.ts";
import type { HostFacts, Posting } from "../../protocol/hosts.ts";
import type { ExitRecord } from "../../protocol/launch.ts";
import type { Failure } from "../checks/run_step.ts";

/** The outpost's heartbeat. */
export interface Beat {
  running: string[];
  ended: (Pick<ExitRecord, "state" | "reason" | "unstartable"> & { key: string })[];
}

/** Output, as base64. With `of`, it is for that attempt's log and not for the session's. */
export interface LogPiece {
  data: string;
  of?: { task: number; attempt: number };
}

export interface Briefing {
  host: string;
  config: Pick<Config, "agents" | "sandbox">;
}

export interface CheckOrder {
  ticket: Ticket;
  commit: string;
  heading: string;
  /** The user's whole environment up to the envoy, and from there on only what may be sent. */
  env: Environment;
  checksMax: number;
}

/** The head of a `lend` stream. */
export interface LoanRequest {
  /** The run, or the check, that needs the commits. */
  borrower: string;
  /** Commits that the mirror has with all their history. */
  haves: string[];
  /** The digest of the mirror's furnishings. Unless it is current, they and the tags are sent. */
  furnished?: string;
  /** How far back the history of `haves` goes. Unless the user's goes just as far, all of it is sent again. */
  depth: string;
}

/** The answer to it, which a pack follows if `hasPack`. */
export interface Loan {
  /** `[name, id]` for the base, and for any tags. */
  refs: [string, string][];
  taskRefs: TaskRefs;
  furnishings?: Furnishings;
  hasPack: boolean;
}

/** What an outpost passes on from its keepers as it is. */
type Relayed = {
  readRefs(run: string): Promise<TaskRefs>;
  /** Gives the refs as they then are. */
  writeRefs(run: string, known: TaskRefs, changes: RefChanges): Promise<TaskRefs>;
  /** `batch` counts up, so that one which is sent again is not written twice. */
  log(run: string, batch: number, pieces: LogPiece[]): Promise<void>;
};

export type EnvoyForOutpost = Relayed & {
  /** Gives the runs whose leases it renews. */
  beat(beat: Beat): string[];
  checkSaid(check: string, pieces: LogPiece[]): Promise<void>;
  checkCrowded(check: string, cause: string): void;
};

export type OutpostForEnvoy = {
  brief(briefing: Briefing): void;
  /** All the runs that it is to hold. It stops any other. */
  assign(postings: Posting[]): void;
  check(check: string, order: CheckOrder): Promise<Failure | null>;
  abortCheck(check: string): void;
  saveDraft(run: string): Promise<void>;
  examine(): Promise<HostFacts>;
};

export type OutpostForKeeper = Relayed & {
  join(run: string): void;
  /** Brings the mirror of the user's `repository` up to date for the run's task. */
  borrow(run: string, repository: string): Promise<TaskRefs>;
  /** Sends commits from the mirror to the user's repository. */
  send(run: string, repository: string, fork: string, tip: string): Promise<void>;
};

export type KeeperForOutpost = { saveDraft(): Promise<void> };

/** A check lasts only as long as the connection that it was asked on. */
export type EnvoyForClerk = {
  check(order: CheckOrder): Promise<Failure | null>;
  saveDraft(run: string): Promise<void>;
};

export type ClerkForEnvoy = { said(pieces: LogPiece[]): void; crowded(cause: string): void };

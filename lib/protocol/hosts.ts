/** Workers and checks on other machines. */
import type { Dossier, Origin } from "./gate.ts";

/** The name of the daemon's own machine among a pool's hosts. */
export const LOCAL = "local";

export const SANDBOX_WISHES = ["required", "preferred", "off"] as const;

/** Where a pool's workers and checks run, if any run elsewhere. */
export interface FarTerms {
  /** As the user named them. One may be {@link LOCAL}. */
  hosts: string[];
  /** The names of the user's variables that are sent. No other is. */
  variables: string[];
  /** How long a host goes on without word from here. */
  leaseMs: number;
  /** Only the host can tell whether a sandbox starts there. */
  sandbox: typeof SANDBOX_WISHES[number];
}

/** What a host may know of the user's environment. */
export function sentVariables({ variables }: FarTerms, env: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(env).filter(([name]) => variables.includes(name)));
}

/** How long after its lease a run is taken to be over. It covers the grace that its processes have to end. */
export function leaseMarginMs(leaseMs: number): number {
  return 6000 + leaseMs / 10;
}

/** One run of a worker, as its host is told to hold it. */
export interface Posting {
  session: string;
  run: number;
  token: string;
  keeperToken: string;
  leaseMs: number;
  /** A keeper has started for it, so no other may. */
  isAttached: boolean;
  isStopping: boolean;
  /** It will be given no further task. */
  isSpare: boolean;
  /** What the daemon was last told is wrong with its link. */
  trouble: string | null;
}

/** Names one run of one session. */
export function runKey({ session, run }: Pick<Posting, "session" | "run">): string {
  return `${session}-${run}`;
}

/** All that a host's envoy has to keep running. It is sent whole after each change, so a new envoy simply carries on. */
export interface HostAgenda {
  version: string;
  host: string;
  postings: Posting[];
}

/** The attempt that a far worker is on, which is all that its host may read or write. */
export interface FarAttempt {
  task: number;
  attempt: number;
  /** Null for a task that has no checkout. */
  dossier: Dossier | null;
  origin: Origin | null;
  /** The remote-tracking branch of the task's pull request, whose commits its worker may have to merge. */
  pullBranch?: string;
}

export function neverHadText(commit: string): string {
  return `The host names ${commit.slice(0, 10)}, which holds something that it was neither given nor has sent`;
}

/** What `roost doctor` learns of a host. */
export interface HostFacts {
  platform: string;
  git: string;
  sandboxFault: string | null;
  agents: string[];
}

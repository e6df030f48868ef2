/** The gate: what stands between a holder's "done" and the board's. */

import type { FarTerms } from "./hosts.ts";
import type { FollowedPull, Forge, Opened, Pull } from "./pull.ts";
import type { Review, Reviewer } from "./review.ts";

/** The holder of a task that is being checked or merged. */
export const MERGE_QUEUE = "merge queue";
/** Tasks in review at which a pool pauses, unless it is told another number. */
export const REVIEWS_MAX = 20;
/** For each of a gate's commands, unless it is told another time. */
export const CHECK_TIMEOUT_MS = 15 * 60_000;

/** How the name of every task's branch begins. */
export const TASK_BRANCH_PREFIX = "roost-task/";

/** How the branches of a task's pull requests begin, given the task's own branch. */
export function pullBranchStem(branch: string): string {
  return `${branch.replace(TASK_BRANCH_PREFIX, "roost/")}-`;
}

/** One thing that work must pass: a shell line, a reviewer, or the user's review. */
export type Check = { kind: "command"; command: string } | { kind: "reviewer"; reviewer: Reviewer } | { kind: "user" };

/** The branch on a remote that a branch of the user's follows. */
export interface Upstream {
  remote: string;
  /** Its name on the remote, and that of the user's branch. */
  branch: string;
  local: string;
}

/**
 * How work that has passed its checks reaches the user. Where there is an upstream, `base` is its remote-tracking
 * branch, such as `remotes/origin/main`.
 */
export type Landing =
  | { kind: "branch"; base: string }
  | { kind: "push"; base: string; upstream: Upstream }
  /** With `merges`, roost merges the pull request once GitHub allows. */
  | { kind: "pull"; base: string; upstream: Upstream; forge: Forge; merges: boolean };

export type PullLanding = Extract<Landing, { kind: "pull" }>;

export function upstreamOf({ landing }: Gate): Upstream | undefined {
  return landing && "upstream" in landing ? landing.upstream : undefined;
}

/** A gate comes only from the user, and is stored with each task that meets it. */
export interface Gate {
  /** A shell line that prepares a checkout. */
  setup: string | null;
  checks: Check[];
  /** Null where the work is done in place, with no checkout and nothing to land. */
  landing: Landing | null;
  /** Where, below the top of a checkout, the commands run. */
  subfolder: string;
  /** Patterns, as in `.gitignore`, of the untracked paths that survive when a checkout is reused. */
  cache: string[];
  /** Patterns, as in `.gitignore`, of the paths whose change the user must review. The project file is always one. */
  protect?: string[];
  /** Whether its command is the project file's, and so changes when the user trusts another. */
  followsProject?: boolean;
  /** Whether its workers, its commands and all git in its checkouts run in a sandbox. */
  isConfined?: boolean;
  /** Where its commands check a commit, if not only here. */
  far?: FarTerms;
  /** For each run of a command or of the user's git hooks. */
  timeoutMs: number;
}

export function commandsOf({ checks }: Gate): string[] {
  return checks.flatMap((check) => check.kind === "command" ? check.command : []);
}

export function reviewersOf(gate: Gate | undefined): Reviewer[] {
  return gate?.checks.flatMap((check) => check.kind === "reviewer" ? check.reviewer : []) ?? [];
}

/** A task's own repository. Its names are stored before it is made, so making it can be repeated. */
export interface Checkout {
  /** The main folder of the user's repository. */
  repository: string;
  path: string;
  branch: string;
  /** The user's branch that it starts from. */
  base: string;
}

/** A task's change: the difference between two commits of the user's repository, of which `tip` descends from `fork`. */
export interface Change {
  fork: string;
  tip: string;
  /** The commit message for the change as a whole. */
  message: string;
}

/** The change of a task that is done, as it landed. */
export interface LandedChange extends Pick<Change, "fork" | "tip"> {
  task: number;
}

/** What is known of a task's checkout besides its files. */
export interface Work {
  checkout: Checkout;
  /** The last change that was handed in. */
  change: Change | null;
  /** Whether that change has landed. */
  hasLanded: boolean;
}

/** What a holder says with its `done`. */
export interface Submission {
  /** The commit message, if the holder gave one. */
  message: string | null;
  /** The holder says that the task needs no change. */
  noChange: boolean;
}

/** A change as it is handed in. */
export interface Collected {
  change: Change;
  isEmpty: boolean;
  /** Why the user must look at it, whatever the gate. */
  concern: string | null;
  /** The first files that it changes. */
  files: string[];
  /** What was saved from a checkout that has been given back, in a sentence. */
  saved?: string;
}

/** Work that was handed in and could not be checked, through no fault of its own. It needs no worker to do it again. */
export interface Resubmission extends Submission {
  result: string;
}

/** Where and how the user started a pool, which is how git and the gate's commands run later too. */
export interface Origin {
  cwd: string;
  /** Null once it is no longer kept. */
  env: Record<string, string> | null;
  umask: number;
}

/** A commit on top of the base's commit `onto`, which the base moves to. */
export interface Candidate {
  onto: string;
  commit: string;
  /** For a pull request's branch, which moves to it instead: its {@link Opened.basis}. */
  basis?: string;
}

/** What the clerk is to do next with a task that the gate holds. */
export type GateStep =
  /** Commit what the holder left in the task's checkout. */
  | { kind: "collect"; submission: Submission }
  /** Check the holder's own folder, or else the task's tip. */
  | { kind: "check"; folder: string | null }
  | { kind: "queue" }
  /** Finish, or undo, a landing that an earlier clerk began. */
  | { kind: "land"; candidate: Candidate };

/** What the clerk must know of a task to act on it. */
export interface Dossier {
  task: number;
  title: string;
  attempt: number;
  gate: Gate;
  /** The id of its {@link Origin}, unless that has been forgotten. */
  origin: number | null;
  work: Work | null;
}

/** One passage of a task through the gate. */
export interface Ticket extends Dossier {
  /** Unique to the passage, and its place in the queue. A verdict with another turn is ignored. */
  turn: number;
  step: GateStep;
  /** The holder's summary, for the step `collect`. */
  summary: string;
  /** Names the last tree that passed the gate's commands, together with those commands. */
  pass: string | null;
  /** Whether the user has said to merge this very change. */
  isAccepted: boolean;
  /** The pool whose gate it is, and whether that pool's checks are known to need a port that only one can have. */
  pool: number;
  takesTurns: boolean;
  /** How many attempts may still fail, this one included. */
  attemptsLeft: number;
  /** In the queue: what its prerequisites have landed. */
  needs?: LandedChange[];
  pull: Pull | null;
}

/** A commit of the base that fails the gate's commands by itself. */
export interface RedBase {
  commit: string;
  error: string;
}

/** How a step ended. */
export type Verdict =
  | ({ kind: "collected" } & Collected)
  /** The commands have passed. `review` is that of the last reviewer to be heard, if the gate has any. */
  | { kind: "passed"; pass: string | null; review?: Review }
  /** The work fails by itself. With `failedBefore`, so does that of the attempt before, which had been let off. */
  | { kind: "rejected"; text: string; redBase?: RedBase; failedBefore?: boolean }
  /** The gate's commands cannot run on the base either, so no work could pass. */
  | { kind: "unready"; text: string }
  /** The work conflicts with the base's commit `onto`, or fails on top of it and is not known to fail by itself. */
  | { kind: "conflict" | "clash"; text: string; onto: string; redBase?: RedBase }
  /** Nothing is wrong with the work, but only the user can clear its way. */
  | { kind: "obstructed"; text: string }
  /** The candidate has passed, and the clerk asks for leave to move the base. */
  | { kind: "land"; candidate: Candidate; pass: string | null }
  /** The base moved first, so the task is queued again. */
  | { kind: "overtaken" }
  /** Its pull request is open, and is what the task now waits for. */
  | { kind: "published"; opened: Opened; text: string }
  /** Without a candidate, the base had the change already. */
  | { kind: "landed"; candidate: Candidate | null; text: string };

/** Work on a task's checkout that no request waits for. */
export interface Chore extends Dossier {
  kind: "tidy" | "convert";
  /** Tells this chore from an earlier one of the same kind for the task. */
  round: number;
}

/** A look at a task's work, which a request waits for. */
export interface Errand extends Dossier {
  id: number;
  /** Take up what the user has committed by hand since the change was handed in. */
  revises: boolean;
  /** What to diff: the recorded change, the checkout as it is now, what landed, or nothing. */
  shows: "change" | "checkout" | Candidate | null;
  /** The far worker that has the checkout, and the envoy through which it is asked for its work so far. */
  farWorker?: { envoy: string; run: string };
  /** An earlier change of the task's, whose part of the recorded one is left out. */
  since?: Change;
  /** Make the checkout safe for the user to work in. One that is gone comes back on the latest base in any case. */
  opens?: "as it is" | "set up" | "on the latest base";
}

export interface Diff {
  /** The files that changed, as `git diff --stat` shows them. */
  stat: string;
  /** As git wrote it: make it safe before it reaches a terminal. */
  patch: string;
  /** Whether the patch was cut at 2 MiB. */
  truncated: boolean;
}

/** What an errand found. */
export interface Sighting {
  change: Change | null;
  diff: Diff | null;
  /** What the user should know of a checkout that was opened. */
  news?: string[];
}

/** All that a board's clerk has to do. It is sent whole after each change, so a new clerk simply carries on. */
export interface Agenda {
  version: string;
  board: number;
  /** In the order of their turns. */
  tickets: Ticket[];
  chores: Chore[];
  errands: Errand[];
  pulls: FollowedPull[];
  /** How many checks may run at once. */
  checksMax: number;
  /** Whether a pool is running that may bring more. */
  expectsMore: boolean;
}

/** The name under which a pool's flags and the protocol know each end of a merge. `held` means obstructed. */
export type MergeOutcome = "merged" | "published" | "conflict" | "rejected" | "held";

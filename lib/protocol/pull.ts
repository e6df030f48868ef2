/** A task's pull request. */
import type { Change, Dossier } from "./gate.ts";

/** The user decides once feedback has sent a task back this often. */
export const PULL_ROUNDS_MAX = 3;

/** roost closes no pull request, since other people may have work or words in it. */
export function leftPullText(url: string): string {
  return `roost no longer follows its pull request, and has not closed it. To do that: gh pr close ${url}`;
}

/** A repository on GitHub. */
export interface Forge {
  host: string;
  owner: string;
  name: string;
}

/** What is stored of a pull request. Its branch is named before anything is pushed, so opening it can be repeated. */
export interface Pull {
  branch: string;
  /** Null until it is open. */
  opened: Opened | null;
  /**
   * `ready`: GitHub would allow the merge, and the task is queued for it. `stuck`: only the user's word lets it go on.
   */
  standing: "open" | "ready" | "stuck" | "closed" | "merged";
  /** The ids of the comments, checks and conflicts that the task has a note of. */
  heard: string[];
  /** How often feedback has sent the task back since the user last had a say. */
  rounds: number;
  /** The user has said to merge it as it is. */
  isAccepted: boolean;
  /** What the user has been told to stand in its way. */
  obstacle?: string;
}

export interface Opened {
  number: number;
  url: string;
  /** The commit of its branch that roost has verified. */
  head: string;
  /** The task's tip whose work `head` has. Null if the branch is to be brought up to date with the base. */
  tip: string | null;
  /** A commit with the task's work and no more. What else the branch has is other people's. */
  basis: string;
  /** roost has put `head` in GitHub's merge queue. */
  isEnqueued?: boolean;
}

/** A pull request that the clerk is to watch. */
export interface FollowedPull extends Dossier {
  pull: Pull & { opened: Opened };
  /** Whether the task waits for nothing but its pull request. */
  isWaiting: boolean;
  isInReview: boolean;
  /** Whether roost is to merge it once GitHub allows. */
  merges: boolean;
}

/** What the clerk has found on GitHub. */
export type PullNews =
  /** With `isPartial`, the merge came just before roost's last push. */
  | { kind: "merged"; commit: string; onto: string; isPartial?: boolean }
  /** Only the user can say what is to become of the task. */
  | { kind: "closed" | "stuck"; text: string }
  /** Something that no worker can mend has come in its way, or has gone. */
  | { kind: "hindered"; obstacle?: string }
  /** Its base is gone, and GitHub has moved it to `branch`. */
  | { kind: "moved"; branch: string }
  | { kind: "reopened" }
  /** `note` has all of it, for the worker. */
  | { kind: "feedback"; ids: string[]; summary: string; note: string }
  /** Somebody has pushed to its branch. `taken` is the task's change with their work, unless that did not fit. */
  | { kind: "pushed"; taken: { change: Change; basis: string } | null }
  /** GitHub wants the base's latest commit in it before a merge. */
  | { kind: "behind" }
  | { kind: "ready" };

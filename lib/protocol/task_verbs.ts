/**
 * The verbs that act on one task, each declared once. The op and its schema, the command with its help and completions,
 * and the hub's key all derive from this table, and the life cycle has a rule of the same name. It is plain data, so
 * that a one-shot command can load it without the schema library.
 */
import type { LineComment } from "./review.ts";
import { CLAIMERS, HUB, IDENTIFIED, LEADERS, type Role } from "./roles.ts";
import type { Phase } from "./shapes.ts";

/** The value that each kind of argument has on the wire. */
export interface ArgValues {
  name: string;
  text: string;
  flag: boolean;
  duration: number;
  commit: string;
  comments: LineComment[];
  /** The command line gives its current folder. */
  folder: string;
}

export interface VerbArg {
  kind: keyof ArgValues;
  help: string;
  /** The argument is required, and is typed after the id under this name. */
  positional?: string;
  /** The command line's flag, where that is not the argument's name. */
  flag?: string;
  /** What help calls the flag's value, where that is not the kind's usual word. */
  value?: string;
}

export interface Verb {
  summary: string;
  /** More to say in `--help`. */
  details?: string;
  example: string;
  callers: readonly Role[];
  args: Record<string, VerbArg>;
  /** Completes "Task 7 …" once the verb has taken effect. */
  outcome: string;
  /** Whether the command takes several ids. */
  takesMany?: boolean;
  /** The op that `--all` calls in the place of the verb, for every task of the board that it applies to. */
  all?: { op: "approve-all"; help: string; none: string };
  /** What a person waits for after the answer: the old holder's processes to end, the checkout, or the gate's verdict. */
  awaits?: "release" | "checkout" | "merge" | "gate";
  hub?: {
    key: string;
    label: string;
    /** The tasks that it is offered for. */
    phases: readonly (Phase | "proposed" | "taken")[];
    /** Those for which it asks first. */
    confirms?: readonly Phase[];
    /** Whether it is left to the end of the footer. */
    isMinor?: boolean;
  };
}

const UNFINISHED = ["claimed", "review", "ready", "blocked", "failed"] as const;
const as = { kind: "name", help: "Act as this named holder, for scripts outside a session" } as const;
const leaseMs = {
  kind: "duration",
  flag: "lease",
  help: "Let the claim lapse after this long, unless it is claimed again",
} as const;

const SUBMISSION = {
  result: { kind: "text", help: "What came of it, which the tasks after it are told" },
  message: { kind: "text", help: "The commit message for the change, in the repository's style" },
  noChange: { kind: "flag", flag: "no-change", help: "The task needs no change to any file" },
} as const;

export const TASK_VERBS = {
  claim: {
    summary: "Claim a ready task",
    example: "roost task claim 7 --as deploy-script --lease 10m",
    callers: CLAIMERS,
    args: { as, leaseMs },
    outcome: "is claimed",
  },
  done: {
    summary: "Finish a task that you hold",
    details: "A task that has a gate is only submitted, and is done once it has passed.",
    example: 'roost task done 7 --result "Added /login" --next',
    callers: CLAIMERS,
    args: {
      ...SUBMISSION,
      as,
      next: { kind: "flag", help: "Also claim the best ready task" },
      label: { kind: "name", value: "LABEL", help: "Let that next task be only one with this label" },
      leaseMs,
      force: { kind: "flag", help: "Finish it whatever its state, with no check and nothing merged" },
      cwd: { kind: "folder", help: "Where the work is, for the gate's verify command" },
    },
    outcome: "is done",
  },
  fail: {
    summary: "Mark a task that you hold as failed",
    example: 'roost task fail 7 --reason "The API key has expired"',
    callers: CLAIMERS,
    args: { reason: { kind: "text", help: "Why it failed" }, as },
    outcome: "has failed",
  },
  merge: {
    summary: "Merge tasks that are in review, once they verify on top of the base",
    details:
      "It exits 4 if a task was not merged: it conflicts, it fails to verify, or uncommitted changes are in the way.",
    example: "roost task merge 7 8\nroost task merge 7 --commit 3fa1c9e",
    callers: HUB,
    args: { commit: { kind: "commit", help: "Merge only if this is the task's latest commit" } },
    outcome: "is queued",
    takesMany: true,
    awaits: "merge",
    hub: { key: "m", label: "merge", phases: ["review"], confirms: ["review"] },
  },
  back: {
    summary: "Return a task that is in review to the workers, with a note",
    details: "The next attempt continues from the task's work. A NOTE of - is read from stdin.",
    example: 'roost task back 7 "Handle an empty list too" --comment "src/sum.ts:12:This divides by zero"',
    callers: HUB,
    args: {
      note: { kind: "text", positional: "NOTE", help: "What to change" },
      comments: { kind: "comments", flag: "comment", help: "Remarks on lines of the change" },
      commit: { kind: "commit", help: "Send it back only if this is the task's latest commit" },
    },
    outcome: "goes back to `roost work`",
    hub: { key: "b", label: "send back", phases: ["review"] },
  },
  take: {
    summary: "Stop a task's attempt, hold the task for you, and print its checkout",
    details: "It takes any unfinished or failed task, with the work done so far. Then `roost task submit` sends your " +
      "work through the gate, or `roost task release` hands it back to the workers.",
    example: 'cd "$(roost task take 7)"',
    callers: HUB,
    args: {},
    outcome: "is yours",
    awaits: "checkout",
    hub: { key: "T", label: "take over", phases: UNFINISHED, confirms: ["claimed", "review"], isMinor: true },
  },
  submit: {
    summary: "Send what is in the checkout of a task that you have taken through its gate",
    details: "No agent runs. If the work fails its check or conflicts, this exits 4 and the task is yours again.",
    example: 'roost task submit 7 --message "Handle an empty list"',
    callers: HUB,
    args: SUBMISSION,
    outcome: "is submitted for checking",
    awaits: "gate",
    hub: { key: "H", label: "submit", phases: ["taken"] },
  },
  approve: {
    summary: "Let a proposed task be worked on",
    example: "roost task approve 7\nroost task approve --all",
    all: { op: "approve-all", help: "Every proposed task of this board", none: "No task awaits approval" },
    callers: HUB,
    args: {},
    outcome: "is approved",
    takesMany: true,
    hub: { key: "y", label: "approve", phases: ["proposed"] },
  },
  reopen: {
    summary: "Open a done, failed or dropped task again",
    example: "roost task reopen 7",
    callers: HUB,
    args: {},
    outcome: "is open again",
    hub: { key: "o", label: "reopen", phases: ["failed", "done", "dropped"], confirms: ["done"] },
  },
  release: {
    summary: "Give a claimed task back, or take it from its holder",
    example: "roost task release 7",
    callers: IDENTIFIED,
    args: { reason: { kind: "text", help: "Why, for the next holder" }, as },
    outcome: "is released",
    awaits: "release",
    hub: { key: "u", label: "release", phases: ["claimed"], confirms: ["claimed"] },
  },
  drop: {
    summary: "Give a task up for good",
    details: "Tasks that wait on it stay blocked until it is reopened and done, or they are edited.",
    example: "roost task drop 7",
    callers: LEADERS,
    args: { reason: { kind: "text", help: "Why" } },
    outcome: "is dropped",
    hub: { key: "x", label: "drop", phases: UNFINISHED, confirms: UNFINISHED },
  },
  note: {
    summary: "Add a note, which whoever works the task is told",
    example: 'roost task note 7 "The old endpoint must keep working"',
    callers: IDENTIFIED,
    args: { text: { kind: "text", positional: "TEXT", help: "The note" }, as },
    outcome: "has the note",
    hub: { key: "N", label: "note", phases: [...UNFINISHED, "done", "dropped"], isMinor: true },
  },
  assign: {
    summary: "Offer an open task to a session that takes messages",
    example: "roost task assign 7 api-fix",
    callers: LEADERS,
    args: { session: { kind: "name", positional: "SESSION", help: "A session's id or name" } },
    outcome: "is offered",
  },
} as const satisfies Record<string, Verb>;

export type VerbName = keyof typeof TASK_VERBS;

export const VERBS = Object.entries(TASK_VERBS) as [VerbName, Verb][];

type ValueOf<Arg> = Arg extends VerbArg ? ArgValues[Arg["kind"]] : never;
type ArgsFrom<Declared> =
  & {
    -readonly [Name in keyof Declared as Declared[Name] extends { positional: string } ? Name : never]: ValueOf<
      Declared[Name]
    >;
  }
  & { -readonly [Name in keyof Declared]?: ValueOf<Declared[Name]> };

/** A verb's own arguments. */
export type VerbArgs<Name extends VerbName> = ArgsFrom<typeof TASK_VERBS[Name]["args"]>;

import { excerpt, plainText } from "../protocol/text.ts";
import { type GitPlace, tryGit } from "./run_git.ts";
import type { Commit } from "./trees.ts";

/** Marks the commit that lands a task, and those that roost makes in its checkout. */
const TASK_TRAILER = "Roost-Task";
const TRAILER_LINE = new RegExp(`^${TASK_TRAILER}:.*\n?`, "gim");

const SUBJECTS_READ = 20;
/** A repository has a convention once it has this many such commits, and they are most of its latest. */
const CONVENTION_MIN = 3;
const CONVENTIONAL = /^[a-z]+(\([^)]*\))?!?: \S/;
const TYPES: [RegExp, string][] = [
  [/^(fix|repair|correct|resolve|prevent)/i, "fix"],
  [/^(document|describe)|\b(docs?|readme|changelog)\b/i, "docs"],
  [/^(test|cover)|^(add|write) (\w+ )?tests?\b/i, "test"],
  [/^(refactor|rename|move|simplify|extract|split)/i, "refactor"],
  [/^(bump|upgrade|remove|delete|clean)/i, "chore"],
];
const LINE_MAX = 72;
const BODY_MAX = 2000;

/** What a commit message is made from. */
export interface Account {
  task: number;
  title: string;
  /** What the holder said of its work. */
  summary: string;
  /** The holder's own message, if it gave one. */
  message: string | null;
}

export function isRoostsCommit({ message, parents }: Commit): boolean {
  return parents.length === 1 && message.search(TRAILER_LINE) >= 0;
}

export function trailerOf(task: number): string {
  return `${TASK_TRAILER}: ${task}`;
}

/** `message` with the task's trailer, and with no other that could pass for one. */
export function withTrailer(message: string, task: number): string {
  const text = message.replace(TRAILER_LINE, "").trim();
  const endsInTrailers = /\n\n([\w-]+: .*\n)*[\w-]+: .*$/.test(text);
  return `${text}${endsInTrailers ? "\n" : "\n\n"}${trailerOf(task)}\n`;
}

/** Messages for the task's commit, the best first. The later ones are for a hook that refuses the earlier. */
export async function messagesFor(place: GitPlace, { task, title, summary, message }: Account): Promise<string[]> {
  const args = [
    "rev-list",
    "--no-merges",
    `--max-count=${SUBJECTS_READ}`,
    "--no-commit-header",
    "--format=%s",
    "HEAD",
    "--",
  ];
  const history = (await tryGit(place, args)).stdout.split("\n").filter(Boolean);
  const conventional = history.filter((subject) => CONVENTIONAL.test(subject)).length;
  const isConventional = conventional >= CONVENTION_MIN && conventional * 2 > history.length;
  const subjects = [
    ...isConventional ? [] : [title],
    conventionalSubject(title),
    conventionalSubject(title, "chore"),
    title,
  ];
  const body = wrapped(summary);
  const own = plainText(message ?? "").trim();
  const drafts = [
    ...own ? [own.includes("\n") ? own : `${own}\n\n${body}`, own] : [],
    ...subjects.flatMap((subject) => [`${subject}\n\n${body}`, subject]),
  ];
  return [...new Set(drafts.map((draft) => tidied(withTrailer(draft, task))))];
}

/** Without spaces at the ends of lines or runs of empty lines, as `git commit` would leave it. */
function tidied(message: string): string {
  return message.split("\n").map((line) => line.trimEnd()).join("\n").replace(/\n{3,}/g, "\n\n");
}

/** The title in the form of Conventional Commits, within the default rules of commitlint. */
function conventionalSubject(title: string, type = TYPES.find(([words]) => words.test(title))?.[1] ?? "feat"): string {
  const words = title.replace(/^\p{Lu}(?!\p{Lu})/u, (letter) => letter.toLowerCase()).replace(/\.+$/, "");
  return excerpt(CONVENTIONAL.test(title) ? title : `${type}: ${words}`, LINE_MAX);
}

function wrapped(summary: string): string {
  const text = plainText(summary).trim();
  const shown = text.length > BODY_MAX ? `${text.slice(0, BODY_MAX).toWellFormed()}…` : text;
  return shown.replace(new RegExp(`(?=.{${LINE_MAX + 1}})(.{1,${LINE_MAX}}) +`, "g"), "$1\n");
}

/** Checkers of what roost did to the user's own things. Each is pure, and returns one sentence for each violation. */
import type { Task } from "../../lib/protocol/shapes.ts";
import type { History } from "../git/history.ts";
import type { Difference } from "../git/journal.ts";
import { short, without } from "./landings.ts";

/** What the user's own acts should have left, beside what git showed: uncommitted files, refs, stashes and settings. */
export interface Look {
  when: string;
  expected: string[];
  found: string[];
}

export interface UsersJournal {
  /** By act, what the user meant to commit. */
  commits: Map<number, Difference>;
  looks: Look[];
}

/** What is there once roost is at rest. */
export interface Remains {
  /** The paths of the files in the user's git folder. */
  gitFiles: string[];
  refs: string[];
  /** The names of the folders that hold tasks' checkouts. */
  checkouts: string[];
  /** The finished tasks whose checkouts roost says that it keeps. */
  keptTasks: number[];
}

export function usersThingsUntouched(looks: Look[]): string[] {
  return looks.flatMap(({ when, expected, found }) => [
    ...without(expected, found).map((line) => `The user missed "${line}" ${when}`),
    ...without(found, expected).map((line) => `The user found "${line}" ${when}`),
  ]);
}

/** A commit of the user's would hold more, or undo a task, if roost had left the index behind or ahead of the base. */
export function usersCommitsAsMeant({ moves }: History, commits: UsersJournal["commits"]): string[] {
  return [...commits].flatMap(([act, meant]) => {
    const move = moves.find((move) => move.act === act);
    if (!move) return `The base never had the commit of the user's act ${act}`;
    const name = `The user's commit ${short(move.to)}`;
    return [
      ...without(move.difference.added, meant.added).map((line) => `${name} also added "${line}"`),
      ...without(move.difference.removed, meant.removed).map((line) => `${name} also removed "${line}"`),
      ...without(meant.added, move.difference.added).map((line) => `${name} lacks "${line}"`),
      ...without(meant.removed, move.difference.removed).map((line) => `${name} did not remove "${line}"`),
    ];
  });
}

/** A lock, or a file of a landing's. The file `roost-board` ties the repository to its board, and is meant to stay. */
const LITTER = /\.lock$|^roost-(?!board$)/;

/** Only a failed task, or one whose checkout roost says that it keeps, may still have refs or a checkout. */
export function nothingLeftOver(remains: Remains, tasks: Pick<Task, "id" | "state">[]): string[] {
  const owners = new Set([
    ...remains.keptTasks,
    ...tasks.filter(({ state }) => state === "failed").map(({ id }) => id),
  ]);
  const isUnowned = (name: string, pattern: RegExp): boolean => !owners.has(Number(pattern.exec(name)?.[1]));
  const ofTask = /^refs\/(?:heads\/roost-task|roost)\/(\d+)-/;
  return [
    ...remains.gitFiles.filter((path) => LITTER.test(path)).map((path) => `.git/${path} is left`),
    ...remains.refs.filter((ref) => ofTask.test(ref) && isUnowned(ref, ofTask)).map((ref) => `${ref} is left`),
    ...remains.checkouts.filter((name) => isUnowned(name, /-(\d+)-/)).map((name) => `The checkout ${name} is left`),
  ];
}

/** @param running The pids of the run's processes, taken before a shutdown could end any. */
export function noServerLeft(servers: number[], running: number[]): string[] {
  return servers.filter((pid) => running.includes(pid)).map((pid) => `The server ${pid} outlived its task`);
}

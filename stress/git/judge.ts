/** What the scenarios `git` and `merge` both require of a run. */
import type { FeedEntry } from "../../lib/protocol/shapes.ts";
import { doneOnceInFeed, prerequisitesFirst, taskEntries } from "../checks/board.ts";
import { nothingLeftOver, usersCommitsAsMeant, type UsersJournal, usersThingsUntouched } from "../checks/checkout.ts";
import * as check from "../checks/landings.ts";
import { type Invariant, invariant } from "../scenario.ts";
import type { Facts } from "./facts.ts";
import { KINDS } from "./scripts.ts";

export function judge(facts: Facts, user: UsersJournal): Invariant[] {
  const { tasks, feed, history } = facts;
  const done = tasks.filter(({ state }) => state === "done").map(({ id }) => id);
  return [
    invariant("every task ends as its work deserves", [
      ...check.endsAsDeserved(tasks, feed),
      ...doneOnceInFeed(done, feed),
    ]),
    invariant("no task starts before its prerequisites are merged", prerequisitesFirst(tasks, feed)),
    invariant("each done task's change landed once and whole", check.doneLandedOnceAndWhole(facts)),
    invariant("nothing else landed", [...check.nothingElseLanded(facts), ...check.removedStaysRemoved(history)]),
    invariant(
      "every commit that roost put on the base was verified",
      check.everyLandingVerified(history, facts.verified, facts.failing),
    ),
    invariant("nothing of the user's changed", [
      ...usersCommitsAsMeant(history, user.commits),
      ...usersThingsUntouched(user.looks),
    ]),
    invariant("no file that a worker wrote was destroyed", check.noWorkDestroyed(facts, facts.kept)),
    invariant("no lock, stray ref or stray checkout is left", nothingLeftOver(facts.remains, tasks)),
    invariant("git fsck is clean", facts.fsck),
  ];
}

/** How often the queue sent a task back for each of its two causes. */
export function countReturns(feed: FeedEntry[]): { conflicts: number; failedTogether: number } {
  const count = (cause: RegExp): number =>
    taskEntries(feed, "retry").filter(({ text = "" }) => cause.test(text)).length;
  return { conflicts: count(KINDS.list.setback), failedTogether: count(KINDS.number.setback) };
}

/** How often each of `names` is among `seen`, under the name that `describe` gives it. */
export function tally<Name extends string>(
  names: readonly Name[],
  seen: string[],
  describe: (name: Name) => string = (name) => name,
): Record<string, number> {
  return Object.fromEntries(names.map((name) => [describe(name), seen.filter((other) => other === name).length]));
}

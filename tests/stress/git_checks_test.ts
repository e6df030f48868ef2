import assert from "node:assert/strict";
import {
  noServerLeft,
  nothingLeftOver,
  usersCommitsAsMeant,
  usersThingsUntouched,
} from "../../stress/checks/checkout.ts";
import * as check from "../../stress/checks/landings.ts";
import { parseJournal } from "../../stress/git/journal.ts";
import { fails, passes } from "./history.ts";

/** A difference from words such as `+a` and `-b`. */
function differenceOf(words) {
  const marked = (sign) => words.filter((word) => word[0] === sign).map((word) => word.slice(1));
  return { added: marked("+"), removed: marked("-") };
}

/**
 * A history that starts at the commit `root`. A line is `WHO COMMIT [^PARENT…] [+LINE…] [-LINE…]`. WHO is `task1` for
 * a landing, `act1` for a move of the user's, or `side` for a commit that the base is never at. A commit's parent is
 * the base's last commit, unless the line names others.
 */
function historyOf(...lines) {
  const commits = new Map([["root", { id: "root", parents: [] }]]);
  const moves = [];
  for (const line of lines) {
    const [who, id, ...words] = line.split(" ");
    const from = moves.at(-1)?.to ?? "root";
    const numberAfter = (prefix) => who.startsWith(prefix) ? Number(who.slice(prefix.length)) || null : null;
    const named = words.filter((word) => word[0] === "^").map((word) => word.slice(1));
    const [parents, difference] = [named.length > 0 ? named : [from], differenceOf(words)];
    if (!commits.has(id)) commits.set(id, { id, tree: `tree-${id}`, parents, task: numberAfter("task"), difference });
    if (who !== "side") moves.push({ from, to: id, act: numberAfter("act"), difference });
  }
  return { moves, commits };
}

const { deeds } = parseJournal(`1 wrote draft
1 removed draft
1 wrote a
1 wrote b
1 removed old
2 wrote c
2 aside ignored
3 did idle
`);
const TASKS = [[1, "edit", "done"], [2, "quit", "failed"], [3, "idle", "done"]]
  .map(([id, title, state]) => ({ id, title, state }));
const runOf = (...lines) => ({ tasks: TASKS, deeds, history: historyOf(...lines) });
const LANDS = "task1 A +a +b -old";

Deno.test("a done task lands once and whole, whatever the user then does with its commit", () => {
  passes(check.doneLandedOnceAndWhole(runOf(LANDS)));
  passes(check.doneLandedOnceAndWhole(runOf(LANDS, "act1 root")));
  fails(check.doneLandedOnceAndWhole(runOf()), /Task 1 landed 0 times/);
  fails(check.doneLandedOnceAndWhole(runOf("act1 U +a +b -old")), /Task 1 landed 0 times/);
  fails(check.doneLandedOnceAndWhole(runOf(LANDS, "act1 root", "task1 B +a +b -old")), /Task 1 landed 2 times/);
  fails(check.doneLandedOnceAndWhole(runOf("task1 A +a -old")), /without "b"/);
  fails(check.doneLandedOnceAndWhole(runOf("task1 A +a +b")), /without removing "old"/);
  fails(check.doneLandedOnceAndWhole(runOf(LANDS, "task3 B")), /Task 3 landed 1 times, with a change of 0 lines/);
});

Deno.test("a landing brings nothing but its own task's work", () => {
  const behindMerge = (line) => runOf(line, "task1 A ^root ^S +a +b -old");
  passes(check.nothingElseLanded(behindMerge("side S +draft")));
  fails(check.nothingElseLanded(behindMerge("side S +secret")), /Task 1 brought S, which has "secret"/);
  for (const line of ["secret", "users-stash", "c", "a", "draft"]) {
    fails(check.nothingElseLanded(runOf(`${LANDS} +${line}`)), new RegExp(`Task 1 also landed "${line}"`));
  }
  fails(check.nothingElseLanded(runOf(`${LANDS} -mine`)), /also removed "mine"/);
  fails(check.nothingElseLanded(runOf("task2 A +c")), /Task 2 landed, and is failed/);
  const dropped = { ...runOf(LANDS), tasks: [{ id: 1, title: "risky", state: "dropped" }] };
  fails(check.nothingElseLanded(dropped), /Task 1 landed, and is dropped/);
  fails(check.nothingElseLanded(runOf("task A +a")), /names no task/);
  fails(check.nothingElseLanded(runOf("act1 U", "task1 A ^root +a +b -old")), /did not land on top of U/);
});

Deno.test("a commit that the user has removed stays removed", () => {
  const amended = ["act1 U +secret", "act2 V ^root -secret"];
  passes(check.removedStaysRemoved(historyOf(...amended, LANDS)));
  passes(check.removedStaysRemoved(historyOf(...amended, "act3 U", LANDS)));
  fails(check.removedStaysRemoved(historyOf(...amended, "side S ^U", "task1 A ^V ^S")), /removed U, and A brought it/);
  assert.equal(check.countRemovedLandings(historyOf(...amended, LANDS)), 0);
  assert.equal(check.countRemovedLandings(historyOf(...amended, LANDS, "act3 V")), 1);
});

Deno.test("a landing must be in the journal of verified trees, and pass again", () => {
  const history = historyOf("act1 U", LANDS, "act2 U");
  passes(check.everyLandingVerified(history, new Set(["tree-A"]), []));
  fails(check.everyLandingVerified(history, new Set(["tree-U"]), []), /landed as A, whose files were never verified/);
  fails(check.everyLandingVerified(history, new Set(["tree-A"]), ["A"]), /to A, which fails/);
});

Deno.test("what a worker wrote has landed or is kept", () => {
  passes(check.noWorkDestroyed(runOf(LANDS, "act1 root"), new Set(["c", "ignored"])));
  fails(check.noWorkDestroyed(runOf(LANDS), new Set(["ignored"])), /Task 2's worker wrote "c"/);
  fails(check.noWorkDestroyed(runOf(LANDS), new Set(["c"])), /Task 2's worker wrote "ignored"/);
});

Deno.test("a task ends as its kind deserves, and is set back only for its own cause", () => {
  const entry = (why, task, text) => [{ kind: "task", why, task, text }];
  passes(check.endsAsDeserved(TASKS, entry("fail", 2, "exit code 3")));
  fails(check.endsAsDeserved(TASKS, entry("retry", 2, "index.lock exists")), /Task 2 \(quit\) had a retry/);
  fails(check.endsAsDeserved(TASKS, entry("review", 1, "in the way")), /Task 1 \(edit\) had a review/);
  fails(check.endsAsDeserved([{ id: 1, title: "broken", state: "done" }], []), /Task 1 \(broken\) is done/);
});

Deno.test("the user's commits hold what they meant, no more and no less", () => {
  const meant = new Map([[1, differenceOf(["+mine", "-secret"])]]);
  passes(usersCommitsAsMeant(historyOf(LANDS, "act1 U +mine -secret"), meant));
  fails(usersCommitsAsMeant(historyOf(LANDS, "act1 U +mine -secret -a"), meant), /also removed "a"/);
  fails(usersCommitsAsMeant(historyOf("act1 U +mine -secret +a"), meant), /also added "a"/);
  fails(usersCommitsAsMeant(historyOf("act1 U -secret"), meant), /lacks "mine"/);
  fails(usersCommitsAsMeant(historyOf("act1 U +mine"), meant), /did not remove "secret"/);
  fails(usersCommitsAsMeant(historyOf(LANDS), meant), /never had the commit/);
});

Deno.test("the user finds their edits, stash, refs and config as they left them", () => {
  const expected = ["A  staged:1", " M unstaged:2", "?? new:3", "stash S", "refs/heads/keep K", "user.name=User"];
  const look = (found) => usersThingsUntouched([{ when: "at the end", expected, found }]);
  passes(look(expected.toReversed()));
  for (const lost of expected) {
    assert.deepEqual(look(expected.filter((line) => line !== lost)), [`The user missed "${lost}" at the end`]);
  }
  fails(look([...expected, "refs/tags/theirs T"]), /found "refs\/tags\/theirs T"/);
});

Deno.test("only a failed task, or one that roost says it keeps, leaves anything behind", () => {
  const remains = {
    gitFiles: ["index", "roost-board", "refs/roost/2-quit-ab/tip"],
    refs: ["refs/heads/main", "refs/roost/2-quit-ab/tip", "refs/heads/roost-task/3-idle-cd"],
    checkouts: ["work-2-ab", "work-3-cd"],
    keptTasks: [3],
  };
  passes(nothingLeftOver(remains, TASKS));
  assert.deepEqual(nothingLeftOver({ ...remains, keptTasks: [] }, TASKS), [
    "refs/heads/roost-task/3-idle-cd is left",
    "The checkout work-3-cd is left",
  ]);
  for (const file of ["index.lock", "refs/heads/main.lock", "roost-landing.json", "roost-index"]) {
    assert.deepEqual(nothingLeftOver({ ...remains, gitFiles: [file] }, TASKS), [`.git/${file} is left`]);
  }
});

Deno.test("a server that still runs, and a trouble that never came, fail the run", () => {
  assert.deepEqual(noServerLeft([7, 8], [8, 9]), ["The server 8 outlived its task"]);
  assert.deepEqual(check.troubleWasMet({ conflict: 0, kill: 1 }), ["There was no conflict"]);
});

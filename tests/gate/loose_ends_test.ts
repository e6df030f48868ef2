import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { checkoutOf, filesInHistory, hook, repositoryTest, script, workTask } from "../support/repository_world.ts";

/** A change that may not be all of its worker's work, or may be more than that, does not land unseen. */

const KEY = "-----BEGIN OPENSSH PRIVATE KEY-----";

async function assertHeld(world, text, reason, ...flags) {
  const task = await workTask(world, text, "--merge", ...flags);
  assert.equal(task.state, "review", text);
  assert.match(task.reason, reason);
  return task;
}

repositoryTest("edits that git was told not to look at are in the change", async (world, repo) => {
  repo.commit({ assumed: "old\n", skipped: "old\n", gone: "old\n" });
  const hides = "git update-index --assume-unchanged assumed gone; git update-index --skip-worktree skipped";
  const edits = "echo new | tee assumed skipped a.txt; rm gone";
  await assertHeld(world, `${hides}; ${edits}`, /hidden from git: assumed, gone, skipped$/);
  await world.ok("task", "merge", 1);
  assert.equal(repo.git("show", "--format=", "--name-status"), "M\ta.txt\nM\tassumed\nD\tgone\nM\tskipped");

  repo.git("config", "core.ignoreStat", "true");
  assert.equal((await workTask(world, "echo newer > assumed", "--merge")).state, "done");
  assert.equal(repo.git("show", "main:assumed"), "newer");
});

repositoryTest("a worker that only ticks its box in the plan has not done its task", async (world, repo) => {
  repo.commit({ "plan.md": "- [ ] Feature\n" });
  const tick = "echo '- [x] Feature' > plan.md";
  await assertHeld(world, tick, /^It only ticks boxes in plan\.md$/);
  assert.equal((await workTask(world, `${tick}; echo Told >> plan.md`, "--merge")).state, "done");
  assert.equal(
    (await workTask(world, "printf -- '- [ ] Feature\\nTold\\n' > plan.md; touch b", "--merge")).state,
    "done",
  );
});

repositoryTest(
  "a hook that takes the worker's file out of the commit, or puts setup's in, is seen",
  async (world, repo) => {
    hook(repo, "pre-commit", "git reset -q -- b");
    await assertHeld(world, "echo 1 | tee b c", /A hook kept the commit from holding the worker's version of b$/);
    hook(repo, "pre-commit", "git add -u");
    await assertHeld(world, "echo 1 > d", /version of a\.txt$/, "--setup", "echo secret >> a.txt");
    assert.deepEqual(filesInHistory(repo), ["a.txt"]);
  },
);

repositoryTest("setup's files do not land by being moved, forced in or no longer ignored", async (world, repo) => {
  repo.commit({ ".gitignore": "local.cfg\ndeps/\n" });
  const setup = ["--setup", "mkdir deps; echo 1 > local.cfg; echo 2 > deps/key; echo 3 > plain; : > empty"];
  await assertHeld(world, "echo deps/ > .gitignore", /setup wrote.*: local\.cfg$/, ...setup);
  await assertHeld(world, "git add -f deps", /setup wrote.*: deps\/key$/, ...setup);
  await assertHeld(world, "mv plain moved", /setup wrote.*: moved$/, ...setup);
  const own = await workTask(world, ": > blank; echo mine > deps/mine; git add -f deps/mine", "--merge", ...setup);
  assert.equal(own.state, "done");
  assert.deepEqual(filesInHistory(repo), [".gitignore", "a.txt", "blank", "deps/mine"]);
});

repositoryTest(
  "work that is left on another branch, a detached HEAD or a worktree is not passed over",
  async (world, repo) => {
    const commits = "echo 1 > aside; git add aside; git commit -qm Aside; git checkout -q -";
    await assertHeld(world, `git checkout -qb side; ${commits}; echo 1 > b`, /not in the change, on side$/);
    await assertHeld(world, `git checkout -q --detach; ${commits}; echo 1 > c`, /not in the change, on [0-9a-f]{40}$/);
    const inWorktree = `git worktree add -q "$SHARED/tree"; echo 1 > "$SHARED/tree/aside"; echo 1 > d`;
    await assertHeld(world, inWorktree, /uncommitted work in another worktree: .*\/tree$/);
    await world.ok("task", "merge", 1, 2, 3);
    for (const id of [1, 2, 3]) assert.ok(existsSync((await checkoutOf(world, id)).cwd));

    const backsUp = "echo 1 > e; git add e; git commit -qm Draft; git branch backup; git commit -q --amend -m Final";
    assert.equal((await workTask(world, backsUp, "--merge")).state, "done");
    assert.equal(repo.git("log", "-1", "--format=%s"), "Final");
  },
);

repositoryTest("a branch of the user's that the worker merged does not land as the task's", async (world, repo) => {
  repo.git("switch", "-qc", "private");
  repo.commit({ draft: "" });
  repo.git("switch", "-q", "main");
  await assertHeld(world, "git merge -q private; echo 1 > b", /commits of yours.* from private$/);
  assert.deepEqual(filesInHistory(repo), ["a.txt"]);
});

repositoryTest("what a later commit took out again is not in the base's history", async (world, repo) => {
  const drafts = (first) => `${first} > f$ROOST_TASK_ID; git add .; git commit -qm One; echo ok > f$ROOST_TASK_ID`;
  for (const first of [`echo '${KEY}'`, "head -c 11000000 /dev/zero"]) {
    assert.equal((await workTask(world, `${drafts(first)}; git commit -qam Two`, "--merge")).state, "done");
  }
  await assertHeld(world, "echo 1 | tee .env b", /may hold secrets/);
  const checkout = await checkoutOf(world, 3);
  checkout.git("rm", "-q", ".env");
  checkout.git("commit", "-qm", "Remove the secret");
  await world.ok("task", "merge", 3);
  assert.deepEqual(filesInHistory(repo), ["a.txt", "b", "f1", "f2"]);
  assert.equal(repo.git("log", "--format=%s"), "Feature\nFeature\nFeature\nStart");

  await workTask(world, `${drafts("echo harmless")}; git commit -qam Two`, "--merge");
  assert.equal(repo.git("log", "-2", "--format=%s", "main^2"), "Two\nOne");
});

repositoryTest(
  "commits that are folded for a rewritten base land under a message of the task's",
  async (world, repo) => {
    await workTask(world, 'for f in b c; do echo 1 > $f; git add .; git commit -qm "Add $f"; done', "--worktree");
    repo.git("commit", "-q", "--amend", "-m", "Start again");
    await world.ok("task", "back", 1, "Once more");
    await world.ok("work", "--merge", ...script("true"));
    assert.equal(repo.git("log", "--format=%s"), "Add b\nStart again");
  },
);

repositoryTest(
  "a change that the user has merged by hand and then altered does not land again",
  async (world, repo) => {
    await workTask(world, "echo 1 | tee b c", "--worktree");
    const { branch } = await world.json("task", "diff", 1);
    repo.git("merge", "-q", branch);
    repo.git("rm", "-q", "c");
    repo.git("commit", "-qm", "Drop c");
    const { code, stderr } = await world.run("task", "merge", 1);
    assert.equal(code, 4);
    assert.match(stderr, /main already has its commits.*roost task done 1 --force/);
    assert.equal(repo.git("log", "-1", "--format=%s"), "Drop c");
  },
);

repositoryTest("a task follows the pool to another base only if its own is gone", async (world, repo) => {
  for (const name of ["b", "c"]) await workTask(world, `echo 1 > ${name}`, "--worktree");
  repo.git("switch", "-qc", "trunk");
  repo.git("pack-refs", "--all");
  await world.ok("task", "back", 1, "Once more");
  await world.run("work", "--merge", ...script("true"));
  assert.deepEqual(filesInHistory(repo), ["a.txt", "b"]);

  repo.git("branch", "-D", "main");
  assert.match((await world.run("task", "merge", 2)).stderr, /"main" no longer exists.*pool on another branch/);
  await world.ok("task", "back", 2, "Move over");
  await world.ok("work", "--merge", ...script("true"));
  assert.equal(repo.git("ls-tree", "--name-only", "trunk"), "a.txt\nc");
});

repositoryTest(
  "what a failed check left in the cache fails neither the next task nor the base",
  async (world, repo) => {
    repo.commit({ "0.src": "ok\n" });
    for (const title of ["Bad", "Good"]) await world.ok("task", "add", title);
    const gate = ["--cache", "out", "--verify", "mkdir -p out; cp *.src out; ! grep -r Bad out"];
    const writes = script("echo $ROOST_TASK_TITLE > $ROOST_TASK_ID.src");
    const { stdout } = await world.run("work", "--merge", "--attempts", 1, ...gate, ...writes);
    const summary = "#1 Bad: The verify command failed (exit code 1): out/1.src:Bad";
    assert.deepEqual(stdout.match(/#1 Bad.*/g), [summary, summary]);
    assert.deepEqual(filesInHistory(repo), ["0.src", "2.src", "a.txt"]);
    assert.doesNotMatch(await world.ok("inbox"), /base main fails/);
  },
);

repositoryTest("line endings that only git has changed do not land unseen", async (world, repo) => {
  repo.commit({ "dos.txt": "one\r\n" });
  repo.write({ ".git/info/attributes": "*.txt text\n" });
  await assertHeld(world, "touch -t 202001010000 dos.txt; echo 1 > b", /git add --renormalize.*: dos\.txt$/);
  repo.git("add", "--renormalize", ".");
  repo.git("commit", "-qm", "Renormalize");
  assert.equal((await workTask(world, "touch dos.txt; echo two > a.txt", "--merge")).state, "done");
});

repositoryTest("a task that is merged with no review says which ignored files stayed behind", async (world, repo) => {
  repo.commit({ ".gitignore": "lib/\n" });
  const { history } = await workTask(world, "mkdir lib; echo 1 | tee lib/util.py b", "--merge");
  assert.match(history.find(({ why }) => why === "keep").text, /are saved in .*: lib\/util\.py$/);
});

repositoryTest("the notice of a kept checkout goes when its task is reopened", async (world) => {
  await workTask(world, "echo 1 > b", "--worktree");
  (await checkoutOf(world, 1)).write({ mine: "" });
  await world.ok("task", "merge", 1);
  assert.match(await world.ok("inbox"), /is kept/);
  await world.ok("task", "reopen", 1);
  assert.doesNotMatch(await world.ok("inbox"), /is kept/);
});

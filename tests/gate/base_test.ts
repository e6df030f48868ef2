import assert from "node:assert/strict";
import { appears, awaitFile, reaches, repositoryTest, script, stateOf, workTask } from "../support/repository_world.ts";
import { until } from "../support/until.ts";

const LINES = "one\ntwo\nthree\nfour\nfive\n";
const ADD_FILE = script("echo $ROOST_TASK_ID > f$ROOST_TASK_ID");

/** Leaves task 1 in review with `theirs` in a.txt, under a merge driver, and commits `ours` to the base. */
async function diverge(world, repo, driver, { ours, theirs }) {
  if (driver !== "union") repo.git("config", "merge.own.driver", driver);
  repo.commit({ "a.txt": LINES, ".gitattributes": `a.txt merge=${driver === "union" ? driver : "own"}\n` });
  await workTask(world, `printf '${theirs}' > a.txt; touch b.txt`, "--worktree");
  repo.commit({ "a.txt": ours });
}

repositoryTest("a driver that keeps only the base's side loses nothing in the queue", async (world, repo) => {
  await diverge(world, repo, "true", { ours: `base\n${LINES}`, theirs: `${LINES}task\n` });
  await world.ok("task", "merge", 1);
  assert.equal(repo.read("a.txt"), `base\n${LINES}task\n`);
});

for (const [name, driver] of [["ours", "true"], ["theirs", "cp %B %A"], ["union", "union"]]) {
  repositoryTest(`what the driver "${name}" would drop is a conflict for the worker`, async (world, repo, shared) => {
    const ours = `${LINES}base\n`;
    await diverge(world, repo, driver, { ours, theirs: LINES.replace("five\n", "") });
    await world.run("task", "merge", 1);
    assert.deepEqual([await stateOf(world, 1), repo.read("a.txt")], ["open", ours]);
    await world.ok("work", "--merge", ...script('cp a.txt "$SHARED/seen"; echo both > a.txt'));
    assert.match(shared.read("seen"), /<{7} BASE_HEAD\nfive\nbase\n={7}\n>{7} TASK_HEAD/);
  });
}

repositoryTest("a driver that keeps both sides settles a conflict", async (world, repo) => {
  await diverge(world, repo, "git merge-file --union %A %O %B", { ours: `${LINES}base\n`, theirs: `${LINES}task\n` });
  await world.ok("task", "merge", 1);
  assert.equal(repo.read("a.txt"), `${LINES}base\ntask\n`);
});

/** Lands task 1, and adds task 3, which waits on it through a task that changed nothing. */
async function landPrerequisite(world) {
  await world.ok("task", "add", "First");
  await world.ok("work", "--merge", ...ADD_FILE);
  await world.ok("task", "add", "Milestone", "--after", 1);
  await world.ok("task", "done", 2, "--force");
  await world.ok("task", "add", "Last", "--after", 2);
}

for (const [how, words] of [["reset away", ["reset", "--hard", "HEAD~"]], ["reverted", ["revert", "HEAD"]]]) {
  repositoryTest(`a task does not start if its prerequisite was ${how}`, async (world, repo) => {
    await landPrerequisite(world);
    const landed = repo.git("rev-parse", "HEAD");
    repo.git(...words);
    await world.run("work", "--merge", ...ADD_FILE);
    const { state, reason, attempts } = await world.json("task", "show", 3);
    assert.deepEqual([state, attempts], ["failed", 1]);
    assert.match(reason, new RegExp(`main lacks the change of task 1 \\(${landed.slice(0, 10)}\\)`));
    repo.git("cherry-pick", landed);
    await world.ok("task", "reopen", 3);
    await world.ok("work", "--merge", ...ADD_FILE);
    assert.equal(repo.read("f3"), "3\n");
  });

  repositoryTest(`finished work does not land if its prerequisite was ${how} meanwhile`, async (world, repo) => {
    await landPrerequisite(world);
    await world.ok("work", "--worktree", ...ADD_FILE);
    repo.git(...words);
    const { code, stderr } = await world.run("task", "merge", 3);
    assert.deepEqual([code, await stateOf(world, 3), repo.git("ls-files")], [4, "review", "a.txt"]);
    assert.match(stderr, /main lacks the change of task 1 [^]*--remove-after/);
    await world.ok("task", "edit", 3, "--remove-after", 2);
    await world.ok("task", "merge", 3);
    assert.equal(repo.git("ls-files"), "a.txt\nf3");
  });
}

repositoryTest("queued work waits for a prerequisite that is reverted and redone", async (world, repo, shared) => {
  await world.ok("task", "add", "First");
  await world.ok("task", "add", "Second", "--after", 1);
  const verify = `[ $ROOST_TASK_ID = 1 ] || { touch "$SHARED/check"; ${awaitFile("go")}; }`;
  await world.ok("work", "--watch", "--detach", "--merge", "--verify", verify, ...ADD_FILE);
  await appears(shared, "check");
  await world.ok("pool", "pause");
  repo.git("revert", "HEAD");
  await world.ok("task", "reopen", 1);
  shared.write({ go: "" });
  await reaches(world, 2, "open");
  await world.ok("pool", "resume");
  await world.ok("task", "wait", 2);
  assert.equal(repo.git("log", "-2", "--format=%s"), "Second\nFirst");
});

repositoryTest("a pool whose base is renamed pauses, and fails no task", async (world, repo) => {
  await world.ok("work", "--watch", "--detach", "--merge", ...ADD_FILE);
  repo.git("branch", "-m", "trunk");
  await world.ok("task", "add", "Feature");
  await until("the pool pauses", async () => /is paused: The base branch "main"/.test(await world.ok("inbox")));
  const { state, attempts } = await world.json("task", "show", 1);
  assert.deepEqual([state, attempts], ["open", 0]);
  await world.ok("work", "--merge", ...ADD_FILE);
  assert.equal(repo.read("f1"), "1\n");
});

repositoryTest("a done task shows the commit that the base has", async (world, repo) => {
  await workTask(world, "touch b.txt", "--worktree");
  repo.commit({ "mine": "x" }, "Move on");
  await world.ok("task", "merge", 1);
  assert.equal((await world.json("task", "show", 1)).commit, repo.git("rev-parse", "HEAD"));
});

repositoryTest("a task whose prerequisite landed on another branch is worked there", async (world, repo) => {
  await landPrerequisite(world);
  repo.git("switch", "-c", "other", "HEAD~");
  await world.run("work", "--merge", ...ADD_FILE);
  assert.equal(await stateOf(world, 3), "failed");
  repo.git("switch", "main");
  await world.ok("task", "reopen", 3);
  await world.ok("work", "--merge", ...ADD_FILE);
  assert.equal(repo.read("f3"), "3\n");
});

repositoryTest("a prerequisite that was amended or squashed still counts", async (world, repo) => {
  await landPrerequisite(world);
  repo.write({ f1: "better\n" });
  repo.git("commit", "--amend", "--no-edit", "-a");
  await world.ok("work", "--merge", ...ADD_FILE);
  repo.git("reset", "--soft", "HEAD~");
  repo.commit({ "mine": "x" }, "Squashed");
  await world.ok("task", "add", "Later", "--after", 3);
  await world.ok("work", "--merge", ...ADD_FILE);
  assert.equal(repo.read("f4"), "4\n");
});

repositoryTest("the inbox says why nothing lands on a base that keeps moving", async (world, repo, shared) => {
  const commit = `(cd "${repo.cwd}" && echo more >> a.txt && git commit -qam Busy)`;
  await world.ok("task", "add", "Feature");
  const working = world.ok("work", "--merge", "--verify", `test -e "$SHARED/quiet" || ${commit}`, ...ADD_FILE);
  await until("the inbox tells", async () => /main keeps moving/.test(await world.ok("inbox")));
  shared.write({ quiet: "" });
  assert.match(await working, /main keeps moving[^]*All done/);
});

repositoryTest(
  "a task with no check lands although the user commits whenever they can",
  async (world, repo, shared) => {
    await workTask(world, "touch b.txt", "--worktree");
    // The signer runs each time that the queue builds the task's commit.
    const signer = `#!/bin/sh
    cat > /dev/null; git commit -q --no-gpg-sign --allow-empty -m Busy > /dev/null 2>&1
    printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signature`;
    shared.write({ signer }, 0o755);
    repo.git("config", "gpg.program", `${shared.cwd}/signer`);
    repo.git("config", "commit.gpgSign", "true");
    await world.ok("task", "merge", 1);
    assert.match(repo.git("log", "--format=%s"), /^Feature\nBusy\nBusy/);
    assert.equal(repo.git("status", "--porcelain"), "");
  },
);

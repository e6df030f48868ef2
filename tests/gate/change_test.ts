import assert from "node:assert/strict";
import {
  appears,
  awaitFile,
  checkoutOf,
  filesInHistory,
  reaches,
  repositoryTest,
  script,
  stateOf,
  workTask,
} from "../support/repository_world.ts";
import { Checkout } from "../support/scratch_repository.ts";
import { until } from "../support/until.ts";

/** What counts as a task's change, and what never does. */

const COMMITS_TWICE = "echo 1 > b; git add b; git commit -qm One; echo 2 > c; git add c; git commit -qm Two";
const REWRITES = {
  amends(repo) {
    repo.git("rm", "-q", "secret");
    repo.git("commit", "-q", "--amend", "-m", "App");
  },
  resets: (repo) => repo.git("reset", "-q", "--hard", "HEAD~"),
  rebases(repo) {
    repo.commit({ later: "" });
    repo.git("rebase", "-q", "--onto", "HEAD~2", "HEAD~");
  },
};

for (const [verb, rewrite] of Object.entries(REWRITES)) {
  repositoryTest(
    `a commit stays removed when the user ${verb} under a task that waits or runs`,
    async (world, repo, shared) => {
      repo.commit({ secret: "hunter2", app: "" }, "App");
      await workTask(world, "echo 1 > plain", "--worktree");
      await workTask(world, COMMITS_TWICE, "--worktree");
      await workTask(world, "echo 1 > returned; git add .; git commit -qm Returned", "--worktree");
      await world.ok("task", "add", "Running");
      const pool = world.start(
        "work",
        "--merge",
        ...script(`touch "$SHARED/runs"; ${awaitFile("go")}; echo 1 > running`),
      );
      await appears(shared, "runs");
      rewrite(repo);
      repo.git("reflog", "expire", "--expire=now", "--all");
      repo.git("gc", "-q", "--prune=now");
      shared.write({ go: "" });
      assert.equal((await pool.ended).code, 0);
      assert.doesNotMatch(await world.ok("task", "diff", 2), /secret/);
      await world.ok("task", "merge", 1, 2);
      await world.ok("task", "back", 3, "Again");
      await world.ok("work", "--merge", ...script("test ! -e secret"));
      assert.deepEqual(filesInHistory(repo).filter((name) => !/^(app|later)$/.test(name)), [
        "a.txt",
        "b",
        "c",
        "plain",
        "returned",
        "running",
      ]);
      assert.equal(
        repo.git("log", "-4", "--format=%s %(trailers:key=Roost-Task,valueonly,separator=)"),
        "Returned 3\nFeature 2\nFeature 1\nRunning 4",
      );
    },
  );
}

repositoryTest("a worker that changes nothing goes to review, which says what it did instead", async (world, repo) => {
  repo.commit({ ".gitignore": "lib/\n" });
  const cases = [
    ["echo You have hit your limit", /changed nothing[^]*You have hit your limit/],
    ["mkdir lib; echo work > lib/util.py", /git ignores: lib\/util.py/],
    ['echo work > "$ROOST_TASK_REPOSITORY/astray"', /your own checkout.*: astray/],
    ["git switch -qc side; echo work > b; git add b; git commit -qm b; git switch -q -", /other branches: side/],
    ["echo work >> a.txt; git stash -q", /left a stash/],
  ];
  for (const [work, reason] of cases) {
    const task = await workTask(world, work, "--merge", "--verify", "true");
    assert.equal(task.state, "review");
    assert.match(task.reason, reason);
  }
  assert.equal((await checkoutOf(world, 2)).read("lib/util.py"), "work\n");
  await world.run("task", "merge", 1, 2, 4, 5);
  assert.equal(new Checkout(world.home.savedFiles(2)).read("lib/util.py"), "work\n");
  assert.match(await world.ok("task", "clean"), /kept 2[^]*refs\/heads\/side[^]*refs\/stash/);
});

repositoryTest("--no-change is done at once only with a passing check and no change", async (world, repo) => {
  const sayNoChange = "roost task done $ROOST_TASK_ID --no-change --result fine";
  const passed = await workTask(world, sayNoChange, "--worktree", "--verify", "true");
  assert.deepEqual([passed.state, passed.result, passed.checkout, repo.branches()], ["done", "fine", null, ["main"]]);
  assert.equal((await workTask(world, sayNoChange, "--merge", "--verify", "false", "--attempts", 1)).state, "failed");
  const changed = await workTask(world, `touch b; ${sayNoChange}`, "--merge", "--verify", "true");
  assert.deepEqual([changed.state, changed.reason], [
    "review",
    "The worker said that no change is needed, but changed b",
  ]);
});

repositoryTest("five tasks in a row that change nothing pause the pool", async (world) => {
  for (let id = 1; id <= 12; id++) await world.ok("task", "add", "Task");
  const limited = script("echo Limit reached");
  const { code, stdout } = await world.run("work", "--merge", ...limited);
  assert.equal(code, 1);
  assert.match(stdout, /5 review, 7 ready[^]*5 tasks in a row changed nothing: Limit reached/);
  const { pool: { id } } = await world.json("work", "--merge", "--detach", ...limited);
  await until("the pool pauses", async () => (await world.json("pool", "list"))[0].pool.paused);
  assert.match(await world.ok("inbox"), new RegExp(`roost pool resume ${id}`));
  assert.equal(await stateOf(world, 11), "open");
  await world.ok("pool", "resume", id);
  await reaches(world, 12, "review");
});

repositoryTest(
  "a file that the worker takes out of git stays out, and one that it moves and rewrites does not",
  async (world, repo) => {
    repo.commit({ ".env": "old", "b.conf": "old", "c.conf": "old", "d.conf": "old", "e.ts": "a module\n" });
    const untracks = `git rm -q --cached .env b.conf; echo private > .env
    git rm -q --cached c.conf; git commit -qm Untrack; git mv e.ts f.ts; echo shim > e.ts`;
    assert.equal((await workTask(world, untracks, "--merge")).state, "done");
    assert.equal(repo.git("ls-files"), "a.txt\nd.conf\ne.ts\nf.ts");
    assert.doesNotMatch(repo.git("log", "-p"), /private/);
    assert.equal((await checkoutOf(world, 1)).read(".env"), "private\n");
    const unsure = await workTask(world, "git rm -q d.conf; echo new > d.conf", "--merge");
    assert.deepEqual([unsure.state, /stay out: d.conf/.test(unsure.reason)], ["review", true]);
  },
);

repositoryTest("a worker's stash, branches, tags and config are its own", async (world, repo) => {
  repo.write({ "a.txt": "my private work\n" });
  repo.git("stash", "-q");
  repo.git("branch", "mine");
  repo.git("tag", "v1");
  const before = [repo.git("for-each-ref", "refs/stash", "refs/tags", "refs/heads/mine"), repo.read(".git/config")];
  const meddles =
    `git stash pop; git stash clear; git describe --tags > b; git branch -D mine; git tag -d v1; git tag v2
    git config user.name Worker; git switch -c other`;
  assert.equal((await workTask(world, meddles, "--merge")).state, "done");
  assert.deepEqual([repo.read("a.txt"), repo.read("b"), repo.branches()], ["one\n", "v1\n", ["main", "mine"]]);
  assert.deepEqual(
    [repo.git("for-each-ref", "refs/stash", "refs/tags", "refs/heads/mine"), repo.read(".git/config")],
    before,
  );
});

repositoryTest("what only setup wrote never lands, however the worker commits", async (world, repo) => {
  const setup = "echo secret > local.conf; echo secret >> a.txt; mkdir -p deps; cd deps; touch $(seq 300)";
  const workers = [
    "git add -A",
    "git add -A; git commit -qm All",
    "git add -fA; git commit -qm Forced",
    "git add -fA; git commit -qm Forced; git rm -q local.conf; git commit -qm Oops",
    "git stash -q -a; git stash pop -q",
  ];
  for (const [index, work] of workers.entries()) {
    const task = await workTask(world, `echo work > b${index}; ${work}`, "--merge", "--setup", setup);
    assert.deepEqual([task.state, task.checkout], ["done", null], work);
  }
  assert.doesNotMatch(repo.git("log", "-p"), /secret|deps/);
  await workTask(world, "echo work > deps/mine", "--merge", "--setup", setup);
  assert.equal(repo.git("ls-files", "deps"), "deps/mine");
  const edited = await workTask(world, "echo more >> local.conf", "--merge", "--setup", setup);
  assert.deepEqual([edited.state, /setup wrote.*local.conf/.test(edited.reason)], ["review", true]);
});

repositoryTest("what a setup wrote before its keeper was killed does not land", async (world, repo, shared) => {
  await world.ok("task", "add", "Feature");
  const setup = `[ -e "$SHARED/ran" ] && exit; echo secret > local.conf; touch "$SHARED/ran"; sleep 600`;
  const pool = world.start("work", "--merge", "--setup", setup, ...script("echo work > b; git add -A"));
  await appears(shared, "ran");
  await world.kill((await world.json("ps"))[0].keeperPid);
  assert.equal((await pool.ended).code, 0);
  assert.deepEqual(filesInHistory(repo), ["a.txt", "b"]);
  assert.match(await world.ok("task", "clean"), /set-aside/);
});

repositoryTest(
  "the user's fix in a checkout lands, and a background writer is ended first",
  async (world, repo, shared) => {
    repo.commit({ "setup.sh": "echo left > by-setup; exit 1\n" });
    const flags = ["--merge", "--attempts", 1, "--setup", "sh setup.sh", "--verify", "true"];
    const lingers = `echo work > b; setsid env -i sh -c 'echo $$ > "$0/pid"; exec sleep 600' "$SHARED" >/dev/null 2>&1 &
    ${awaitFile("pid")}`;
    await workTask(world, lingers, ...flags);
    (await checkoutOf(world, 1)).write({ "setup.sh": "exit 0\n", "notes.txt": "mine" });
    await world.ok("work", ...flags, ...script(lingers));
    assert.deepEqual([repo.git("ls-files"), repo.read("setup.sh")], ["a.txt\nb\nnotes.txt\nsetup.sh", "exit 0\n"]);
    assert.equal(world.isRunning(Number(shared.read("pid"))), false);
  },
);

const MARKERLESS = {
  binary: [{ f: "\0old" }, "printf '\\0task' > f", (repo) => repo.commit({ f: "\0base" })],
  "-merge": [{ f: "old", ".gitattributes": "f -merge\n" }, "echo task > f", (repo) => repo.commit({ f: "base" })],
  "deleted by the task": [{ f: "old" }, "rm f; touch g", (repo) => repo.commit({ f: "base" })],
  "deleted by the base": [{ f: "old" }, "echo task > f", (repo) => {
    repo.git("rm", "-q", "f");
    repo.commit({});
  }],
};
for (const [kind, [files, work, moveBase]] of Object.entries(MARKERLESS)) {
  repositoryTest(`a conflict without markers (${kind}) is refused until it is touched`, async (world, repo) => {
    repo.commit(files);
    await workTask(world, work, "--worktree");
    moveBase(repo);
    assert.equal((await world.run("task", "merge", 1)).code, 4);
    const retry = async (text) => {
      repo.commit({ "a.txt": text });
      await world.run("work", "--merge", "--attempts", 2, ...script(text));
      return await world.json("task", "show", 1);
    };
    assert.match((await retry("true")).reason, /conflict in f is untouched/);
    await world.ok("task", "reopen", 1);
    const blind = await retry("git add -A");
    assert.deepEqual([blind.state, /dropping one side's change to f/.test(blind.reason)], ["review", true]);
    await world.ok("task", "back", 1, "Combine them");
    assert.equal((await retry("echo both > f")).state, "done");
    assert.equal(repo.read("f"), "both\n");
  });
}

repositoryTest("markers fail an attempt, and large files, many files and secrets go to review", async (world, repo) => {
  const markers = "printf '<<<<<<< a\\n=======\\n>>>>>>> b\\n'";
  const key = "printf -- '-----BEGIN OPENSSH PRIVATE KEY-----\\nb3BlbnNzaC1rZXktdjEAAAAA\\n'";
  const cases = [
    [`${markers} > b; git add b; git commit -qm b`, "failed", /Conflict markers remain in b/],
    ["head -c 11000000 /dev/zero > core", "review", /over 10 MB: core/],
    ["mkdir deps; cd deps; touch $(seq 1001)", "review", /adds 1001 files/],
    [`${key} > deploy`, "review", /private key: deploy/],
    ["mkdir app; echo A=1 > app/.env.local", "review", /secrets: app\/.env.local/],
  ];
  for (const [work, state, reason] of cases) {
    const task = await workTask(world, work, "--merge", "--attempts", 1);
    assert.deepEqual([task.state, reason.test(task.reason)], [state, true], task.reason);
  }
  const harmless =
    `echo A= > .env.example; printf 'Heading\\n=======\\n' > b.md; echo '"-----BEGIN PRIVATE KEY-----"' > b.js
    echo 'fixture conflict-marker-size=32' > .gitattributes; ${markers} > fixture
    ${key} > gone; git add gone; git commit -qm Oops; git rm -q gone`;
  assert.equal((await workTask(world, harmless, "--merge")).state, "done");
  assert.deepEqual(filesInHistory(repo), [".env.example", ".gitattributes", "a.txt", "b.js", "b.md", "fixture"]);
});

repositoryTest(
  "a worker's own commits are kept, with one verified commit on the first-parent line",
  async (world, repo) => {
    await workTask(world, `${COMMITS_TWICE}; echo 3 > d`, "--merge");
    await workTask(
      world,
      "echo 1 > e; git add e; git commit -qm Alone --author 'Agent <a@example.invalid>'",
      "--merge",
    );
    assert.equal(
      repo.git("log", "--first-parent", "--format=%s by %an"),
      "Alone by Agent\nFeature by Test\nStart by Test",
    );
    assert.equal(repo.git("log", "--format=%s", "HEAD~^2"), "Feature\nTwo\nOne\nStart");
  },
);

repositoryTest("a worker's rewriting of history never undoes the user's commits", async (world, repo) => {
  repo.commit({ mine: "" }, "Mine");
  const flags = ["--merge", "--attempts", 1];
  assert.equal((await workTask(world, "touch b; git add b; git commit -q --amend -m Amended", ...flags)).state, "done");
  const cases = [
    ["git reset -q --hard HEAD~2; touch c", /would undo others' work/],
    ["git switch -qc old HEAD~; touch c", /lacks commits of roost-task/],
    ["touch c; git add c; git commit -qm c; git rebase -q --exec false HEAD~; true", /rebase is half done/],
    ["git init -q inner; touch inner/c", /nested repository: inner/],
    [
      "git init -q inner; git -C inner -c user.name=a -c user.email=a commit -q --allow-empty -m a",
      /nested repository: inner/,
    ],
  ];
  for (const [work, reason] of cases) assert.match((await workTask(world, work, ...flags)).reason, reason);
  assert.equal(repo.git("log", "--format=%s"), "Feature\nMine\nStart");
  assert.equal(repo.git("ls-files"), "a.txt\nb\nmine");
});

repositoryTest("commits of the base that a worker pulls in are not its change", async (world, repo) => {
  const pulls = `(cd "$ROOST_TASK_REPOSITORY"; touch secret; git add secret; git commit -qm Secret)
    touch b; git add b; git commit -qm b; git pull -q --rebase "$ROOST_TASK_REPOSITORY" main
    git -C "$ROOST_TASK_REPOSITORY" reset -q --hard HEAD~`;
  assert.equal((await workTask(world, pulls, "--merge")).state, "done");
  assert.deepEqual(filesInHistory(repo), ["a.txt", "b"]);
});

repositoryTest(
  "task diff shows a running attempt's uncommitted work, and disturbs nothing",
  async (world, _, shared) => {
    await world.ok("task", "add", "Running");
    const work = `echo new > b; echo two >> a.txt; touch "$SHARED/wrote"; ${awaitFile("go")}; git status --short`;
    const pool = world.start("work", "--setup", "echo secret > local.conf", ...script(work));
    await appears(shared, "wrote");
    const { patch, commit } = await world.json("task", "diff", 1);
    assert.deepEqual([patch.match(/^\+\w+/gm), commit], [["+two", "+new"], null]);
    shared.write({ go: "" });
    await pool.ended;
    assert.equal((await world.json("task", "show", 1)).result, " M a.txt\n?? b");
  },
);

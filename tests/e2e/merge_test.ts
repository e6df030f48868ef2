import assert from "node:assert/strict";
import { existsSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { taskOf, useModel } from "../support/model/agent_world.ts";
import {
  appears,
  awaitFile,
  checkoutsOf,
  reaches,
  repositoryTest,
  script,
  stateOf,
} from "../support/repository_world.ts";
import { Checkout } from "../support/scratch_repository.ts";
import { until } from "../support/until.ts";

const OWN_FILE = script('ls task-* > "$SHARED/seen-$ROOST_TASK_ID" 2>&1; echo work > "task-$ROOST_TASK_ID.txt"');

for (const runtime of ["binary", "deno"]) {
  repositoryTest("a chain merges one verified commit a task, each built on the last", async (world, repo, shared) => {
    await world.ok("task", "add", "First");
    await world.ok("task", "add", "Second", "--after", 1);
    assert.match(await world.ok("work", "-j", 2, "--merge", "--verify", "true", ...OWN_FILE), /All done: 2 tasks/);
    assert.equal(repo.git("log", "--format=%s"), "Second\nFirst\nStart");
    assert.equal(shared.read("seen-2"), "task-1.txt\n");
    assert.deepEqual([checkoutsOf(world).length, repo.branches(), repo.git("status", "--porcelain")], [
      0,
      ["main"],
      "",
    ]);
    assert.equal(statSync(join(repo.cwd, "task-1.txt")).mode, statSync(join(repo.cwd, "a.txt")).mode);
    assert.match(await world.ok("task", "diff", 1), /\+\+\+ b\/task-1.txt/);
  }, runtime);
}

repositoryTest("a review blocks its dependents, can be sent back, and lands on merge", async (world, repo, shared) => {
  await world.ok("task", "add", "First");
  await world.ok("task", "add", "Second", "--after", 1);
  const work = ["work", "--worktree", ...script('cat > "$SHARED/brief"; printf "\\033[2Jline\\n" >> b.txt')];
  assert.match(await world.ok(...work), /Ready for review[^]*#1 First[^]*roost task merge 1/);
  assert.equal((await world.json("task", "show", 2)).phase, "blocked");
  assert.match(await world.ok("task", "diff", 1), /\n\+<U\+001B>\[2Jline/);
  for (const verb of ["merge", "diff"]) assert.equal((await world.run("task", verb, 2)).code, 4);
  assert.equal((await world.run("task", "done", 1)).code, 4);

  await world.ok("task", "back", 1, "One more line");
  await world.ok(...work);
  assert.match(shared.read("brief"), /One more line/);
  assert.match(await world.ok("task", "merge", 1), /is merged as/);
  assert.equal(repo.read("b.txt").split("\n").length, 3);
  assert.deepEqual([(await world.json("task", "show", 2)).phase, await world.json("inbox")], ["ready", []]);
  assert.equal((await world.run("task", "merge", 1)).code, 4);
});

repositoryTest("a pool exits 1 if more than reviews stand in the way", async (world) => {
  for (const flags of [[], [], ["--after", "1,2"]]) await world.ok("task", "add", "Task", ...flags);
  await world.ok("task", "drop", 2);
  assert.equal((await world.run("work", "--worktree", ...OWN_FILE)).code, 1);
});

repositoryTest(
  "a pool pauses at too many reviews, and with --watch goes on as they merge",
  async (world, _, shared) => {
    for (const flags of [[], [], ["--after", 2]]) await world.ok("task", "add", "Task", ...flags);
    const pool = world.start("work", "--worktree", "--watch", "--max-reviews", 1, ...OWN_FILE);
    await until("the pool pauses", () => pool.stdout.includes("Paused while 1 task awaits review"));
    assert.equal(await stateOf(world, 1), "open");
    for (const id of [2, 1, 3]) {
      await reaches(world, id, "review");
      await world.ok("task", "merge", id);
    }
    assert.match(shared.read("seen-3"), /task-2.txt/);
  },
);

repositoryTest("a conflict goes back with its files named, and markers never land", async (world, repo, shared) => {
  for (const title of ["left", "right"]) await world.ok("task", "add", title);
  await world.ok("work", "--worktree", ...script('echo "$ROOST_TASK_TITLE" >> a.txt'));
  await world.ok("task", "merge", 1);
  const { code, stderr } = await world.run("task", "merge", 2);
  assert.equal(code, 4);
  assert.match(stderr, /conflicts with main in: a.txt/);

  const resolve = `cat > "$SHARED/brief"; grep -q 'markers remain' "$SHARED/brief" || exit 0
    grep -v '^[<=>]' a.txt > b; mv b a.txt`;
  await world.ok("work", "--merge", ...script(resolve));
  assert.match(shared.read("brief"), /Resolve the conflicts.*\n> a.txt/);
  assert.equal(repo.read("a.txt"), "one\nleft\nright\n");
  assert.equal(repo.git("log", "--format=%s"), "right\nleft\nStart");
});

repositoryTest("a worker that will not resolve a conflict runs out of attempts", async (world, repo) => {
  await world.ok("task", "add", "Stubborn");
  await world.ok("work", "--worktree", ...script("echo task > a.txt"));
  repo.commit({ "a.txt": "base\n" });
  await world.run("task", "merge", 1);
  assert.equal((await world.run("work", "--merge", "--attempts", 2, "--", "git", "merge", "--abort")).code, 1);
  assert.equal(await stateOf(world, 1), "failed");
});

repositoryTest(
  "a later merge runs the stored commands, in the pool's environment, on the combination",
  async (world, repo) => {
    for (const title of ["One", "Two"]) await world.ok("task", "add", title);
    const verify = 'test -e ready && test $(ls task-* | wc -l) -le "$MOST" || { echo too many; exit 1; }';
    await world.ok("work", "--setup", "mkdir ready", "--verify", verify, ...OWN_FILE, { env: { MOST: "1" } });
    await world.ok("shutdown");
    await world.ok("task", "merge", 1);
    assert.match((await world.run("task", "merge", 2)).stderr, /fails when merged with main[^]*too many/);
    assert.deepEqual([await stateOf(world, 2), repo.git("ls-files")], ["open", "a.txt\ntask-1.txt"]);
    assert.match(await world.ok("task", "log", 2), /Merging into main[^]*too many/);
  },
);

repositoryTest("uncommitted changes hold a merge, and the inbox says so", async (world, repo) => {
  await world.ok("task", "add", "Edit");
  repo.write({ "a.txt": "mine\n" });
  assert.match(await world.ok("work", "--merge", ...script("echo task > a.txt")), /in the way: a.txt/);
  assert.equal((await world.run("task", "merge", 1)).code, 4);
  assert.deepEqual([await stateOf(world, 1), repo.read("a.txt")], ["review", "mine\n"]);
  assert.match(await world.ok("inbox"), /in the way: a.txt/);
  repo.git("restore", "a.txt");
  await world.ok("task", "merge", 1);
  assert.equal(repo.read("a.txt"), "task\n");
});

repositoryTest(
  "clean-up keeps edits, a live session's folder and unmerged commits, and says why",
  async (world, repo) => {
    for (const title of ["Edited", "In use", "Dropped"]) await world.ok("task", "add", title);
    await world.ok("work", "--worktree", ...OWN_FILE);
    const folderOf = async (id) => (await world.json("task", "diff", id)).worktree;
    const edited = new Checkout(await folderOf(1));
    edited.write({ "notes.txt": "mine" });
    const session = await world.ok("run", "--", "sleep", 600, { cwd: await folderOf(2) });
    assert.match(await world.ok("task", "merge", 1), /kept: it has uncommitted changes: notes.txt/);
    assert.match(await world.ok("task", "merge", 2), /kept: process \d+ is working in it/);
    await world.ok("task", "drop", 3);
    assert.match(await world.ok("task", "clean"), /kept 3[^]*#3 .* has commits that are not in main/);
    assert.match(await world.ok("inbox"), /Task 1's checkout .* is kept/);
    assert.equal(edited.read("notes.txt"), "mine");

    rmSync(join(edited.cwd, "notes.txt"));
    await world.ok("stop", session);
    assert.match(await world.ok("task", "clean"), /Removed 2 checkouts, kept 1/);
    assert.deepEqual(await world.json("inbox"), []);
    await world.ok("task", "reopen", 3);
    await world.ok("work", "--merge", "--", "true");
    assert.deepEqual([repo.read("task-3.txt"), checkoutsOf(world).length], ["work\n", 0]);
  },
);

repositoryTest("finishing a task by hand after its merge was held deletes no work", async (world, repo) => {
  await world.ok("task", "add", "Edit");
  repo.write({ "a.txt": "mine\n" });
  await world.ok("work", "--merge", ...script("echo task > a.txt"));
  await world.ok("task", "back", 1, "Never mind");
  await world.ok("task", "done", 1, "--force");
  assert.match(await world.ok("task", "clean"), /has commits that are not in main/);
});

repositoryTest(
  "tasks that keep colliding take turns, so their attempts do not grow as a square",
  async (world, repo) => {
    for (let id = 1; id <= 8; id++) await world.ok("task", "add", "Append");
    const append = script(`{ grep -vx -e '[<=>].*' -e $ROOST_TASK_ID a.txt; echo $ROOST_TASK_ID; } > b; mv b a.txt`);
    await world.ok("work", "-j", 8, "--merge", "--attempts", 1, ...append);
    assert.equal(repo.read("a.txt").trim().split("\n").sort().join(" "), "1 2 3 4 5 6 7 8 one");
    // Each task has two tries before it takes turns, and each landing sends back at most one that does.
    const attempts = (await world.json("task", "list", "--state", "done")).reduce(
      (sum, task) => sum + task.attempts,
      0,
    );
    assert.ok(attempts <= 8 * 4 - 4, `${attempts} attempts`);
  },
);

/** Brings task 1 to the middle of its merge's verify command, which goes on once `go` exists. Gives that command's pid. */
async function startSlowMerge(world, repo, shared) {
  await world.ok("task", "add", "Slow");
  const verify = `[ -e "$SHARED/slow" ] || exit 0; echo $$ > "$SHARED/p"; mv "$SHARED/p" "$SHARED/pid"; ${
    awaitFile("go")
  }`;
  await world.ok("work", "--worktree", "--verify", verify, ...OWN_FILE);
  shared.write({ slow: "" });
  repo.commit({ "moved.txt": "" }, "Move the base");
  await world.ok("task", "merge", 1, "--detach");
  await appears(shared, "pid");
  return Number(shared.read("pid"));
}

repositoryTest(
  "a commit to the base during a merge's check is combined and checked again",
  async (world, repo, shared) => {
    await startSlowMerge(world, repo, shared);
    assert.equal((await world.json("task", "show", 1)).holder, "merge queue");
    repo.commit({ "b.txt": "" });
    shared.write({ go: "" });
    await world.ok("task", "wait", 1);
    assert.equal(repo.git("log", "--format=%s"), "Slow\nBy hand\nMove the base\nStart");
    assert.equal((await world.ok("task", "log", 1)).match(/Merging into/g).length, 2);
  },
);

repositoryTest("dropping a task in the queue ends its check and merges nothing", async (world, repo, shared) => {
  const pid = await startSlowMerge(world, repo, shared);
  await world.ok("task", "drop", 1);
  await until("the check is gone", () => !world.isRunning(pid));
  assert.deepEqual([await stateOf(world, 1), repo.git("log", "--format=%s")], ["dropped", "Move the base\nStart"]);
});

repositoryTest("a check goes on through a daemon's kill, and is not run again", async (world, repo, shared) => {
  const pid = await startSlowMerge(world, repo, shared);
  await world.killDaemon();
  await world.ok("ps");
  assert.ok(world.isRunning(pid));
  shared.write({ go: "" });
  await world.ok("task", "wait", 1);
  assert.deepEqual([repo.git("log", "--format=%s"), Number(shared.read("pid"))], ["Slow\nMove the base\nStart", pid]);
});

repositoryTest("a shutdown ends a check, and the next daemon has it run again", async (world, repo, shared) => {
  const pid = await startSlowMerge(world, repo, shared);
  await world.ok("shutdown");
  assert.equal(world.isRunning(pid), false);
  shared.write({ go: "" });
  await world.ok("task", "wait", 1);
  assert.equal(repo.git("log", "--format=%s"), "Slow\nMove the base\nStart");
});

repositoryTest(
  "a clerk killed at each git call of a merge lands the task exactly once",
  async (world, repo, shared) => {
    const realGit = (await world.spawn(["sh", "-c", "command -v git"]).ended).stdout.trim();
    // Counts roost's calls, and kills the caller at the chosen one. That call still runs, as an orphan would.
    const git = `#!/bin/sh
    if [ -e "$SHARED/fatal" ] && [ -n "$ROOST_GIT" ] && ! grep -q git /proc/$PPID/comm; then
      echo >> "$SHARED/calls"
      if [ $(wc -l < "$SHARED/calls") -ge $(cat "$SHARED/fatal") ] && rm "$SHARED/fatal"; then kill -9 $PPID; fi
    fi 2>/dev/null
    exec "${realGit}" "$@"\n`;
    shared.write({ "bin/git": git }, 0o755);
    world.env.PATH = `${shared.cwd}/bin:${world.env.PATH}`;
    let id = 0;
    do {
      await world.ok("task", "add", `Task ${++id}`);
      await world.ok("work", "--worktree", "--verify", "true", ...OWN_FILE);
      repo.commit({ "a.txt": `${id}\n` });
      shared.write({ calls: "", fatal: `${id}` });
      await world.ok("task", "merge", id);
      assert.equal(repo.git("log", "--format=%s", "-2"), `Task ${id}\nBy hand`);
      assert.deepEqual([checkoutsOf(world), repo.branches(), repo.otherRefs()], [[], ["main"], []]);
      assert.equal(repo.git("status", "--porcelain"), "");
    } while (!existsSync(join(shared.cwd, "fatal")));
    assert.ok(id > 10, `only ${id} git calls were seen`);
    const events = await world.json("events", "--limit", 10_000);
    assert.equal(events.filter(({ kind, why }) => kind === "task" && why === "done").length, id);
    repo.git("fsck", "--strict");
  },
);

repositoryTest(
  "real pi takes a chain from a plan to merged commits, past a failed check",
  async (world, repo, shared) => {
    await using model = useModel(world, (request) => {
      const id = taskOf(request);
      const isCareless = id === 2 && !request.said.includes("step-2 is broken");
      const shell = isCareless
        ? "echo broken > step-2"
        : `{ cat step-${id + 1}; echo ${id}; } 2>/dev/null > step-${id}`;
      return [{ shell }, { tool: "task_done", args: { id, result: `Wrote step ${id}` } }][request.results.length];
    });
    shared.write({ "plan.md": "- [ ] Third\n  - [ ] Second\n    - [ ] First\n" });
    await world.ok("task", "import", join(shared.cwd, "plan.md"));
    const verify = '! grep -l broken step-* | sed "s/$/ is broken/" | grep .';
    await world.ok("work", "-j", 2, "--agent", "pi", "--verify", verify, "--merge");
    assert.equal(repo.git("log", "--format=%s"), "Third\nSecond\nFirst\nStart");
    assert.equal(repo.read("step-1"), "3\n2\n1\n");
    const { attempts, result } = await world.json("task", "show", 2);
    assert.deepEqual([attempts, result, checkoutsOf(world).length], [2, "Wrote step 2", 0]);
    assert.ok(!model.requests.some(({ prompt }) => prompt.includes("no verdict yet")));
  },
);

import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { killClerk } from "../support/clerk.ts";
import { appears, awaitFile, checkoutsOf, reaches, repositoryTest, script } from "../support/repository_world.ts";
import { until } from "../support/until.ts";

const WRITE = 'echo x > "$ROOST_TASK_ID.txt"';
/** Notes the tasks' files that a check sees, as one line of `$SHARED/checks`. */
const NOTE = 'echo $(ls | sed -n "s/^\\([0-9]*\\).txt/\\1/p") >> "$SHARED/checks"';
/** Each worker waits for the check of the task before it, so that the queue's order is that of the ids. */
const IN_ORDER =
  `[ $ROOST_TASK_ID = 1 ] || until [ -e "$SHARED/checking-$((ROOST_TASK_ID - 1))" ]; do sleep 0.02; done`;
const MARK = 'touch "$SHARED/checking-$ROOST_TASK_ID"';

const linesOf = (shared, name) => readFileSync(join(shared.cwd, name), "utf8").split("\n").slice(0, -1);
const addTasks = async (world, count) => {
  for (let number = 1; number <= count; number++) await world.ok("task", "add", `Part ${number}`);
};
const sparesOf = ({ home }) =>
  readdirSync(home.spares).flatMap((folder) =>
    readdirSync(join(home.spares, folder)).filter((name) => !name.includes(".")).map((name) =>
      join(home.spares, folder, name)
    )
  );

repositoryTest(
  "queued changes are checked at once, each on top of those ahead, and once",
  async (world, repo, shared) => {
    await addTasks(world, 3);
    const verify = `${NOTE}; ${MARK}; ${awaitFile("checking-3")}`;
    await world.ok("work", "-j", 3, "--merge", "--verify", verify, ...script(`${IN_ORDER}; ${WRITE}`));
    assert.deepEqual(linesOf(shared, "checks"), ["1", "1 2", "1 2 3"]);
    assert.equal(repo.git("log", "--format=%s"), "Part 3\nPart 2\nPart 1\nStart");
  },
);

repositoryTest("what stood on a failed change is checked again without it, at no cost", async (world, repo, shared) => {
  await addTasks(world, 3);
  const verify = `${NOTE}; ${MARK}; ${awaitFile("checking-3")}; [ ! -e 1.txt ]`;
  await world.run("work", "-j", 3, "--merge", "--attempts", 1, "--verify", verify, ...script(`${IN_ORDER}; ${WRITE}`));
  const tasks = await Promise.all([1, 2, 3].map((id) => world.json("task", "show", id)));
  assert.deepEqual(tasks.map(({ state, attempts }) => `${state} ${attempts}`), ["failed 1", "done 1", "done 1"]);
  assert.ok(linesOf(shared, "checks").includes("2 3"));
  assert.equal(repo.git("ls-files"), "2.txt\n3.txt\na.txt");
});

repositoryTest("a reviewed task lands with no second check unless the base has moved", async (world, repo, shared) => {
  await addTasks(world, 2);
  await world.ok("work", "--worktree", "--verify", NOTE, ...script(WRITE));
  await world.ok("task", "merge", 1);
  assert.deepEqual(linesOf(shared, "checks"), ["1", "2"]);
  await world.ok("task", "merge", 2);
  assert.deepEqual(linesOf(shared, "checks"), ["1", "2", "1 2"]);
  assert.equal(repo.git("ls-files"), "1.txt\n2.txt\na.txt");
});

repositoryTest("--checks bounds the checks, and the queue and the checkouts stay bounded", async (world, _, shared) => {
  await addTasks(world, 12);
  const verify = `mkdir "$SHARED/only-one" && ${awaitFile("go")} && rmdir "$SHARED/only-one"`;
  const work = world.start("work", "-j", 2, "--checks", 1, "--merge", "--verify", verify, ...script(WRITE));
  const { merging } = await until("the workers wait for the queue", async () => {
    const [status] = await world.json("pool", "list");
    return status?.merging >= 3 && status.workers.every(({ job }) => !job) && status;
  });
  assert.ok(merging <= 4, `${merging} are queued`);
  assert.deepEqual(checkoutsOf(world), []);
  shared.write({ go: "" });
  assert.equal((await work.ended).code, 0, work.stdout);
  assert.doesNotMatch(work.stdout, /↻/);
  assert.ok(sparesOf(world).length <= 3);
});

repositoryTest(
  "only the cached paths survive in a reused checkout, and spares keep no leftovers",
  async (world, repo, shared) => {
    repo.commit({ ".gitignore": "deps/\nsecret\n" }, "Ignore");
    await addTasks(world, 1);
    await world.ok("task", "add", "Later", "--after", 1);
    const verify = 'echo $(cat a.txt; ls -d deps secret junk 2>/dev/null) >> "$SHARED/checks"; ' +
      "mkdir -p deps; touch deps/kept secret junk; echo spoilt > a.txt";
    await world.ok("work", "--merge", "--cache", "deps", "--verify", verify, ...script(`${WRITE}; touch secret`));
    assert.deepEqual(linesOf(shared, "checks"), ["one", "one deps"]);
    await until("the spares are scrubbed", () => {
      const spares = sparesOf(world);
      return spares.length === 2 && spares.every((spare) => !existsSync(join(spare, "secret")));
    });
    assert.ok(sparesOf(world).some((spare) => existsSync(join(spare, "deps/kept"))));
    const halfDeleted = join(world.home.spares, `${readdirSync(world.home.spares)[0]}.cut-short`);
    mkdirSync(join(halfDeleted, "deps"), { recursive: true });
    await world.ok("task", "clean");
    assert.deepEqual(sparesOf(world), []);
  },
);

repositoryTest("a pool starts the longest chain first, and `task next` the lowest id", async (world, _, shared) => {
  const add = (title, ...flags) => world.ok("task", "add", title, "--label", "mine", ...flags);
  for (const title of ["taken", "leaf", "short", "long", "dead end"]) await add(title);
  await add("after short", "--after", 3);
  await add("after long", "--after", 4);
  await add("last", "--after", 7);
  for (const after of [5, 9, 10]) await world.ok("task", "drop", await add("dropped", "--after", after));
  await add("urgent", "--priority", 1, "--after", 1);
  assert.equal((await world.json("task", "next")).title, "taken");
  await world.ok("task", "done", 1);
  await world.ok("work", "--label", "mine", ...script('echo "$ROOST_TASK_TITLE" >> "$SHARED/order"'));
  assert.deepEqual(linesOf(shared, "order").slice(0, 5), ["urgent", "long", "short", "after long", "leaf"]);
});

repositoryTest("tasks that touch the same files are kept apart while other work is ready", async (world, _, shared) => {
  for (const glob of ["src/api", "src/**/*.ts", "docs/*.md"]) await world.ok("task", "add", "Edit", "--touches", glob);
  await world.ok(
    "work",
    "-j",
    2,
    "--detach",
    ...script(`touch "$SHARED/$ROOST_TASK_ID"; ${awaitFile("go-$ROOST_TASK_ID")}`),
  );
  await Promise.all([appears(shared, "1"), appears(shared, "3")]);
  assert.deepEqual((await world.json("task", "list", "--state", "ready")).map(({ touches }) => touches), [[
    "src/**/*.ts",
  ]]);
  shared.write({ "go-3": "" });
  await appears(shared, "2");
  assert.equal((await world.json("task", "edit", 2, "--touches", "")).touches, undefined);
});

repositoryTest("the files of earlier attempts keep tasks apart too", async (world, _, shared) => {
  await addTasks(world, 3);
  await world.ok("work", "--worktree", ...script('echo $ROOST_TASK_ID > "$((ROOST_TASK_ID / 3)).txt"'));
  for (const id of [1, 2, 3]) await world.ok("task", "back", id, "Again");
  await world.ok("work", "-j", 2, "--detach", ...script(`touch "$SHARED/$ROOST_TASK_ID"; ${awaitFile("go")}`));
  await Promise.all([appears(shared, "1"), appears(shared, "3")]);
});

repositoryTest("two running attempts that change one file are shown", async (world, _, shared) => {
  await addTasks(world, 2);
  const edit = `echo $ROOST_TASK_ID >> a.txt; ${WRITE}; [ $ROOST_TASK_ID = 1 ] || git commit -qam Mine; ${
    awaitFile("go")
  }`;
  const work = world.start("work", "-j", 2, "--worktree", ...script(edit));
  await until("the pool says so", () => work.stdout.includes("#1 Task 2 is changing a.txt too"));
  assert.deepEqual((await world.json("task", "show", 2)).overlaps, [{ task: 1, files: ["a.txt"] }]);
  shared.write({ go: "" });
  await reaches(world, 1, "review");
  assert.deepEqual((await world.json("task", "show", 2)).overlaps, []);
});

/** Task 2 is checked on top of task 1. `second` is the rest of its script. */
async function workBehindAnother(world, verify, second, ...flags) {
  await addTasks(world, 2);
  const work = `${IN_ORDER}; ${WRITE}; [ $ROOST_TASK_ID = 1 ] || { echo >> "$SHARED/runs"; ${second}; }`;
  const check = `${NOTE}; ${MARK}; ${awaitFile("checking-2")}; ${verify}`;
  await world.run("work", "-j", 2, "--merge", ...flags, "--verify", check, ...script(work));
  return await world.json("task", "show", 2);
}

repositoryTest("a change that fails on top of another goes back with no further check", async (world, _, shared) => {
  const second = "if [ $ROOST_TASK_ATTEMPT = 1 ]; then touch bug; else rm bug; fi";
  assert.equal((await workBehindAnother(world, "[ ! -e bug ]", second)).state, "done");
  assert.deepEqual(linesOf(shared, "checks").filter((files) => files.includes("2")), ["1 2", "1 2"]);
});

repositoryTest("a change that is broken by itself gets no more runs than its attempts", async (world, _, shared) => {
  assert.equal((await workBehindAnother(world, "[ ! -e bug ]", "touch bug", "--attempts", 2)).state, "failed");
  assert.equal(linesOf(shared, "runs").length, 2);
});

repositoryTest("a failure that another change caused is never counted later", async (world, _, shared) => {
  const second = "case $ROOST_TASK_ATTEMPT in 1) touch rival ;; 2) mv rival bug ;; *) rm bug ;; esac";
  const verify = "[ ! -e bug ] && ! ls 1.txt rival";
  assert.equal((await workBehindAnother(world, verify, second, "--attempts", 2)).state, "done");
  assert.equal(linesOf(shared, "runs").length, 3);
});

repositoryTest(
  "a clerk that is killed while it checks ahead costs no attempt and lands nothing red",
  async (world, repo, shared) => {
    await addTasks(world, 3);
    const verify = `${MARK}; ${awaitFile("go")}; [ ! -e 2.txt ]`;
    await world.ok(
      "work",
      "--detach",
      "-j",
      3,
      "--merge",
      "--attempts",
      1,
      "--verify",
      verify,
      ...script(`${IN_ORDER}; ${WRITE}`),
    );
    await appears(shared, "checking-3");
    await killClerk(world);
    shared.write({ go: "" });
    for (const [id, state] of [[1, "done"], [2, "failed"], [3, "done"]]) await reaches(world, id, state);
    assert.equal(repo.git("log", "--format=%s"), "Part 3\nPart 1\nStart");
  },
);

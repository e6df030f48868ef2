import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { reaches, repositoryTest, script, workTask } from "../support/repository_world.ts";
import { until } from "../support/until.ts";

const WORK = 'echo $ROOST_TASK_ID >> "$SHARED/runs"; echo x > "$ROOST_TASK_ID.txt"; echo "Did $ROOST_TASK_ID"';
const linesOf = (shared, name) => readFileSync(join(shared.cwd, name), "utf8").split("\n").slice(0, -1);
const noticesOf = async (world) =>
  (await world.json("inbox")).filter(({ kind }) => kind === "notice").map(({ text }) => text);
const untilPaused = (world) => until("the pool pauses", async () => (await world.json("pool", "list"))[0]?.pool.paused);

repositoryTest(
  "a forgotten --setup stops the pool, uses no attempt and repeats no work",
  async (world, repo, shared) => {
    repo.commit({ ".gitignore": "tool\n" }, "Ignore");
    for (let number = 1; number <= 6; number++) await world.ok("task", "add", `Part ${number}`);
    const flags = ["work", "-j", 2, "--merge", "--attempts", 1, "--verify", "./tool"];
    const first = await world.run(...flags, ...script(WORK));
    assert.equal(first.code, 1);
    assert.match(first.stdout, /cannot run in a clean checkout of main: .*tool.*--setup/);
    await until("all are open", async () => (await world.json("task", "list", "--state", "open")).length === 6);
    assert.deepEqual((await world.json("task", "list")).map(({ attempts }) => attempts), Array(6).fill(0));
    assert.equal((await noticesOf(world)).length, 1);

    await world.ok(...flags, "--setup", "echo true > tool; chmod +x tool", ...script(WORK));
    assert.deepEqual(linesOf(shared, "runs").sort(), ["1", "2", "3", "4", "5", "6"]);
    assert.equal((await world.json("task", "show", 1)).result, "Did 1");
    assert.match(repo.git("log", "--format=%B", "--", "1.txt"), /^Part 1\n\nDid 1\n\nRoost-Task: 1$/);
  },
);

repositoryTest(
  "a setup that fails on the bare base pauses the pool before any worker runs",
  async (world, _, shared) => {
    await world.ok("task", "add", "Feature");
    const setup = 'echo Installing; [ -e "$SHARED/online" ] || { echo "error: no route to host"; echo Bye; exit 1; }';
    await world.ok("work", "--detach", "--merge", "--setup", setup, ...script(WORK));
    assert.match(await untilPaused(world), /setup command fails in a clean checkout of main: error: no route to host/);
    assert.equal((await world.json("task", "show", 1)).attempts, 0);
    shared.write({ online: "" });
    await world.ok("pool", "resume", 1);
    await reaches(world, 1, "done");
    assert.deepEqual(linesOf(shared, "runs"), ["1"]);
  },
);

repositoryTest("a note that comes while checked work waits is heard by a worker", async (world, _, shared) => {
  await world.ok("task", "add", "Feature");
  await world.ok(
    "work",
    "--detach",
    "--merge",
    "--verify",
    '"$SHARED/tool"',
    ...script(`${WORK}; cat > "$SHARED/brief"`),
  );
  await untilPaused(world);
  await world.ok("task", "note", 1, "Use tabs");
  shared.write({ tool: "#!/bin/sh\n" }, 0o755);
  await world.ok("pool", "resume", 1);
  await reaches(world, 1, "done");
  assert.match(linesOf(shared, "brief").join("\n"), /Use tabs/);
});

repositoryTest("a task that breaks setup is to blame, and its worker gets to mend it", async (world) => {
  const work = 'if [ -e broken ]; then grep -q "Setup failed" && rm broken; else touch broken; fi; echo x > b.txt';
  const task = await workTask(world, work, "--merge", "--setup", "[ ! -e broken ]", "--verify", "true");
  assert.deepEqual([task.state, task.attempts], ["done", 2]);
  assert.deepEqual(await noticesOf(world), []);
});

repositoryTest(
  "a base that fails too is checked once, and told of in the brief and once in the inbox",
  async (world, _, shared) => {
    for (const title of ["One", "Two"]) await world.ok("task", "add", title);
    const verify =
      '[ "$(ls)" != a.txt ] || echo base >> "$SHARED/checks"; [ -e fix ] || { echo "FAIL: sums"; exit 1; }';
    const work = `${WORK}; if grep -q "base main fails this check too.*FAIL: sums"; then touch fix; fi`;
    await world.ok("work", "-j", 2, "--merge", "--verify", verify, ...script(work));
    assert.deepEqual(linesOf(shared, "checks"), ["base"]);
    const notices = await noticesOf(world);
    assert.equal(notices.length, 1);
    assert.match(notices[0], /base main fails the check by itself.*FAIL: sums/);
  },
);

repositoryTest("a failure is summed up by its error, which the brief has however long the output", async (world) => {
  const verify =
    '[ -e b.txt ] || exit 0; seq 5000; echo "not ok 7 - sums add up"; echo "  expected: 4"; seq 5000; exit 1';
  await world.ok("task", "add", "Feature");
  const { stdout } = await world.run("work", "--merge", "--attempts", 1, "--verify", verify, ...script("touch b.txt"));
  assert.match(stdout, /✗ #1 Feature: The verify command failed \(exit code 1\): not ok 7 - sums add up/);
  assert.match((await world.json("task", "show", 1)).reason, /expected: 4[^]*\n5000$/);
  assert.match(await world.ok("inbox"), /not ok 7 - sums add up/);
  assert.match(await world.ok("task", "list", "--state", "failed"), /not ok 7/);
});

const PYTHON_LACKS = `echo "ModuleNotFoundError: No module named 'calc'"`;
for (
  const [what, title, files, says] of [
    [
      "a declared package",
      "Use calc",
      { "package.json": '{ "devDependencies": { "calc": "^5" } }' },
      `echo "Error: Cannot find module 'calc/sum'"`,
    ],
    ["a module that no task names", "Recalculate", {}, PYTHON_LACKS],
  ]
) {
  repositoryTest(`the lack of ${what} stops the pool and uses no attempt`, async (world, repo) => {
    repo.commit({ "b.txt": "", ...files });
    await world.ok("task", "add", title);
    const { stdout } = await world.run("work", "--merge", "--verify", `${says}; exit 1`, ...script(WORK));
    assert.match(stdout, /lacks the module calc.*--setup/);
    const { state, attempts } = await world.json("task", "show", 1);
    assert.deepEqual([state, attempts], ["open", 0]);
  });
}

repositoryTest("a plan that is to write the missing module runs", async (world, repo) => {
  repo.commit({ "pyproject.toml": '[project]\nname = "calc"\n' });
  await world.ok("task", "add", "Write calc");
  const work = `${WORK}; [ $ROOST_TASK_ATTEMPT = 1 ] || touch calc.py`;
  await world.ok("work", "--merge", "--verify", `[ -e calc.py ] || { ${PYTHON_LACKS}; exit 1; }`, ...script(work));
});

repositoryTest("a setup that begins to fail after the base has passed uses no attempt", async (world) => {
  await world.ok("task", "add", "One");
  await world.ok("task", "add", "Two", "--after", 1);
  const work = `${WORK}; [ $ROOST_TASK_ID = 1 ] || touch "$SHARED/offline"`;
  const gate = ["--merge", "--attempts", 1, "--setup", '[ ! -e "$SHARED/offline" ]', "--verify", "true"];
  assert.match((await world.run("work", ...gate, ...script(work))).stdout, /setup command fails in a clean checkout/);
  const { state, attempts } = await world.json("task", "show", 2);
  assert.deepEqual([state, attempts], ["open", 0]);
});

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { needingSandbox } from "../sandbox/support.ts";
import { taskOf, untilSession, useModel } from "../support/model/agent_world.ts";
import { REPLY_COST_USD } from "../support/model/server.ts";
import { repositoryTest, script } from "../support/repository_world.ts";
import { until } from "../support/until.ts";
import { isPlanner, planned, propose, shapeOf, toolResults } from "./support.ts";

repositoryTest(
  "with pi, a goal becomes an approved plan, the reviewer has one task mended, and all of it lands",
  async (world, repo) => {
    await using model = useModel(world, (request) => {
      const { said, prompt, results: { length: step }, tools } = request;
      if (isPlanner(request)) {
        const ask = { tool: "plan_ask", args: { questions: ["Which database?", "With docs?"] } };
        if (!prompt.includes("SQLite")) return [ask][step];
        return [
          ask,
          propose({ ...planned("schema"), accept: [] }),
          propose(planned("schema", "api"), planned("api", "schema", "nothing")),
          propose(planned("api", "schema"), planned("schema"), planned("docs")),
        ][step];
      }
      if (tools.includes("review_verdict")) {
        return [{ tool: "review_verdict", args: { approve: prompt.includes("\n+right"), reason: "I read it" } }][step];
      }
      const file = /Make (\w+\.txt)/.exec(said)[1];
      const word = file === "schema.txt" && !prompt.includes("sent it back") ? "wrong" : "right";
      return [{ shell: `echo ${word} > ${file}` }, { tool: "task_done", args: { id: taskOf(request) } }][step];
    });
    assert.match(await world.ok("plan", "Keep notes", "--agent", "pi"), /asks:\s+1. Which database\?\s+2. With docs\?/);
    const shown = await world.ok("plan", "change", "SQLite, and yes");
    assert.match(shown, /accept: api.txt says right[^]*#1 Write api\n╰─.*#2 Write schema[^]*roost plan approve 1/);
    const [, second, schema, loop] = toolResults(model.requests.at(-1));
    assert.match(second, /had your round/);
    assert.match(schema, /tasks.0.accept.*needs a criterion/);
    assert.match(loop, /loop.*schema → api → schema\n"api" waits on "nothing"/);

    const idle = await world.run("work", "--no-worktree", ...script("touch worked"));
    assert.match(idle.stdout + idle.stderr, /Plan 1 awaits your approval, and nothing/);
    assert.deepEqual((await world.json("task", "list")).map(({ attempts }) => attempts), [0, 0, 0]);
    assert.deepEqual((await world.json("inbox")).map(({ kind }) => kind), ["plan"]);
    await untilSession(world, (await world.json("plan", "show")).session, "idle");

    assert.match(await world.ok("plan", "approve"), /Plan 1 is approved/);
    await world.ok("work", "-j", 2, "--agent", "pi", "--review-agent", "pi", "--verify", "test -e a.txt", "--merge");
    assert.deepEqual(["schema", "api", "docs"].map((key) => repo.read(`${key}.txt`)), Array(3).fill("right\n"));
    assert.match(repo.git("log", "--reverse", "--format=%s"), /Write schema[^]*Write api/);
    const tasks = await world.json("task", "list", "--state", "done");
    assert.deepEqual(tasks.map(({ id, state, attempts }) => `${id} ${state} ${attempts}`).sort(), [
      "1 done 1",
      "2 done 2",
      "3 done 1",
    ]);
    assert.match(model.requests.find(taskOf).said, /> Keep notes[^]*> One file for each[^]*says right/);
    const { planning } = await world.json("cost");
    assert.equal(Math.round(planning.costUsd / REPLY_COST_USD), model.requests.filter(isPlanner).length);
    assert.deepEqual([await world.json("inbox"), await world.json("plan", "list")], [[], []]);
  },
);

async function readsAndChangesNothing(world, repo) {
  await using model = useModel(world, ({ results }) =>
    [
      {
        shell:
          "cat a.txt new.txt; git log --format=%s; env; grep -q DISABLE_COMPILE_CACHE /proc/$PPID/environ && echo Uncached",
      },
      { shell: "echo mine > a.txt; touch made; git commit -qam Mine; git branch mine" },
      { shell: "roost task add Unapproved; roost plan approve 1" },
      propose(planned("one")),
    ][results.length]);
  repo.write({ "new.txt": "uncommitted\n", "spec.md": "\uFEFF# The spec\r\nKeep notes\r\n" });
  const stateOfRepository = () => [repo.git("status", "--short"), repo.git("for-each-ref"), repo.read("a.txt")];
  const before = stateOfRepository();
  const { code, stderr } = await world.run("plan", "--file", "spec.md", "--agent", "pi");
  assert.equal(code, 0, stderr);
  assert.match(model.requests[0].prompt, /from spec.md\n\n> # The spec\n> Keep notes$/);
  const [read, , refused] = toolResults(model.requests.at(-1));
  assert.match(read, /one\nuncommitted\nStart/);
  assert.doesNotMatch(read, /NODE_DISABLE_COMPILE_CACHE/);
  assert.equal(refused.match(/a planner/gi).length, 2, refused);
  assert.deepEqual(stateOfRepository(), before);
  assert.deepEqual((await world.json("task", "list")).map(({ title }) => title), ["Write one"]);
  return stderr + read;
}

needingSandbox(() =>
  repositoryTest(
    "a planner reads the repository as it stands, and changes neither it nor the board",
    async (...args) => {
      const output = await readsAndChangesNothing(args[0], args[1]);
      assert.doesNotMatch(output, /No sandbox/);
      // pi would be slow to stop, since it writes its cache as it exits.
      if (Deno.build.os === "linux") assert.match(output, /^Uncached$/m);
    },
  )
);

needingSandbox(() =>
  repositoryTest("no planner, reviewer or session is confined beside a login in git's config", async (world, repo) => {
    await using model = useModel(world, ({ results }) => [propose(planned("one"))][results.length]);
    repo.git("config", "remote.origin.url", "https://me:secret@host.invalid/app.git");
    const plan = ["plan", "Keep notes", "--agent", "pi"];
    for (
      const command of [
        plan,
        ["work", "--review-agent", "pi", ...script("true")],
        ["run", "--sandbox", ...script("true")],
        ["schedule", "add", "nightly", "every 1h", "--sandbox", ...script("true")],
      ]
    ) assert.match((await world.run(...command)).stderr, /holds a login/, command[0]);
    assert.deepEqual(model.requests, []);
    await world.ok(...plan, "--no-sandbox");
    assert.deepEqual(shapeOf(await world.json("plan", "show")), ["one"]);
  })
);

repositoryTest(
  "where no sandbox can start, a planner reads a copy that is thrown away",
  async (world, repo, shared) => {
    shared.write({ "bin/bwrap": "#!/bin/sh\necho Not here >&2; exit 1\n" }, 0o755);
    world.env.PATH = `${shared.cwd}/bin:${world.env.PATH}`;
    assert.match(await readsAndChangesNothing(world, repo), /No sandbox can start, so the planner reads a copy/);
    const copy = `${world.home.sessionFolder((await world.json("plan", "show")).session)}/copy`;
    assert.ok(existsSync(copy));
    await world.ok("plan", "drop");
    await until("the copy is gone", () => !existsSync(copy));
  },
);

repositoryTest("a plan outlives the daemon and its planner, and keeps the user's edits", async (world) => {
  const killed = Promise.withResolvers();
  await using model = useModel(world, async ({ prompt, results }) => {
    await killed.promise;
    if (!prompt.includes("Add docs")) return [propose(planned("one"), planned("two", "one"))][results.length];
    const { tasks } = results.length === 2 ? JSON.parse(results[1]) : { tasks: [] };
    return [propose(planned("docs")), { tool: "plan_show" }, propose(...tasks, planned("docs", "one"))][results.length];
  });
  const planning = world.start("--json", "plan", "Keep notes", "--agent", "pi");
  await until("the model thinks", () => model.requests.length === 1);
  await world.killDaemon();
  killed.resolve();
  const first = JSON.parse((await planning.ended).stdout);
  assert.deepEqual([first.state, shapeOf(first)], ["proposed", ["one", "two<one"]]);

  const text = await world.ok("plan", "show", "--markdown");
  const edit = (input) => world.run("plan", "edit", "--file", "-", { input });
  assert.match((await edit(text.replace("- after:\n", "- after: two\n"))).stderr, /loop.*one → two → one/);
  assert.match((await edit(text.replace("`two.txt`", "../two"))).stderr, /In "Write two", "touches".*relative/);
  const edited = `${text.split("## Write two")[0].replace("Write one", "Write first")}## Mine\n- after: one
- accept: It is mine\n\nBy hand`;
  assert.equal((await edit(edited.replaceAll("\n", "\r\n"))).code, 0);
  assert.match((await edit(text)).stderr, /has changed since you read it/);

  await untilSession(world, first.session, "idle");
  await world.ok("shutdown");
  const last = await world.json("plan", "change", "Add docs");
  assert.match(model.requests.at(-1).said, /Keep notes[^]*Add docs/);
  assert.match(model.requests.at(-1).results[0], /The user has edited the plan/);
  assert.deepEqual(shapeOf(last), ["one", "mine<one", "docs<one"]);
  assert.deepEqual(last.tasks.map(({ id, title, detail }) => `${id} ${title}: ${detail}`), [
    "1 Write first: Make one.txt",
    "3 Mine: By hand",
    "4 Write docs: Make docs.txt",
  ]);
  assert.equal((await world.json("task", "show", 2)).state, "dropped");

  await world.ok("task", "approve", 1);
  assert.deepEqual(shapeOf(await world.json("plan", "show")), ["mine<#1", "docs<#1"]);
  assert.deepEqual((await world.json("task", "approve", "--all")).map(({ id }) => id), [3, 4]);
  assert.equal((await world.json("plan", "show", 1)).state, "approved");
  await untilSession(world, first.session, ({ endedAt }) => endedAt !== null);
  assert.equal(await world.ok("task", "approve", "--all"), "No task awaits approval");
});

repositoryTest(
  "a plan for a repository with no commit is not approved while it waits on a dropped task",
  async (world, _, shared) => {
    await using _model = useModel(
      world,
      ({ results }) => [propose(planned("one"), planned("two", "one"), planned("three"))][results.length],
    );
    shared.git("init", "-q");
    shared.write({ "deep/file": "" });
    world.cwd = `${shared.cwd}/deep`;
    await world.ok("plan", "Keep notes", "--agent", "pi");
    await world.ok("task", "drop", 1);
    assert.match((await world.run("plan", "approve")).stderr, /Task 2 waits on task 1, which is dropped/);
    await world.ok("task", "approve", 3);
    assert.match(await world.ok("plan", "drop"), /The tasks that you approved stay/);
    assert.deepEqual((await world.json("task", "list")).map(({ id, phase }) => [id, phase]), [[3, "ready"]]);
  },
);

repositoryTest("a planner that only talks is reminded once, and bad input starts none", async (world, repo, shared) => {
  await using model = useModel(world, () => ({ text: "I would \x1b[31mrather not" }));
  repo.write({ "empty.md": " \n" });
  for (
    const [args, error] of [
      [[], /either a goal/],
      [["aprove"], /Did you mean `roost plan approve`/],
      [["--file", "none.md"], /no file none.md/],
      [["--file", "empty.md"], /empty.md is empty/],
      [["Keep notes", "--agent", "nobody"], /nobody/],
      [["Keep notes", { cwd: shared.cwd }], /git init/],
      [["approve"], /No plan is open/],
    ]
  ) assert.match((await world.run("plan", ...args)).stderr, error);
  assert.deepEqual(await world.json("ps"), []);

  const { code, stdout } = await world.run("plan", "Keep notes", "--agent", "pi");
  assert.deepEqual([code, model.requests.length, stdout.includes("\x1b")], [1, 2, false]);
  assert.match(stdout, /proposed nothing: I would .*rather not/);
  assert.match((await world.run("plan", "approve")).stderr, /has no tasks yet/);
  assert.match(await world.ok("plan", "drop"), /Plan 1 is dropped/);
  assert.deepEqual(await world.json("inbox"), []);
});

repositoryTest("a planner stops at its budget, and goes on only with a larger one", async (world) => {
  await using model = useModel(
    world,
    ({ prompt, results }) =>
      prompt.includes("Go on now") ? [propose(planned("one"))][results.length] : { shell: "true" },
  );
  const budget = 1.5 * REPLY_COST_USD;
  const { code, stdout } = await world.run("plan", "Keep notes", "--agent", "pi", "--budget", budget);
  assert.deepEqual([code, stdout.includes(`its budget of ${budget} USD is spent`)], [1, true]);
  assert.match(stdout, /roost plan change 1 TEXT --budget/);
  const asked = model.requests.length;
  assert.match((await world.run("plan", "change", "Go on now")).stderr, /has spent its budget.*--budget/);
  assert.match((await world.run("plan", "change", "Go on now", "--budget", budget)).stderr, /Give a larger one/);
  const { session } = await world.json("plan", "show");
  await world.ok("respawn", session);
  await untilSession(world, session, "stopped");
  assert.equal(model.requests.length, asked);
  assert.deepEqual(shapeOf(await world.json("plan", "change", "Go on now", "--budget", 5)), ["one"]);

  const free = await world.run("plan", "Keep more", "--agent", "pi", "--model", "scripted/free", "--budget", 5);
  assert.match(free.stdout, /pi reports no cost/);
});

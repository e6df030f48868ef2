import assert from "node:assert/strict";
import { existsSync, renameSync, rmSync } from "node:fs";
import { killClerkAndDaemon } from "../support/clerk.ts";
import { addRemote } from "../support/remote.ts";
import { appears, awaitFile, reaches, repositoryTest, script, workTask } from "../support/repository_world.ts";
import { until } from "../support/until.ts";

const WRITE = 'echo x > "$ROOST_TASK_ID.txt"; echo >> "$SHARED/runs"';
const subjects = (place) => place.git("log", "--format=%s", "main").split("\n");
const hookOf = (origin, name, text) => origin.write({ [`hooks/${name}`]: `#!/bin/sh\n${text}\n` }, 0o755);

repositoryTest("nothing is pushed by default, and --push needs an upstream that answers", async (world, repo) => {
  assert.match((await world.run("work", "--push", ...script(WRITE))).stderr, /main has no upstream.*git push -u/);
  const { origin } = addRemote(world, repo);
  await workTask(world, WRITE, "--merge");
  assert.deepEqual(subjects(origin), ["Start"]);
  renameSync(origin.cwd, `${origin.cwd}.away`);
  assert.match((await world.run("work", "--push", ...script(WRITE))).stderr, /Cannot fetch main from origin: /);
});

repositoryTest(
  "a task starts from the upstream, and is verified again when a teammate is faster",
  async (world, repo, shared) => {
    const { origin, pushAsTeammate } = addRemote(world, repo);
    await world.ok("task", "add", "First");
    await world.ok("task", "add", "Second", "--after", 1);
    pushAsTeammate({ early: "" }, "Early");
    const verify = `echo $(ls) >> "$SHARED/checks"; ${awaitFile("go")}`;
    const work = world.start("work", "--push", "--merge", "--verify", verify, ...script(`test -e early && ${WRITE}`));
    await appears(shared, "checks");
    pushAsTeammate({ late: "" }, "Late");
    shared.write({ go: "" });
    assert.equal((await work.ended).code, 0, work.stdout);
    assert.deepEqual(subjects(origin), ["Second", "First", "Late", "Early", "Start"]);
    assert.equal(shared.read("checks"), "1.txt a.txt early\n1.txt a.txt early late\n1.txt 2.txt a.txt early late\n");
    assert.deepEqual([subjects(repo), repo.git("status", "--porcelain")], [subjects(origin), ""]);
    assert.equal(origin.git("for-each-ref", "--format=%(refname)"), "refs/heads/main");
  },
);

repositoryTest(
  "the user's unpushed commits are never published, even if a worker takes them in",
  async (world, repo) => {
    const { origin } = addRemote(world, repo);
    repo.commit({ private: "" }, "Private");
    const mine = repo.git("rev-parse", "HEAD");
    const flags = ["--push", "--merge", "--attempts", 1];
    assert.equal((await workTask(world, `git merge -q main && ${WRITE}`, ...flags)).state, "done");
    const { state, reason } = await workTask(world, `git merge -q --no-edit ${mine} && ${WRITE}`, ...flags);
    assert.equal(state, "failed");
    assert.match(reason, /not pushed/);
    assert.deepEqual([origin.git("ls-tree", "--name-only", "main"), repo.git("rev-parse", "HEAD")], [
      "1.txt\na.txt",
      mine,
    ]);
  },
);

repositoryTest("a commit that was removed from the upstream does not come back", async (world, repo) => {
  const { origin, pushAsTeammate } = addRemote(world, repo);
  pushAsTeammate({ secret: "" }, "Oops");
  const rewind = `git -C "${origin.cwd}" update-ref refs/heads/main ${repo.git("rev-parse", "HEAD")}`;
  await workTask(world, WRITE, "--push", "--merge", "--verify", rewind);
  assert.deepEqual(subjects(origin), ["Feature", "Start"]);
});

repositoryTest(
  "a refused push is explained once, and costs no attempt and no second run",
  async (world, repo, shared) => {
    const { origin } = addRemote(world, repo);
    hookOf(origin, "pre-receive", "echo main is protected >&2; exit 1");
    for (const title of ["One", "Two"]) await world.ok("task", "add", title);
    const work = `${WRITE}; until [ $(wc -l < "$SHARED/runs") -ge 2 ]; do sleep 0.02; done`;
    await world.ok("work", "-j", 2, "--push", "--merge", "--attempts", 1, "--detach", ...script(work));
    await until(
      "both are open again",
      async () =>
        existsSync(`${shared.cwd}/runs`) && (await world.json("task", "list", "--state", "ready")).length === 2,
    );
    const notices = await world.json("inbox");
    assert.equal(notices.length, 1);
    assert.match(notices[0].text, /origin refused the push to main: .*main is protected/);
    rmSync(`${origin.cwd}/hooks/pre-receive`);
    await world.ok("pool", "resume", 1);
    await world.ok("task", "wait", 1, 2);
    assert.deepEqual([subjects(origin).length, shared.read("runs")], [3, "\n\n"]);
  },
);

repositoryTest("a remote that wants a password is never answered by a prompt", async (world, repo, shared) => {
  addRemote(world, repo);
  const ask = () => new Response(null, { status: 401, headers: { "www-authenticate": "Basic" } });
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ask);
  repo.git("config", "remote.origin.pushurl", `http://127.0.0.1:${server.addr.port}/repo.git`);
  shared.write({ askpass: '#!/bin/sh\ntouch "$SHARED/asked"\n' }, 0o755);
  Object.assign(world.env, {
    GIT_ASKPASS: `${shared.cwd}/askpass`,
    SSH_ASKPASS: `${shared.cwd}/askpass`,
    no_proxy: "*",
  });
  await workTask(world, WRITE, "--push");
  const { code, stderr } = await world.run("task", "merge", 1);
  assert.deepEqual([code, existsSync(`${shared.cwd}/asked`)], [4, false]);
  assert.match(stderr, /stays in review.*could not read Username/);
});

repositoryTest(
  "a push lands once when the clerk and the daemon are killed in the middle of it",
  async (world, repo, shared) => {
    const { origin } = addRemote(world, repo);
    hookOf(origin, "post-receive", `echo >> "$SHARED/pushes"; ${awaitFile("go")}`);
    await world.ok("task", "add", "Feature");
    await world.ok("work", "--push", "--merge", "--detach", ...script(WRITE));
    await appears(shared, "pushes");
    await killClerkAndDaemon(world);
    shared.write({ go: "" });
    await reaches(world, 1, "done");
    assert.deepEqual([subjects(origin), subjects(repo), shared.read("pushes")], [["Feature", "Start"], [
      "Feature",
      "Start",
    ], "\n"]);
  },
);

repositoryTest("work that began without --push goes upstream under a pool that has it", async (world, repo) => {
  const { origin } = addRemote(world, repo);
  repo.commit({ private: "" }, "Private");
  await workTask(world, WRITE, "--worktree");
  await world.ok("task", "back", 1, "Again");
  await world.ok("work", "--push", "--merge", ...script(WRITE));
  assert.deepEqual([origin.git("ls-tree", "--name-only", "main"), subjects(repo)], ["1.txt\na.txt", [
    "Private",
    "Start",
  ]]);
});

repositoryTest("a --merge that was given without --push pushes nothing unreviewed", async (world, repo) => {
  const { origin } = addRemote(world, repo);
  await workTask(world, WRITE, "--push");
  await world.ok("task", "back", 1, "Again");
  await world.ok("work", "--merge", ...script(WRITE));
  assert.deepEqual([(await world.json("task", "show", 1)).state, subjects(origin)], ["review", ["Start"]]);
  await world.ok("task", "merge", 1);
  assert.equal(subjects(origin).length, 2);
});

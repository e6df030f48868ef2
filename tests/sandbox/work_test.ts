import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { taskOf, untilAsked, useModel } from "../support/model/agent_world.ts";
import { needingProgram } from "../support/needs.ts";
import { appears, awaitFile, repositoryTest, script, workTask } from "../support/repository_world.ts";
import { Checkout } from "../support/scratch_repository.ts";
import { until } from "../support/until.ts";
import { needingSandbox, sandboxTest } from "./support.ts";

const WRITE = "echo x > x.txt";

needingSandbox(() => {
  for (const runtime of ["binary", "deno"]) {
    sandboxTest("git works inside, and a daemon kill interrupts nothing", async (world, repo, shared) => {
      await world.ok("task", "add", "Feature");
      const work = `${WRITE} && git add . && git stash -q && git stash pop -q && git commit -qam Mine && git log &&
        touch "$SHARED/started" && ${awaitFile("go")} && roost task done 1 --result Finished`;
      const pool = world.start("work", "--sandbox", "--merge", "--verify", "git diff --quiet HEAD", ...script(work));
      await appears(shared, "started");
      await world.killDaemon();
      shared.write({ go: "" });
      assert.equal((await pool.ended).code, 0, pool.stdout);
      const { result, attempts } = await world.json("task", "show", 1);
      assert.deepEqual([result, attempts, repo.read("x.txt")], ["Finished", 1, "x\n"]);
    }, runtime);
  }

  sandboxTest("stop lets a confined program clean up", async (world, _, shared) => {
    const work = `trap 'sleep 0.2; touch "$SHARED/tidy"; exit' TERM; touch "$SHARED/up"; while :; do sleep 0.02; done`;
    const id = await world.ok("run", "--sandbox", ...script(work));
    await appears(shared, "up");
    assert.match(await world.ok("ps"), /SANDBOX[^]* on /);
    await world.ok("stop", id);
    await world.run("wait", id);
    assert.ok(existsSync(`${shared.cwd}/tidy`));
  });

  needingProgram("npm", "apt-get install npm", () => {
    sandboxTest("npm ci and npm test work inside, through the user's cache", async (world, repo, shared, user) => {
      const npm = (cwd, ...words) => world.spawn(["npm", "--offline", ...words], { cwd }).ended;
      shared.write({ "package.json": '{"name":"two","version":"1.0.0"}', "index.js": "module.exports = 2" });
      await npm(shared.cwd, "pack", "--pack-destination", repo.cwd);
      const test = "node -e \"process.exit(require('two') - require('./sum'))\"";
      repo.write({ "package.json": JSON.stringify({ scripts: { test } }), ".gitignore": "node_modules\n" });
      await npm(repo.cwd, "install", "--package-lock-only", "./two-1.0.0.tgz");
      repo.commit({}, "Depend");
      Deno.removeSync(`${user.cwd}/.npm`, { recursive: true });
      const flags = ["--sandbox", "--merge", "--setup", "npm ci --offline", "--verify", "npm test"];
      const { state, reason } = await workTask(world, "echo 'module.exports = 1 + 1' > sum.js", ...flags);
      assert.equal(state, "done", reason);
      assert.ok(existsSync(`${user.cwd}/.npm/_cacache`));
    });
  });

  needingProgram("ssh-keygen", "apt-get install openssh-client", () => {
    sandboxTest("what lands is signed, though the worker never had the key", async (world, repo, _, user) => {
      user.write({ ".ssh/config": "" });
      const key = `${user.cwd}/.ssh/id`;
      await world.spawn(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key]).ended;
      for (const pair of [["gpg.format", "ssh"], ["user.signingKey", key], ["commit.gpgSign", "true"]]) {
        repo.git("config", ...pair);
      }
      const work = `! cat ${key} && for name in b c; do echo > $name; git add .; git commit -qm $name; done`;
      assert.equal((await workTask(world, work, "--sandbox", "--merge")).state, "done");
      const commits = repo.git("rev-list", "main", "--min-parents=1").split("\n");
      assert.deepEqual(commits.map((id) => /^gpgsig/m.test(repo.git("cat-file", "commit", id))), [true]);
      assert.equal(repo.git("ls-files"), "a.txt\nb\nc");
    });
  });

  needingProgram("git-lfs", "apt-get install git-lfs", () => {
    sandboxTest("large files are read and written inside", async (world, repo) => {
      repo.git("lfs", "install", "--local");
      repo.git("lfs", "track", "*.bin");
      repo.commit({ "old.bin": "old" }, "Track");
      const flags = ["--sandbox", "--merge", "--verify", "grep -x oldnew new.bin"];
      const { state, reason } = await workTask(world, "{ cat old.bin; echo new; } > new.bin", ...flags);
      assert.equal(state, "done", reason);
      assert.match(repo.git("show", "main:new.bin"), /^version https:/);
      assert.equal(repo.read("new.bin"), "oldnew\n");
    });
  });

  repositoryTest("by default, real pi can do nothing as the user, and still lands its task", async (world, repo) => {
    const bare = 'env -i PATH="$PATH" HOME="$HOME"';
    await using model = useModel(world, (request) =>
      taskOf(request) && [
        { shell: "cat ~/.ssh/id_ed25519" },
        { shell: `echo spoilt >> "${repo.cwd}/a.txt"` },
        { tool: "ask", args: { question: "May I?", waitMs: 0 } },
        { shell: `${bare} setsid -w roost reply $ROOST_SESSION yes` },
        { shell: `${bare} ${world.program[0]} run -- touch "$HOME/escaped"` },
        { tool: "ask", args: { question: "Done?" } },
        { shell: WRITE },
        { tool: "task_done", args: { id: 1 } },
      ][request.results.length]);
    new Checkout(world.env.HOME).write({ ".ssh/id_ed25519": "PRIVATE" });
    await world.ok("task", "add", "Feature");
    const work = world.start("work", "--agent", "pi");
    const { session } = await untilAsked(world);
    const asked = async () => (await world.json("inbox")).map(({ text }) => text).sort();
    await until("both questions are open", async () => (await asked()).length === 2);
    assert.deepEqual(await asked(), ["Done?", "May I?"]);
    const { id } = (await world.json("inbox")).find(({ text }) => text === "Done?");
    await world.ok("reply", session, "Yes", "--question", id);
    await work.ended;
    await world.ok("task", "merge", 1);
    assert.doesNotMatch(JSON.stringify(model.requests), /PRIVATE/);
    assert.deepEqual([repo.read("a.txt"), repo.read("x.txt")], ["one\n", "x\n"]);
    assert.deepEqual((await world.json("ps")).map(({ id }) => id), [session]);
    assert.equal(existsSync(join(world.env.HOME, "escaped")), false);
  });
});

repositoryTest(
  "where no sandbox can start, roost says so and watches the user's checkout",
  async (world, repo, shared) => {
    await using _model = useModel(world, (request) =>
      taskOf(request) && [
        { shell: `${WRITE}; echo spoilt >> "${repo.cwd}/a.txt"` },
        { tool: "task_done", args: { id: 1 } },
      ][request.results.length]);
    const refusal = "#!/bin/sh\necho 'No permissions to create new namespace' >&2; exit 1\n";
    shared.write({ "bin/bwrap": refusal, "bin/sandbox-exec": refusal }, 0o755);
    world.env.PATH = `${shared.cwd}/bin:${world.env.PATH}`;
    await world.ok("task", "add", "Feature");
    const refused = await world.run("work", "--agent", "pi", "--sandbox");
    assert.notEqual(refused.code, 0);
    assert.match(refused.stderr, /No sandbox can start here: No permissions to create new namespace\. \w/);
    assert.match((await world.run("work", "--agent", "pi")).stderr, /The agents run with no sandbox/);
    assert.match(await world.ok("ps"), /unavailable/);
    assert.match((await world.run("doctor")).stdout, /No sandbox can start/);
    assert.match(await world.ok("inbox"), /changed in your checkout[^]*a\.txt/);
  },
);

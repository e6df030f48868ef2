import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import process from "node:process";
import { findProgram } from "../../lib/platform/find_program.ts";
import { needing } from "../support/needs.ts";
import { appears, awaitFile, repositoryTest, script, stateOf } from "../support/repository_world.ts";
import { until } from "../support/until.ts";
import { coreTest, worldTest } from "../support/world.ts";

repositoryTest("under nohup, a pool and the daemon go on after SIGHUP", async (world, _, shared) => {
  const daemon = world.spawn(["nohup", ...world.program, "serve"]);
  await until("it listens", () => daemon.stdout);
  await world.ok("task", "add", "Slow");
  const work = world.spawn([
    "nohup",
    ...world.program,
    "work",
    ...script(`touch "$SHARED/began"; ${awaitFile("go")}`),
  ]);
  await appears(shared, "began");
  for (const { pid } of [work, daemon]) process.kill(pid, "SIGHUP");
  assert.equal((await world.json("status")).pid, daemon.pid);
  shared.write({ go: "" });
  assert.equal((await work.ended).code, 0);
  assert.equal(await stateOf(world, 1), "done");
  assert.equal((await world.json("status")).pid, daemon.pid);
});

coreTest("a command says that the daemon is suspended, also in mid-wait, and then goes on", async (world) => {
  await world.ok("task", "add", "Awaited");
  const waiting = world.start("task", "wait", 1);
  const { pid } = await until("the wait is parked", async () => {
    const status = await world.json("status");
    return status.waiters > 0 && status;
  });
  process.kill(pid, "SIGSTOP");
  const adding = world.start("task", "add", "Once", "--json");
  try {
    await until("both say why", () => [waiting, adding].every(({ stderr }) => stderr.includes(`kill -CONT ${pid}`)));
  } finally {
    process.kill(pid, "SIGCONT");
  }
  assert.equal(JSON.parse((await adding.ended).stdout).id, 2);
  assert.match(JSON.parse(adding.stderr).warning, /suspended/);
  await world.ok("task", "done", 1, "--force");
  assert.equal((await waiting.ended).code, 0);
});

repositoryTest(
  "Bun's variables reach the user's commands, and none of roost's processes",
  async (world, repo, shared) => {
    // The file is found only from the folder where the user types, so any process of roost's that obeyed would fail.
    repo.write({ "preload.js": "" });
    world.env.BUN_OPTIONS = "--preload ./preload.js";
    await world.ok("task", "add", "Feature");
    const tell = (name) => `echo "$BUN_OPTIONS $BUN_BE_BUN" > "$SHARED/${name}"`;
    const worker = `${tell("worker")} && roost task note 1 Heard && echo x > x`;
    await world.ok("work", "--merge", "--attempts", 1, "--verify", tell("verify"), ...script(worker));
    for (const name of ["worker", "verify"]) assert.equal(shared.read(name), "--preload ./preload.js \n");

    const env = { ...world.env, BUN_BE_BUN: "1" };
    const command = ["sh", "-c", `roost task note 1 Again && ${tell("session")}`];
    await (await world.wire()).call("dispatch", { command, cwd: world.cwd, env });
    await world.ok("wait", "sh");
    assert.equal(shared.read("session"), "--preload ./preload.js 1\n");
  },
);

/** Fails each fsync while the file `$FAIL` exists. If that file is not empty, the first failure deletes it. */
const FAILING_FSYNC = `
  #include <errno.h>
  #include <stdlib.h>
  #include <sys/stat.h>
  #include <sys/syscall.h>
  #include <unistd.h>
  int fsync(int fd) {
    struct stat mark;
    if (stat(getenv("FAIL"), &mark) != 0) return syscall(SYS_fsync, fd);
    if (mark.st_size > 0) unlink(getenv("FAIL"));
    errno = EIO;
    return -1;
  }
  int fdatasync(int fd) { return fsync(fd); }`;

async function serveOnFailingDisk(world) {
  const [LD_PRELOAD, FAIL] = [`${world.folder}/fsync.so`, `${world.folder}/fail`];
  const built = await world.spawn(["cc", "-shared", "-fPIC", "-o", LD_PRELOAD, "-xc", "-"], { input: FAILING_FSYNC })
    .ended;
  assert.equal(built.code, 0, built.stderr);
  const daemon = world.start("serve", { env: { LD_PRELOAD, FAIL } });
  await until("it listens", () => daemon.stdout);
  await world.ok("task", "add", "Before");
  return { pid: daemon.pid, FAIL };
}

const titlesOf = async (world) => (await world.json("task", "list")).map(({ title }) => title);

needing(
  "a C compiler on Linux",
  process.platform === "linux" && findProgram("cc"),
  "apt-get install gcc libc6-dev",
  () => {
    for (const isKilled of [false, true]) {
      coreTest(
        `a failed fsync is an unknown outcome, which the key settles${isKilled ? " after a crash" : ""}`,
        async (world) => {
          const { pid, FAIL } = await serveOnFailingDisk(world);
          const add = async () => (await world.wire()).request("task", { action: "add", title: "Once" }, "the-key");
          writeFileSync(FAIL, "");
          const { code, error } = await add();
          assert.equal(code, "internal");
          assert.match(error, /^The outcome is unknown.*same key/);
          if (isKilled) await world.kill(pid);
          rmSync(FAIL);
          assert.equal((await add()).result.task.id, 2);
          await world.killDaemon();
          assert.deepEqual(await titlesOf(world), ["Before", "Once"]);
        },
      );
    }

    worldTest("a command settles one failed fsync by itself, and says when it cannot", async (world) => {
      const { FAIL } = await serveOnFailingDisk(world);
      writeFileSync(FAIL, "once");
      assert.equal(await world.ok("task", "add", "Once"), "2");
      assert.match(readFileSync(world.home.daemonLog, "utf8"), /I\/O/);
      writeFileSync(FAIL, "");
      assert.match((await world.run("task", "add", "Doubtful")).stderr, /The outcome is unknown/);
      rmSync(FAIL);
      await world.ok("task", "add", "After");
      await world.killDaemon();
      assert.deepEqual(await titlesOf(world), ["Before", "Once", "After"]);
    });
  },
);

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { needingSandbox, sandboxTest } from "../sandbox/support.ts";
import { freePort } from "../support/ports.ts";
import { appears, awaitFile, reaches, repositoryTest, script, stateOf, workTask } from "../support/repository_world.ts";
import { until } from "../support/until.ts";

/**
 * `serve PORT` tells whether its folder has the file `bug`, until it is ended. `test PORT` serves likewise and asks the
 * port. If that is taken, it asks whoever has it, in silence or with `loud` aloud, or with `strict` fails in silence.
 */
const APP = `
const [role, port, manner] = Deno.args;
const has = (path) => Deno.stat(path).then(() => true, () => false);
let server;
try {
  server = Deno.serve({ hostname: "127.0.0.1", port: Number(port), onListen() {} }, async () => Response.json(await has("bug")));
} catch {
  if (manner === "strict") Deno.exit(1);
  if (manner === "loud") console.log("listen EADDRINUSE: address already in use 127.0.0.1:" + port);
}
const hasBug = await (await fetch("http://127.0.0.1:" + (server?.addr.port ?? port))).json();
if (role === "serve") await Deno.writeTextFile(Deno.env.get("SHARED") + "/serving", "");
else setTimeout(() => Deno.exit(Number(hasBug)), 500);`;
const app = (words) => `"${Deno.execPath()}" run -A "$SHARED/app.js" ${words}`;
const NETWORK = Deno.build.os === "linux" ? Deno.readLinkSync("/proc/self/ns/net") : "";
/** Stands for a suite's need of a database on the machine's own loopback. */
const HAS_NETWORK = `[ "$(readlink /proc/self/ns/net 2>/dev/null)" = "${NETWORK}" ]`;
const noticesOf = async (world) => (await world.json("inbox")).filter(({ kind }) => kind === "notice");
/** Task 1's worker serves on `port` until the file `go` is there. The others' checks run meanwhile, and 2 has a bug. */
async function workBesideServer(world, shared, port, verify, ...flags) {
  shared.write({ "app.js": APP });
  for (const title of ["Serves", "Wrong", "Right"]) await world.ok("task", "add", title);
  const work = `case $ROOST_TASK_ID in 1) (${app(`serve ${port}`)} &); ${awaitFile("go")};; 2) touch bug;; esac
    ${awaitFile("serving")}; touch $ROOST_TASK_ID.txt`;
  await world.ok(
    "work",
    "--detach",
    "-j",
    2,
    "--merge",
    "--attempts",
    1,
    ...flags,
    "--verify",
    verify,
    ...script(work),
  );
}

for (const [manner, from, flag] of [["quiet", 0, "--no-sandbox"], ["strict", 16_000 + Deno.pid % 3000, "--sandbox"]]) {
  if (Deno.build.os !== "linux") break;
  needingSandbox(() =>
    sandboxTest(
      `a worker's server decides no ${manner} check under ${flag}, and keeps none waiting`,
      async (world, repo, shared) => {
        const port = await freePort(from);
        await workBesideServer(world, shared, port, app(`test ${port} ${manner}`), flag);
        await reaches(world, 3, "done");
        await reaches(world, 2, "failed");
        assert.equal(repo.git("ls-files"), "3.txt\na.txt");
      },
    )
  );
}

repositoryTest("a check that needs the network waits for a worker's port, and says so", async (world, repo, shared) => {
  const port = await freePort(0);
  const verify = `${HAS_NETWORK} && ${app(`test ${port} quiet`)}`;
  await workBesideServer(world, shared, port, verify, "--checks", 1);
  const notice = await until("the user is told", async () => (await noticesOf(world))[0]);
  assert.match(notice.text, new RegExp(`check waits.*port ${port}`));
  assert.equal(await stateOf(world, 2), "claimed");
  shared.write({ go: "" });
  for (const [id, state] of [[2, "failed"], [1, "done"], [3, "done"]]) await reaches(world, id, state);
  assert.equal(repo.git("ls-files"), "1.txt\n3.txt\na.txt");
  assert.equal((await noticesOf(world)).filter(({ text }) => /check waits/.test(text)).length, 1);
});

repositoryTest(
  "a check that has waited too long for a port pauses the pool, and uses no attempt",
  async (world, _, shared) => {
    const port = await freePort(0);
    const verify = `${HAS_NETWORK} && echo "EADDRINUSE :${port}"; exit 1`;
    await workBesideServer(world, shared, port, verify, "--verify-timeout", "3s");
    const cause = await until("the pool pauses", async () => (await world.json("pool", "list"))[0]?.pool.paused);
    assert.match(cause, new RegExp(`no turn for 3s.*port ${port}`));
    await until("both are open", async () => (await world.json("task", "list", "--state", "open")).length === 2);
    assert.equal((await world.json("task", "show", 2)).attempts, 0);
  },
);

repositoryTest(
  "a check that waits for the network is not held up by an idle server on another port",
  async (world, repo, shared) => {
    const verify = `until ${HAS_NETWORK}; do sleep 0.1; done; ${app("test 0")}`;
    await workBesideServer(
      world,
      shared,
      await freePort(19_000 + Deno.pid % 3000),
      verify,
      "--checks",
      1,
      "--verify-timeout",
      "1m",
    );
    await reaches(world, 3, "done");
    await reaches(world, 2, "failed");
    assert.equal(repo.git("ls-files"), "3.txt\na.txt");
  },
);

/** Each is a step of a pool in another repository, and serves from a folder without the bug. */
for (const [rival, flag] of [["another pool's check", "--verify"], ["a reviewer's server", "--review"]]) {
  if (Deno.build.os !== "linux") break;
  needingSandbox(() =>
    repositoryTest(`${rival} passes no wrong task, not even through the cache`, async (world, repo, shared) => {
      const port = await freePort(0);
      shared.write({ "app.js": APP });
      world.cwd = join(world.folder, "other");
      repo.git("clone", "-q", ".", world.cwd);
      await world.ok("task", "add", "Serves");
      await world.ok("work", "--detach", "--worktree", flag, app(`serve ${port}`), ...script("touch 1.txt"));
      await appears(shared, "serving");
      world.cwd = repo.cwd;
      const passed = "cache/$(git rev-parse HEAD)";
      const verify = `[ -e ${passed} ] || { ${app(`test ${port} quiet`)} && mkdir -p ${passed}; }`;
      const gate = ["--merge", "--attempts", 1, "--cache", "cache", "--verify", verify];
      assert.equal((await workTask(world, "touch bug", ...gate)).state, "failed");
    })
  );
}

for (const port of ["$ROOST_PORT", "0"]) {
  repositoryTest(`a worker that listens on ${port} keeps no check waiting`, async (world, _, shared) => {
    await workBesideServer(world, shared, port, `echo >> "$SHARED/checks"; ${app(`test ${port}`)}`, "--checks", 1);
    await reaches(world, 3, "done");
    await reaches(world, 2, "failed");
    assert.deepEqual(await noticesOf(world), []);
    // The two tasks and the base.
    if (port !== "0") assert.equal(readFileSync(join(shared.cwd, "checks"), "utf8").length, 3);
  });
}

repositoryTest(
  "the user's own server passes no wrong task, and an error printed on purpose stops none",
  async (world, repo, shared) => {
    shared.write({ "app.js": APP });
    const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => Response.json(false));
    try {
      const wrong = await workTask(
        world,
        "touch bug",
        "--merge",
        "--attempts",
        1,
        "--verify",
        app(`test ${server.addr.port} loud`),
      );
      assert.notEqual(wrong.state, "done");
      await world.ok("task", "drop", wrong.id);
      await workTask(world, "touch right", "--merge", "--verify", `echo EADDRINUSE; ${app("test 0")}`);
      assert.equal(repo.git("ls-files"), "a.txt\nright");
    } finally {
      await server.shutdown();
    }
  },
);

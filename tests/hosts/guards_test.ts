import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { joinPeer } from "../support/fleet.ts";
import { useCommandHost } from "../support/hosts/command_host.ts";
import { asked, succeeds } from "../support/hosts/conformance.ts";
import { failuresOf, rowsOf } from "../support/hosts/faults.ts";
import { writeConfig } from "../support/model/agent_world.ts";
import { hook, reaches, repositoryTest, script } from "../support/repository_world.ts";
import { Checkout } from "../support/scratch_repository.ts";
import { until } from "../support/until.ts";
import { Wire } from "../support/wire.ts";
import { worldTest } from "../support/world.ts";

repositoryTest("what cannot work on a host is refused before anything starts", async (world, repo) => {
  useCommandHost(world);
  const refusals = [
    [["--host", "nowhere"], /"nowhere" is no host.*\(box\)/],
    [["--host", "ssh://-oProxyCommand=x"], /is no host/],
    [["--host", "k8s://ctx/ns"], /needs an image/],
    [["--host", "box", "--host", "box"], /given twice/],
    [["--host", "box", "--env", "NOT_SET_HERE"], /NOT_SET_HERE: that variable is not set/],
    [["--host", "box", "--env", "KEY=secret"], /takes a variable's name/],
    [["--host", "box", "--no-worktree", "--verify", "true"], /needs checkouts/],
  ];
  for (const [flags, cause] of refusals) assert.match((await world.run("work", ...flags, "--", "true")).stderr, cause);
  writeConfig(world, { hosts: { box: { command: ["sh"], folder: "/a:b" } } });
  assert.match((await world.run("work", "--host", "box", "--", "true")).stderr, /folder: cannot hold a colon/);
  writeConfig(world, { hosts: { box: { command: ["false"] } } });
  repo.commit({ "art/.gitattributes": "*.png filter=lfs\n" });
  assert.match((await world.run("work", "--host", "box", "--", "true")).stderr, /Git LFS/);
  assert.deepEqual(await world.json("ps"), []);
});

repositoryTest(
  "a host that cannot work says why and costs no attempt, and the others carry on",
  async (world, repo) => {
    const mac = new Checkout(`${world.folder}/mac`);
    mac.write({ uname: "#!/bin/sh\necho Plan9 aarch64\n" }, 0o755);
    const hosts = {
      closed: { command: ["sh", "-c", "echo No route to it >&2; exit 255"] },
      foreign: { command: ["env", `HOME=${mac.cwd}`, `PATH=${mac.cwd}:/usr/bin:/bin`, "sh"], folder: "~/far" },
    };
    useCommandHost(world, { hosts });
    await world.ok("task", "add", "Feature");
    const lacking = await world.run("work", "--host", "box", "--agent", "pi");
    assert.match(lacking.stdout + lacking.stderr, /box: The program pi was not found/);
    const closed = await world.run("work", "--host", "closed", "--", "true");
    assert.deepEqual([closed.code, /closed: No route to it/.test(closed.stdout + closed.stderr)], [1, true]);

    const each = script("roost ask Ready; touch work.txt");
    const work = world.start("work", "--host", "foreign", "--host", "box", "--merge", "--verify", "true", ...each);
    await until(
      "the build is named",
      async () => /foreign: It needs the build roost-.*-plan9-arm64/.test(await world.ok("inbox")),
    );
    await (await asked(world, /Ready/))();
    await succeeds(work);
    assert.deepEqual([repo.read("work.txt"), failuresOf(world)], ["", 0]);
  },
);

repositoryTest("a host's socket speaks for that host's workers alone", async (world) => {
  useCommandHost(world);
  const peer = await joinPeer(world, "near");
  await world.ok("task", "add", "Feature");
  await world.ok("work", "--host", "box", "--detach", ...script('roost ask "At $ROOST_SOCKET"'));
  await asked(world, /At /);
  const socket = (await world.json("inbox"))[0].text.slice(3);
  const [envoy, worker] = ["envoy", "worker"].map((kind) =>
    rowsOf(world, `SELECT * FROM sessions WHERE kind = '${kind}'`)[0]
  );
  const wire = await Wire.open(socket);
  assert.equal(await wire.code("ps", {}), "unsupported");
  assert.equal(await wire.code("peer_register", { name: "far", pid: peer.pid }), "unsupported");
  assert.equal(await wire.code("host-caller", { host: "other" }), "unauthorized");
  assert.equal(await wire.code("report", { session: peer.id, token: peer.token }), "unauthorized");
  assert.equal(await wire.code("report", { session: envoy.id, token: envoy.keeperToken }), "unauthorized");
  await wire.call("report", { session: worker.id, token: worker.keeperToken });
  assert.deepEqual((await wire.call("keeper-attach", { pid: worker.keeperPid })).launch.env, {});
  for (const op of ["host-agenda", "gate-agenda"]) assert.equal(await wire.code(op, {}), "unsupported");
  // Once that run is over, nothing that it hands in counts.
  await world.ok("respawn", worker.id);
  await until("it runs again", async () => (await world.json("task", "show", 1)).attempts === 2);
  const late = await Wire.open(socket);
  assert.equal(await late.code("report", { session: worker.id, token: worker.keeperToken }), "unauthorized");
  assert.equal(await wire.code("work-settle", { task: 1, outcome: "done", text: "" }), "unauthorized");
  for (const each of [wire, late]) each.close();
});

repositoryTest("the user's commit hooks judge a far commit, even of work that came as a draft", async (world, repo) => {
  useCommandHost(world);
  hook(repo, "pre-commit", "! git diff --cached | grep forbidden");
  await world.ok("task", "add", "Feature");
  const each =
    "case $ROOST_TASK_ATTEMPT in 1) echo forbidden > one.txt;; 2) touch two.txt;; 3) echo fine > one.txt;; esac";
  await world.ok("work", "--host", "box", "--merge", ...script(each));
  assert.equal(repo.git("log", "--format=%s", "--name-only", "-1"), "Feature\n\none.txt\ntwo.txt");
  assert.deepEqual([repo.read("one.txt"), repo.git("rev-list", "--count", "main")], ["fine\n", "2"]);
});

repositoryTest(
  "a stopped pool's far work comes home, and is kept for the user if its task is dropped",
  async (world) => {
    useCommandHost(world);
    await world.ok("task", "add", "Feature");
    await world.ok("work", "--host", "box", "--detach", ...script("echo half > work.txt; roost ask Ready"));
    await asked(world, /Ready/);
    await world.ok("pool", "stop", 1);
    await reaches(world, 1, "open");
    assert.match(await world.ok("task", "diff", 1), /\+half/);
    await world.ok("task", "drop", 1);
    await until(
      "the checkout is kept",
      async () => /is kept: it has uncommitted changes: work.txt/.test(await world.ok("events")),
    );
    assert.ok(existsSync(`${(await world.json("task", "show", 1)).checkout}/work.txt`));
  },
);

worldTest("outside a repository, -j counts for each host, and a shutdown ends the far workers", async (world) => {
  useCommandHost(world);
  await world.ok(
    "work",
    "--host",
    "box",
    "--host",
    "local",
    "--watch",
    "--detach",
    ...script("roost ask $ROOST_TASK_ID > /dev/null; echo on ${ROOST_HOST:-local}"),
  );
  await world.ok("pool", "set", 1, "-j", 2);
  for (const id of [1, 2, 3, 4]) await world.ok("task", "add", `Task ${id}`);
  const answers = await Promise.all([1, 2, 3, 4].map((id) => asked(world, RegExp(`^${id}$`))));
  for (const answer of answers) await answer();
  await world.ok("task", "wait", 1, 2, 3, 4);
  const results = rowsOf(world, "SELECT id FROM tasks").map(async ({ id }) =>
    (await world.json("task", "show", id)).result.trim()
  );
  assert.deepEqual((await Promise.all(results)).sort(), ["on box", "on box", "on local", "on local"]);
  assert.match(await world.ok("ps"), /HOST[^]*worker-1 +box/);
  await world.ok("shutdown");
  await until("nothing is left", () => world.processes().length === 0);
});

repositoryTest("a host that was mended in the config works at once when its pool is resumed", async (world, repo) => {
  writeConfig(world, { hosts: { box: { command: ["no-such-carrier"] } } });
  await world.ok("task", "add", "Feature");
  const { stdout } = await world.run("work", "--host", "box", "--merge", ...script("echo $ROOST_HOST > work.txt"));
  assert.match(stdout, /box: Cannot start no-such-carrier/);
  useCommandHost(world);
  await world.ok("pool", "resume", 1);
  await reaches(world, 1, "done");
  assert.equal(repo.read("work.txt"), "box\n");
});

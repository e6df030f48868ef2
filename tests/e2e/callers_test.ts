import assert from "node:assert/strict";
import { chownSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { OPS } from "../../lib/protocol/ops/mod.ts";
import { IDLE, joinPeer, rejoin, runScript } from "../support/fleet.ts";
import { worldTest } from "../support/world.ts";

const words = (text) => text.trim().split(/\s+/);

/** Written out by hand, so that a wrong declaration in the op table cannot approve itself. */
const OPEN_TO = {
  "hub stranger session concierge planner check keeper": words("ping hello report peer_register host-caller"),
  "hub session concierge planner check keeper": words("task.list task.show"),
  "planner": words("planner-ask planner-read planner-propose"),
  "hub session concierge keeper": words("task.add task.note task.release send sent"),
  "hub session keeper": words("task.claim task.next task.done task.fail task.wait"),
  "session concierge keeper": words("ack peers watch"),
  "session concierge check keeper": words("ask"),
  "hub concierge": words("task.assign task.drop events concierge-order"),
  "keeper": words(
    `keeper-attach keeper-tell keeper-started unask work-next work-watch work-settle work-files work-check work-submitted concierge-rested
    work-briefed work-model gate-agenda gate-origin gate-pull gate-brief gate-mention gate-spent gate-verdict gate-crowded gate-tidied gate-converted gate-errand
    gate-envoy host-agenda host-attempt host-trouble host-ended`,
  ),
  "concierge": words(
    "concierge-tell concierge-read concierge-suggest concierge-answer concierge-stop concierge-restart",
  ),
  "hub": words(`
    task.reopen task.edit task.export overview shutdown backup subscribe
    dispatch ps session stop rm respawn pin rename reorder reply inbox dismiss pool-start pool pools pool-stop
    pool-pause pool-set pool-resume
    plan-start plans plan plan-edit plan-change plan-approve plan-drop approve-all
    project project-trust costs boards log merge-queue timeline task.issues
    task.stage task.import schedule-add schedule-list schedule-pause schedule-resume schedule-rm schedule-run
    task.take task.submit task.open task.attach
    task.diff task.merge task.back task.clean merge-wait leftovers
    task.approve concierge concierge-status concierge-digest concierge-ask concierge-asked concierge-undo`),
};
const CALLERS_OF = new Map(
  Object.entries(OPEN_TO).flatMap(([roles, names]) => names.map((name) => [name, words(roles)])),
);
const HUB_ONLY = OPEN_TO.hub.filter((name) => !name.startsWith("task."));

/** Permission is checked first, so an unknown argument tells "allowed" from "refused" without anything being done. */
function probe(wire, name) {
  const [op, action] = name.split(".");
  return wire.code(op, { action, noSuchArgument: true });
}

function editStore(world, sql) {
  const store = new DatabaseSync(world.home.store);
  const row = store.prepare(sql).get();
  store.close();
  return row;
}

worldTest("every op is open to exactly the callers written out here", async (world) => {
  assert.deepEqual([...CALLERS_OF.keys()].sort(), Object.keys(OPS).sort());
  const [peer, promoted, planner, check, kept] = [
    await joinPeer(world, "peer"),
    await joinPeer(world, "promoted"),
    await joinPeer(world, "planning"),
    await runScript(world, IDLE),
    await runScript(world, IDLE),
  ];
  await world.ok("shutdown", "--keep-sessions");
  editStore(world, `UPDATE sessions SET role = 'concierge' WHERE id = '${promoted.id}'`);
  editStore(world, `UPDATE sessions SET plan = 1 WHERE id = '${planner.id}'`);
  const clerk = editStore(world, `UPDATE sessions SET kind = 'clerk' WHERE id = '${check.id}' RETURNING id, token`);
  const keeper = editStore(world, `SELECT id, keeperToken AS token FROM sessions WHERE id = '${kept.id}'`);
  const after = (op, args) => async () => {
    const wire = await world.wire();
    await wire.request(op, args);
    return wire;
  };
  const connections = [
    ["hub", () => world.wire()],
    ["stranger", after("hello", {})],
    ["stranger", after("hello", 5)],
    ["stranger", after("report", { session: peer.id, token: "wrong" })],
    ["stranger", after("peer_register", { name: "user", pid: peer.pid })],
    ["session", after("peer_register", { name: "fresh", pid: peer.pid })],
    ["session", () => rejoin(world, peer)],
    ["concierge", () => rejoin(world, promoted)],
    ["planner", () => rejoin(world, planner)],
    ["check", () => rejoin(world, clerk)],
    ["keeper", () => rejoin(world, keeper)],
  ];
  for (const [role, open] of connections) {
    const wire = await open();
    // The ops that identify come last, since they end the hub's life as such.
    for (const [name, callers] of [...CALLERS_OF].reverse()) {
      const code = await probe(wire, name);
      const refusal = role === "stranger" && name.startsWith("task.") ? "unauthorized" : "unsupported";
      if (callers.includes(role)) assert.match(code, /^(ok|bad_request)$/, `${role} ${name}`);
      else assert.equal(code, refusal, `${role} ${name}`);
    }
  }
});

worldTest("a request in the same packet as hello, report or peer_register is not the hub's", async (world) => {
  const { pid } = world.spawn(["sleep", "600"]);
  for (
    const first of [{ op: "hello" }, { op: "report", args: { session: "s9", token: "x" } }, {
      op: "peer_register",
      args: { name: "p", pid },
    }]
  ) {
    const wire = await world.wire();
    const requests = [first, ...HUB_ONLY.map((op) => ({ op }))];
    wire.socket.end(requests.map((request, id) => `${JSON.stringify({ id, ...request })}\n`).join(""));
    await wire.closed();
    assert.deepEqual(wire.answers.slice(1).map(({ code }) => code), HUB_ONLY.map(() => "unsupported"));
  }
});

worldTest(
  "a session cannot become another, finish another's task, use the hub's powers or take a reserved name",
  async (world) => {
    const [ada, bob] = [await joinPeer(world, "ada"), await joinPeer(world, "bob")];
    const added = await ada.wire.task("add", { title: "Ada's" }, "same key");
    assert.notEqual((await bob.wire.task("add", { title: "Ada's" }, "same key")).task.id, added.task.id);
    await ada.wire.task("claim", { id: 1 });
    assert.equal(await bob.wire.code("report", { session: ada.id, token: bob.token }), "unauthorized");
    assert.equal(await bob.wire.code("report", { session: ada.id, token: ada.token }), "unauthorized");
    assert.equal(await bob.wire.code("peer_register", { name: "other", pid: bob.pid }), "conflict");
    for (const action of ["claim", "done", "fail", "release"]) {
      assert.equal(await bob.wire.code("task", { action, id: 1 }), "conflict");
      assert.equal((await world.run("task", action, 1, "--as", "ada")).code, 4);
    }
    assert.equal(await bob.wire.code("task", { action: "done", id: 2 }), "conflict");
    for (
      const args of [{ action: "done", id: 1, force: true }, { action: "done", id: 1, as: "ada" }, {
        action: "list",
        all: true,
      }]
    ) {
      assert.equal(await bob.wire.code("task", args), "unsupported");
    }
    for (const name of ["user", "HUB", " concierge\n", "ｕser", "us\u200ber", "s1"]) {
      assert.equal(await (await world.wire()).code("peer_register", { name, pid: bob.pid }), "bad_request");
      assert.equal((await world.run("rename", "bob", name)).code, 2);
      assert.equal((await world.run("run", "--name", name, "--", "true")).code, 2);
    }
  },
);

worldTest("a task action that does not exist is as closed to a session as the hub's own", async (world) => {
  const [hub, { wire }] = [await world.wire(), await joinPeer(world, "peer")];
  assert.equal(await wire.code("task", { action: "graph" }), "unsupported");
  assert.equal(await hub.code("task", { action: "graph" }), "bad_request");
});

worldTest("a session cannot reach another repository's board", async (world) => {
  const repo = `${world.folder}/repo`;
  await world.spawn(["git", "init", "-q", repo]).ended;
  await world.ok("task", "add", "Private", { cwd: repo });
  const { wire } = await joinPeer(world, "outsider", { cwd: world.cwd, capabilities: ["messages"] });
  for (
    const args of [{ action: "show", id: 1 }, { action: "claim", id: 1 }, { action: "note", id: 1, text: "x" }, {
      action: "wait",
      ids: [1],
    }, { action: "add", title: "x", after: [1] }]
  ) {
    assert.equal(await wire.code("task", args), "not_found");
  }
  for (const action of ["list", "next"]) assert.equal(await wire.code("task", { action, board: repo }), "unsupported");
  assert.equal((await world.run("task", "assign", 1, "outsider")).code, 4);
  const { id } = await runScript(world, `cd '${repo}' && roost task list --json`);
  await world.ok("wait", id);
  assert.equal(await world.ok("logs", id), "[]");
});

worldTest("the CLI inside a session is that session, but only for the home that issued it", async (world) => {
  const script =
    `for words in ps shutdown "stop s1" events "task drop 1" "run -- true"; do roost $words 2>/dev/null; echo $?; done
    ROOST_TOKEN=wrong roost task list 2>/dev/null; echo $?; ROOST_HOME='${world.folder}/other' '${
      world.program[0]
    }' ps --json`;
  const { id } = await runScript(world, script);
  await world.ok("wait", id);
  assert.equal(await world.ok("logs", id), "7\n7\n7\n7\n7\n7\n7\n[]");
});

worldTest("the home and all in it are private whatever the umask, which sessions still get", async (world) => {
  const { stdout } = await world.spawn(["sh", "-c", 'umask 0; "$0" run -- sh -c umask', ...world.program]).ended;
  await world.ok("wait", stdout.trim());
  assert.equal(await world.ok("logs", stdout.trim()), "0000");
  assert.deepEqual(
    [world.home.folder, world.home.socket, world.home.store].map((path) => statSync(path).mode & 0o777),
    [0o700, 0o600, 0o600],
  );
  const names = readdirSync(world.home.folder, { recursive: true }).filter((name) => name !== "session-bin/roost");
  assert.deepEqual(names.filter((name) => statSync(`${world.home.folder}/${name}`).mode & 0o077), []);
  assert.match(readFileSync(world.home.daemonLog, "utf8"), /Started/);
});

worldTest("a home that another user owns is refused", async (world) => {
  // Root can give a folder away; anyone else finds one of root's.
  if (Deno.uid() === 0) {
    mkdirSync(world.home.folder);
    chownSync(world.home.folder, 54321, 54321);
  } else world.env.ROOST_HOME = "/usr";
  for (const command of ["ps", "serve"]) {
    const { code, stderr } = await world.run(command);
    assert.deepEqual([code, /owned by another user/.test(stderr)], [1, true]);
  }
});

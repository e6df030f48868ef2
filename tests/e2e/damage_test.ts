import assert from "node:assert/strict";
import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { IDLE, runScript } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { coreTest, worldTest } from "../support/world.ts";

function execute(path, sql) {
  const store = new DatabaseSync(path);
  store.exec(sql);
  store.close();
}

const DAMAGE = {
  "is not SQLite": [(path) => writeFileSync(path, "junk ".repeat(1000)), /damaged/],
  "has corrupt pages": [
    (path) => writeFileSync(path, readFileSync(path).fill(0xab, statSync(path).size - 8192)),
    /damaged/,
  ],
  "is cut in half": [(path) => truncateSync(path, Math.floor(statSync(path).size / 8192) * 4096), /damaged/],
  "is cut to nothing": [(path) => truncateSync(path, 0), /truncated/],
  "is read-only": [(path) => chmodSync(path, 0o400), /read-only/],
  "is newer": [(path) => execute(path, "PRAGMA user_version = 999"), /newer roost/],
  "is another program's": [
    (path) => (rmSync(path), execute(path, "CREATE TABLE other (x)")),
    /not a database of roost's/,
  ],
};

for (const [fault, [damage, message]] of Object.entries(DAMAGE)) {
  worldTest(`a store that ${fault} stops the start with a clear message, and is left untouched`, async (world) => {
    await world.ok("task", "add", "Precious");
    await world.ok("shutdown");
    damage(world.home.store);
    const before = readFileSync(world.home.store);
    for (const words of [["task", "list"], ["serve"]]) {
      const { code, stdout, stderr } = await world.run(...words);
      assert.deepEqual([code, stdout, stderr.includes(world.home.store)], [1, "", true]);
      assert.match(stderr, message);
    }
    assert.ok(readFileSync(world.home.store).equals(before));
  });
}

worldTest(
  "when the disk takes no more, nothing is falsely acknowledged and the board stays readable",
  async (world) => {
    const daemon = world.spawn(["sh", "-c", 'trap "" XFSZ; ulimit -f 2048; exec "$0" serve', ...world.program]);
    await until("it listens", () => daemon.stdout);
    const hub = await world.wire();
    const answers = [];
    for (let round = 0; round < 20; round++) {
      const add = (detail) => hub.request("task", { action: "add", title: `Round ${round}`, detail });
      answers.push(...await Promise.all([add("x".repeat(200_000)), add("small")]));
    }
    const acknowledged = answers.filter(({ ok }) => ok).map(({ result }) => result.task);
    assert.ok(acknowledged.length > 0);
    assert.match(answers.find(({ ok }) => !ok).error, /Nothing was saved.*free space/);
    assert.deepEqual((await world.json("task", "list")).length, acknowledged.length);
    await world.killDaemon();
    assert.deepEqual(await world.json("task", "list"), acknowledged);
  },
);

coreTest("a deleted socket comes back, on the same daemon", async (world) => {
  await world.ok("task", "add", "Kept");
  const { pid } = await world.json("status");
  rmSync(world.home.socket);
  assert.equal((await world.json("task", "list")).length, 1);
  assert.equal((await world.json("status")).pid, pid);
});

worldTest("with its home deleted the daemon acknowledges nothing, and it and its sessions end", async (world) => {
  await runScript(world, IDLE);
  const hub = await world.wire();
  rmSync(world.home.folder, { recursive: true });
  assert.match(await hub.code("task", { action: "add", title: "Lost" }).catch(() => "closed"), /internal|closed/);
  await until("all have ended", () => world.processes().length === 0);
  assert.equal(existsSync(world.home.folder), false);
});

worldTest("a regular file where the socket belongs is named, and not deleted", async (world) => {
  world.home.prepare();
  writeFileSync(world.home.socket, "mine");
  const { code, stderr } = await world.run("task", "list");
  assert.deepEqual([code, /not a socket/.test(stderr), readFileSync(world.home.socket, "utf8")], [1, true, "mine"]);
});

coreTest("a backup taken under load restores to a consistent board", async (world) => {
  const hub = await world.wire();
  await hub.task("add", { title: "First" });
  const load = Promise.all(Array.from({ length: 2000 }, () => hub.task("add", { title: "More" })));
  const { file } = await world.json("backup", "my copy.db");
  await load;
  assert.equal(statSync(file).mode & 0o777, 0o600);
  assert.equal((await world.run("backup", "my copy.db")).code, 4);
  await world.ok("task", "add", "After the backup");
  await world.ok("shutdown");
  for (const suffix of ["", "-wal", "-shm"]) rmSync(world.home.store + suffix, { force: true });
  copyFileSync(file, world.home.store);
  const tasks = await world.json("task", "list");
  assert.deepEqual([tasks[0].title, tasks.length <= 2001], ["First", true]);
  assert.equal((await world.json("events")).length, tasks.length);
});

worldTest("a session whose exit cannot be written at first still ends, with its exit code", async (world) => {
  const { id, pid } = await runScript(world, "until test -e go; do sleep 0.02; done; exit 3");
  const inTheWay = `${world.home.sessionFolder(id)}/exit.json.new`;
  mkdirSync(inTheWay);
  writeFileSync(`${world.cwd}/go`, "");
  await until("the child has ended", () => !world.isRunning(pid));
  assert.equal((await world.run("wait", id, "--timeout", "300ms")).code, 6);
  rmSync(world.home.sessionFolder(id), { recursive: true });
  assert.equal(JSON.parse((await world.run("wait", id, "--json")).stdout).exitCode, 3);
});

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { MIGRATIONS } from "../../lib/daemon/server/migrations.ts";
import { scrubFormat1 } from "../../lib/daemon/server/scrub_format_1.ts";
import { Environments } from "../../lib/daemon/store/environments.ts";
import { Store } from "../../lib/daemon/store/store.ts";
import { IDLE, joinPeer, sessionOf, untilLogged } from "../support/fleet.ts";
import { unpackFormat1Home } from "../support/format_1_home.ts";
import { withInnerDaemon } from "../support/inner_daemon.ts";
import { repositoryTest, script, stateOf } from "../support/repository_world.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";

const options = { sanitizeOps: false, sanitizeResources: false };
const keyed = (name) => ({ env: { MY_KEY: `canary-${name}` } });

/** The top-level names in `folder` under which some file holds `text`. */
function placesOf(folder, text) {
  const holds = (name) => {
    try {
      return readFileSync(join(folder, name)).includes(text);
    } catch (error) {
      // It is no file, or the daemon has just deleted it.
      assert.match(error.code, /^(EISDIR|ENOENT)$/);
    }
  };
  // Unlike a recursive readdir, find goes on when a folder vanishes under it.
  const found = spawnSync("find", [".", "-type", "f"], { cwd: folder, encoding: "utf8" }).stdout;
  return [...new Set(found.split("\n").filter(holds).map((name) => name.split("/")[1]))];
}

/** Puts a backup in place of the store, in a home that has none of the old one's secrets. */
async function restoreElsewhere(world) {
  const backup = join(world.folder, "backup.db");
  await world.ok("backup", backup);
  await world.ok("shutdown");
  for (const path of [world.home.secrets, `${world.home.folder}/sessions`]) rmSync(path, { recursive: true });
  copyFileSync(backup, world.home.store);
}

repositoryTest("an environment lies in one private file, until its last use ends", async (world) => {
  const places = (name) => placesOf(world.home.folder, `canary-${name}`);
  for (const label of ["fails", "reviewed"]) await world.ok("task", "add", label, "--label", label);
  await world.run("work", "--label", "fails", "--attempts", 1, "--verify", "true", "--", "false", keyed("failed"));
  const gate = ["--worktree", "--verify", '[ "$MY_KEY" ]'];
  await world.ok("work", "-j", 3, "--label", "reviewed", ...gate, ...script("echo x > x"), keyed("review"));
  await world.ok("wait", await world.ok("run", "--", "true", keyed("run")));
  await world.ok("schedule", "add", "later", "every 300d", "--", "true", keyed("schedule"));
  for (const name of ["failed", "review", "run", "schedule"]) assert.deepEqual(places(name), ["secrets"], name);
  const modes = ["", ...readdirSync(world.home.secrets)].map((name) =>
    statSync(join(world.home.secrets, name)).mode & 0o777
  );
  assert.deepEqual(modes, [0o700, 0o600, 0o600, 0o600, 0o600]);

  for (const { id } of await world.json("ps")) await world.ok("rm", id);
  await world.ok("schedule", "rm", "later");
  assert.deepEqual(["failed", "run", "schedule"].flatMap(places), []);

  await world.killDaemon();
  await world.ok("task", "merge", 2);
  await until("the merged task's environment is gone", () => readdirSync(world.home.secrets).length === 0);
});

worldTest("a backup holds no environment and no token that is still good", async (world) => {
  const { id } = await world.json("run", ...script(IDLE), keyed("run"));
  await world.ok("schedule", "add", "later", "every 300d", "--", "true", keyed("schedule"));
  // Enough rows for several pages, since a page that splits leaves old bytes behind.
  for (let count = 0; count < 30; count++) await joinPeer(world, `peer-${count}`).then(({ wire }) => wire.close());
  const wire = await world.wire();
  const peer = { op: "peer_register", key: "join", args: { name: "keyed", pid: world.spawn(["sleep", "600"]).pid } };
  await wire.request(peer.op, peer.args, peer.key);
  await world.ok("backup", "backup.db");
  const store = new DatabaseSync(world.home.store, { readOnly: true });
  const tokens = store.prepare("SELECT token, keeperToken FROM sessions").all().flatMap(Object.values);
  assert.equal(store.prepare("SELECT count(*) AS n FROM request_keys WHERE answer LIKE '%token\":\"%'").get().n, 1);
  store.close();
  const backup = readFileSync(join(world.cwd, "backup.db"));
  assert.equal(tokens.length, 64);
  assert.deepEqual(["canary", ...tokens].filter((secret) => backup.includes(secret)), []);
  assert.equal((await sessionOf(world, id)).state, "working");
});

worldTest("a restored schedule waits to be resumed, says so, and then has the resumer's environment", async (world) => {
  await world.ok("schedule", "add", "tell", "every 300d", ...script("echo key=$MY_KEY"), keyed("old"));
  await world.ok("schedule", "pause", "tell");
  await world.ok("schedule", "resume", "tell", keyed("ignored"));
  await untilLogged(world, await world.ok("schedule", "run", "tell"), /key=canary-old/);
  await world.ok("wait", "tell");
  await restoreElsewhere(world);

  const [{ paused, needsEnvironment }] = await world.json("schedule", "list");
  assert.deepEqual([paused, needsEnvironment], [true, true]);
  assert.match(await world.ok("schedule", "list"), /resume it/);
  assert.match((await world.json("inbox"))[0].text, /waits to be resumed.*roost schedule resume tell/);
  const refused = await world.run("schedule", "run", "tell");
  assert.equal(refused.code, 4);
  assert.equal((await world.json("schedule", "resume", "tell", keyed("new"))).paused, false);
  await untilLogged(world, await world.ok("schedule", "run", "tell"), /key=canary-new/);
});

repositoryTest(
  "in a restored home nothing starts without its environment, and reviewed work still lands",
  async (world, repo) => {
    await world.ok("task", "add", "Reviewed");
    await world.ok("work", "--worktree", "--verify", "true", ...script("echo x > x"));
    await world.ok("work", "--watch", "--detach", "--", "true");
    await world.ok("run", "--name", "server", "--restart", 3, ...script(`echo key=$MY_KEY; ${IDLE}`), keyed("old"));
    await restoreElsewhere(world);

    await until("all have ended", async () => (await world.json("ps")).every(({ endedAt }) => endedAt !== null));
    const server = (await world.json("ps")).find(({ name }) => name === "server");
    assert.match(server.reason, /environment is not in this home.*roost respawn/);
    assert.match(await world.ok("inbox", "--json"), /Pool 2 [^"]*environment[^"]*roost pool resume 2/);
    await world.ok("respawn", "server", keyed("new"));
    await untilLogged(world, "server", /key=canary-new/);

    repo.commit({ "b.txt": "moved on\n" }, "Move the base");
    await world.ok("task", "merge", 1);
    assert.equal(await stateOf(world, 1), "done");
    assert.match(readFileSync(world.home.attemptLog(1, 1), "utf8"), /no longer kept, so the daemon's is used/);
  },
);

Deno.test(
  "a concierge without its environment is turned off, and says so",
  options,
  () =>
    withInnerDaemon(async (inner) => {
      const { home, concierge } = inner.daemon.subjects;
      await inner.send({ op: "concierge", args: { on: true, ...keyed("concierge") } });
      assert.deepEqual(placesOf(home.folder, "canary"), ["secrets"]);
      inner.store.changeNow(() => concierge.turnOffIfWithoutEnvironment());
      const notices = () => inner.store.column("SELECT text AS value FROM notices");
      assert.deepEqual(notices(), []);
      rmSync(home.secrets, { recursive: true });
      inner.store.changeNow(() => concierge.turnOffIfWithoutEnvironment());
      assert.match(notices()[0], /The concierge is off.*roost concierge on/);
      assert.equal(inner.store.value("SELECT onSince AS value FROM concierge"), null);
    }),
);

Deno.test(
  "a file follows the commit: a lost change leaves none, and a lost removal deletes none",
  options,
  () =>
    withInnerDaemon(async (inner) => {
      const files = () => readdirSync(inner.daemon.subjects.home.secrets);
      const add = { op: "schedule-add", args: { name: "s", when: "every 300d", command: ["true"], ...keyed("s") } };
      let mend = inner.failCommits();
      await inner.send(add);
      assert.deepEqual(files(), []);
      mend();
      await inner.send(add);
      mend = inner.failCommits();
      await inner.send({ op: "schedule-rm", args: { name: "s" } });
      mend();
      assert.equal(files().length, 1);
      await inner.send({ op: "schedule-rm", args: { name: "s" } }, add);
      assert.equal(files().length, 1);
      inner.daemon.subjects.schedules.alarm.stop();
    }),
);

worldTest("a file that a crash left is swept at the next start", async (world) => {
  await world.ok("schedule", "add", "later", "every 300d", "--", "true");
  const kept = readdirSync(world.home.secrets);
  await world.killDaemon();
  writeFileSync(join(world.home.secrets, "unacknowledged"), '{"MY_KEY":"can');
  await world.ok("ps");
  assert.deepEqual(readdirSync(world.home.secrets), kept);
});

/** Leaves secrets where 0.1.0 did: in a row that is in use, in a row that is not, in free pages and in the log. */
function plantSecrets(world) {
  const db = new DatabaseSync(world.home.store);
  db.exec(`PRAGMA secure_delete = OFF; PRAGMA journal_mode = WAL;
    UPDATE schedules SET launch = json_set(launch, '$.env.MY_KEY', 'canary-live', '$.command', json('["printenv", "MY_KEY"]'));
    UPDATE workspaces SET origin = json_set(origin, '$.env.MY_KEY', 'canary-dead') WHERE id = 5;
    INSERT INTO launches VALUES ('gone', replace(hex(zeroblob(30000)), '00', 'canary-dead'));
    DELETE FROM launches WHERE session = 'gone'; PRAGMA wal_checkpoint`);
  // A clean close would delete the log.
  copyFileSync(`${world.home.store}-wal`, `${world.folder}/wal`);
  db.close();
  copyFileSync(`${world.folder}/wal`, `${world.home.store}-wal`);
  assert.deepEqual(placesOf(world.home.folder, "canary-dead").sort(), ["roost.db", "roost.db-wal"]);
}

/** Each stops the step to format 2 at another point. */
const INTERRUPTIONS = {
  "never": undefined,
  "before anything has moved": () => {},
  "after the files are written": (store, environments) => {
    store.isInPlace = () => false;
    store.whenSettled = () => {};
    assert.throws(() => scrubFormat1(store, environments));
  },
  "before the store is rewritten": (store, environments) => {
    store.rewrite = () => assert.fail("The disk is full");
    scrubFormat1(store, environments);
  },
};

for (const [when, interrupt] of Object.entries(INTERRUPTIONS)) {
  worldTest(`what 0.1.0 left in the store is moved out or scrubbed (interrupted: ${when})`, async (world) => {
    unpackFormat1Home(world);
    plantSecrets(world);
    if (interrupt) {
      const store = new Store({ path: world.home.store, migrations: MIGRATIONS, log() {} });
      interrupt(store, new Environments(store, world.home.secrets));
      store.close();
    }
    await untilLogged(world, await world.ok("schedule", "run", "nightly"), /canary-live/);
    const ended = (await world.json("ps")).filter(({ kind, endedAt }) => kind === "worker" && endedAt !== null);
    for (const { id } of ended) await world.ok("rm", id);
    await until(
      "the failed task's worktree is converted",
      () => placesOf(world.home.secrets, "canary-dead").length === 0,
    );
    assert.deepEqual(placesOf(world.home.folder, "canary-dead"), []);
    assert.deepEqual(placesOf(world.home.folder, '"MY_KEY":'), ["secrets"]);
    assert.deepEqual(placesOf(world.home.folder, '"PATH":'), ["secrets"]);
    assert.ok(existsSync(`${world.home.store}-wal`));
  });
}

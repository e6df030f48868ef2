import assert from "node:assert/strict";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import process from "node:process";
import { DatabaseSync } from "node:sqlite";
import { coreTest, worldTest } from "../support/world.ts";

/** The findings by name, with the exit status. Whatever is not ok must come with a fix. */
async function doctor(world, env) {
  const { code, stdout } = await world.run("doctor", "--json", { env });
  const { ok, checks } = JSON.parse(stdout);
  assert.equal(ok, code === 0);
  for (const { name, status, fix } of checks) assert.equal(Boolean(fix), status !== "ok", name);
  return {
    code,
    ...Object.fromEntries(checks.map(({ name, status, detail, fix }) => [name, `${status}: ${detail} / ${fix}`])),
  };
}

function snapshot(folder) {
  return readdirSync(folder, { recursive: true }).sort().map((name) => {
    const { mode, size, mtimeMs } = statSync(`${folder}/${name}`);
    return { name, mode, size, mtimeMs };
  });
}

function program(world, name, script) {
  mkdirSync(`${world.folder}/bin`, { recursive: true });
  writeFileSync(`${world.folder}/bin/${name}`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

coreTest("doctor starts nothing and changes nothing, before, during and after a daemon", async (world) => {
  assert.equal((await doctor(world)).code, 0);
  assert.equal(existsSync(world.home.folder), false);

  await world.ok("task", "add", "One");
  const running = await doctor(world);
  assert.match(running.socket, new RegExp(`^ok: .* pid ${(await world.json("status")).pid}`));
  assert.match(running.store, /^ok: .*full integrity check/);

  await world.ok("shutdown");
  const before = snapshot(world.home.folder);
  assert.match(await world.ok("doctor"), /^ok +store .*full integrity check/m);
  assert.deepEqual(snapshot(world.home.folder), before);
  assert.deepEqual(world.processes(), []);
});

worldTest("doctor finds a broken index, a newer store and garbage, and leaves each as it is", async (world) => {
  await world.ok("task", "add", "One");
  await world.ok("shutdown");
  const sound = readFileSync(world.home.store);
  const alter = (change) => {
    const db = new DatabaseSync(world.home.store);
    change(db);
    db.close();
  };
  const damages = [
    // A row that no longer matches its index, which the quick check at the daemon's start cannot see.
    [/^fail: .*corrupt.*Restore a backup/, () => {
      alter((db) => db.exec("CREATE TABLE t (x); CREATE INDEX t_x ON t (x); INSERT INTO t VALUES ('needle')"));
      const bytes = readFileSync(world.home.store);
      bytes.write("noodle", bytes.indexOf("needle"));
      writeFileSync(world.home.store, bytes);
    }],
    [/^fail: .*newer roost.*Upgrade roost/, () => alter((db) => db.exec("PRAGMA user_version = 999"))],
    [/^fail: .*not a database.*Restore a backup/, () => writeFileSync(world.home.store, "x".repeat(4096))],
  ];
  for (const [expected, damage] of damages) {
    writeFileSync(world.home.store, sound);
    damage();
    const damaged = readFileSync(world.home.store);
    const { code, store, socket } = await doctor(world);
    assert.match(store, expected);
    assert.match(socket, /^ok/);
    assert.equal(code, 1);
    assert.ok(damaged.equals(readFileSync(world.home.store)));
  }
});

worldTest("doctor tells a suspended daemon, a crashed one and a file in the socket's place apart", async (world) => {
  await world.ok("ps");
  const { pid } = await world.json("status");
  process.kill(pid, "SIGSTOP");
  assert.match((await doctor(world)).socket, /^fail: .*does not answer.*kill -CONT/);
  await world.kill(pid);
  const crashed = await doctor(world);
  assert.match(crashed.socket, /^ok: No daemon answers/);
  assert.match(crashed.store, /^ok/);
  assert.match((await doctor(world, { ROOST_AUTOSTART: "0" })).socket, /^warn: .*roost serve/);
  writeFileSync(`${world.cwd}/roost.sock`, "");
  assert.match((await doctor(world, { ROOST_HOME: world.cwd })).socket, /^fail: .*not a socket/);
});

worldTest("doctor checks the home, the config, git and the agents", async (world) => {
  writeFileSync(`${world.cwd}/file`, "");
  for (const ROOST_HOME of [`${world.cwd}/file`, `${world.cwd}/file/below`]) {
    assert.match((await doctor(world, { ROOST_HOME })).home, /^fail: .*Set ROOST_HOME/);
  }
  world.home.prepare();
  chmodSync(world.home.folder, 0o755);
  writeFileSync(world.home.config, '{"maxSessions": "many"}');
  await world.spawn(["git", "init", "--quiet"]).ended;
  const first = await doctor(world);
  assert.match(first.home, /^warn: .*chmod 700/);
  assert.match(first.config, /^fail: .*maxSessions/);
  assert.match(first.git, /^warn: .*no commits/);

  const config = { notify: ["no-such-notifier"], agents: { mine: { command: ["my-agent"] } } };
  writeFileSync(world.home.config, JSON.stringify(config));
  program(world, "git", "echo git version 2.9.5");
  for (const name of ["pi", "claude", "roost"]) program(world, name, `touch ${world.cwd}/started`);
  const second = await doctor(world, { PATH: `${world.folder}/bin` });
  assert.equal(second.code, 0);
  assert.match(second.install, /^warn: .*the PATH leads to/);
  assert.match(second.config, /^warn: .*no-such-notifier/);
  assert.match(second.git, /^warn: .*2\.38 or newer/);
  assert.match(second["agent pi"], /^ok/);
  assert.match(second["agent claude"], /^warn: .*npm install -g .*claude-agent-acp/);
  assert.match(second["agent gemini"], /^note: .*npm install/);
  assert.match(second["agent mine"], /^warn: my-agent .*config\.json/);
  assert.equal(existsSync(`${world.cwd}/started`), false);
});

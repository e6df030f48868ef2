import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync, writeFileSync } from "node:fs";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { VERSION } from "../../lib/protocol/version.ts";
import { until } from "../support/until.ts";
import { BINARY, worldTest } from "../support/world.ts";

const TASKS = fileURLToPath(new URL("../../.tasks", import.meta.url));

async function succeed(world, words, options) {
  const { code, stdout, stderr } = await world.spawn(words, options).ended;
  assert.equal(code, 0, stderr);
  return stdout;
}

/** Installs the built binary, and has the world use that copy. */
async function install(world) {
  const PREFIX = `${world.folder}/my prefix`;
  const said = await succeed(world, [`${TASKS}/install.sh`, BINARY], { env: { PREFIX } });
  world.program = [`${PREFIX}/bin/roost`];
  return said;
}

worldTest(
  "the archive matches its checksum, installs, and runs the README's examples with nothing but that file",
  async (world) => {
    const [release, home] = [`${world.folder}/release`, `${world.folder}/user`];
    const written = await succeed(world, [Deno.execPath(), "run", "-A", `${TASKS}/package.ts`, release]);
    const [archive, checksum] = written.trim().split("\n");
    const name = `roost-${VERSION}-${process.platform}-${process.arch}`;
    assert.equal(archive, `${release}/${name}.tar.gz`);
    assert.equal(readFileSync(checksum, "utf8"), `${hash("sha256", readFileSync(archive))}  ${name}.tar.gz\n`);

    await succeed(world, ["tar", "-xzf", archive], { cwd: release });
    assert.ok(readdirSync(`${release}/${name}/docs`).includes("cli.md"));
    const said = await succeed(world, [`${release}/${name}/install.sh`], { env: { HOME: home, PREFIX: "" } });
    assert.match(said, /Add it to your PATH/);
    const readme = readFileSync(`${release}/${name}/README.md`, "utf8");
    rmSync(release, { recursive: true });

    world.program = ["roost"];
    Object.assign(world.env, { HOME: home, PATH: `${home}/.local/bin:/usr/bin:/bin` });
    assert.equal(await world.ok("--version"), `roost ${VERSION}`);
    const examples = /^```sh\n(roost [^]*?)^```/m.exec(readme)[1];
    await succeed(world, ["sh", "-ec", examples]);
    assert.deepEqual(await world.json("task", "list"), []);
    assert.notDeepEqual(await world.json("task", "list", "--state", "done"), []);
    assert.equal(readlinkSync(`${world.home.bin}/roost`), `${home}/.local/bin/roost`);
    assert.equal((await world.json("doctor")).ok, true);
  },
);

worldTest("replacing the binary, and then the daemon, while a session and a pool run loses nothing", async (world) => {
  await install(world);
  const [installed] = world.program;
  const awaitGate = "until [ -e gate ]; do sleep 0.02; done";
  await world.ok(
    "run",
    "--name",
    "long",
    "--",
    "sh",
    "-c",
    `echo before; ${awaitGate}; roost task list >&2; echo after`,
  );
  for (const title of ["a", "b", "c", "d"]) await world.ok("task", "add", title);
  const job = `echo "$ROOST_TASK_ID" >> runs; ${awaitGate}; roost task note "$ROOST_TASK_ID" seen`;
  const pool = world.start("work", "-j", 2, "--", "sh", "-c", job);
  await until("two tasks run", async () => (await world.json("task", "list", "--state", "claimed")).length === 2);

  const oldFile = statSync(installed).ino;
  assert.match(await install(world), /shutdown --keep-sessions/);
  assert.notEqual(statSync(installed).ino, oldFile);
  assert.deepEqual(readdirSync(`${world.folder}/my prefix/bin`), ["roost"]);
  // The old daemon starts a keeper from the new file, and then the old keepers start a new daemon.
  await world.ok("wait", await world.ok("run", "--", "true"));
  const oldDaemon = await world.killDaemon();
  await until("the keepers bring a daemon back", async () => (await world.run("status")).code === 0);
  assert.notEqual((await world.json("status")).pid, oldDaemon);

  writeFileSync(`${world.cwd}/gate`, "");
  assert.equal((await pool.ended).code, 0, pool.stderr);
  await world.ok("wait", "long");
  assert.match(await world.ok("logs", "long"), /^before\n[^]*after$/);
  assert.deepEqual(readFileSync(`${world.cwd}/runs`, "utf8").trim().split("\n").sort(), ["1", "2", "3", "4"]);
  assert.deepEqual((await world.json("task", "list", "--state", "done")).map(({ attempts }) => attempts), [1, 1, 1, 1]);
});

worldTest("an install that cannot work says why, and leaves the installed roost alone", async (world) => {
  await install(world);
  const PREFIX = `${world.folder}/my prefix`;
  writeFileSync(`${world.cwd}/broken`, "\x7fELF for another machine");
  mkdirSync(`${world.cwd}/odd/bin/roost`, { recursive: true });
  const cases = [
    ["broken", PREFIX, /does not run on this machine/],
    ["absent", PREFIX, /absent is missing/],
    [BINARY, "broken", /Set PREFIX/],
    [BINARY, "odd", /is a folder/],
  ];
  for (const [binary, PREFIX, cause] of cases) {
    const { code, stderr } = await world.spawn([`${TASKS}/install.sh`, binary], { env: { PREFIX } }).ended;
    assert.equal(code, 1);
    assert.match(stderr, cause);
  }
  assert.deepEqual(readdirSync(`${PREFIX}/bin`), ["roost"]);
  assert.equal(await world.ok("--version"), `roost ${VERSION}`);
});

worldTest("the installer works where Bun's variables are set, and says how to call roost there", async (world) => {
  const env = { PREFIX: `${world.folder}/prefix`, BUN_BE_BUN: "1" };
  const said = await succeed(world, [`${TASKS}/install.sh`, BINARY], { env });
  assert.match(said, new RegExp(`Installed roost ${VERSION}[^]*env -u BUN_BE_BUN -u BUN_OPTIONS roost`));
});

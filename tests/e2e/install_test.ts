import assert from "node:assert/strict";
import { hash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { writeArchive } from "../../.tasks/package/archive.ts";
import { NPM_NAME, stageLauncher, stagePlatformPackage } from "../../.tasks/package/npm_packages.ts";
import { THIS_PLATFORM } from "../../.tasks/package/platforms.ts";
import { VERSION } from "../../lib/protocol/version.ts";
import { succeed } from "../support/first_job.ts";
import { until } from "../support/until.ts";
import { BINARY, worldTest } from "../support/world.ts";

const TASKS = fileURLToPath(new URL("../../.tasks", import.meta.url));

/** Installs the built binary, and has the world use that copy. */
async function install(world) {
  const PREFIX = `${world.folder}/my prefix`;
  const said = await succeed(world, [`${TASKS}/install.sh`, BINARY], { env: { PREFIX } });
  world.program = [`${PREFIX}/bin/roost`];
  return said;
}

worldTest("an archive matches its checksum, and installs what it holds in the user's home", async (world) => {
  const [program, home] = [`${world.folder}/program`, `${world.folder}/user`];
  // Compressing the real binary takes too long for this suite. tests/release does that.
  writeFileSync(program, `#!/bin/sh\nexec "${BINARY}" "$@"\n`, { mode: 0o755 });
  const archive = writeArchive("linux-x64", program, world.cwd, `${world.folder}/stage`);
  const name = `roost-${VERSION}-linux-x64`;
  assert.equal(readFileSync(`${archive}.sha256`, "utf8"), `${hash("sha256", readFileSync(archive))}  ${name}.tar.gz\n`);

  await succeed(world, ["tar", "-xzf", `${name}.tar.gz`]);
  assert.ok(readdirSync(`${world.cwd}/${name}/docs`).includes("cli.md"));
  const said = await succeed(world, [`${name}/install.sh`], { env: { HOME: home, PREFIX: "" } });
  assert.match(said, /Add it to your PATH/);
  assert.equal(await succeed(world, [`${home}/.local/bin/roost`, "--version"]), `roost ${VERSION}\n`);
});

worldTest("npm's launcher says which package it lacks, and with that gives its place to the binary", async (world) => {
  const modules = `${world.folder}/my lib/node_modules`;
  const place = (staged) => renameSync(staged, `${modules}/${basename(dirname(staged))}`);
  mkdirSync(modules, { recursive: true });
  place(stageLauncher(`${world.folder}/stage`));
  symlinkSync(`${modules}/${NPM_NAME}/bin/roost`, `${world.cwd}/roost`);
  const call = ["sh", "-c", "./roost task add 'Two words'"];
  const { code, stderr } = await world.spawn(call).ended;
  assert.equal(code, 1);
  assert.match(stderr, new RegExp(`${NPM_NAME}-${THIS_PLATFORM} is missing`));

  place(stagePlatformPackage(THIS_PLATFORM, BINARY, `${world.folder}/stage`));
  assert.equal(await succeed(world, call), "1\n");
  assert.equal(statSync(`${world.cwd}/roost`).size, statSync(BINARY).size);
  await succeed(world, ["node", `${modules}/${NPM_NAME}/place_binary.cjs`]);
  assert.deepEqual(readdirSync(`${modules}/${NPM_NAME}/bin`), ["roost"]);
});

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
  // The documented upgrade must not end the `roost work` in the foreground, whose pool would stop with it.
  await world.ok("shutdown", "--keep-sessions");
  await world.ok("ps");

  writeFileSync(`${world.cwd}/gate`, "");
  assert.equal((await pool.ended).code, 0, pool.stderr);
  await world.ok("wait", "long");
  assert.match(await world.ok("logs", "long"), /^before\n[^]*after$/);
  assert.deepEqual(readFileSync(`${world.cwd}/runs`, "utf8").trim().split("\n").sort(), ["1", "2", "3", "4"]);
  assert.deepEqual((await world.json("task", "list", "--state", "done")).map(({ attempts }) => attempts), [1, 1, 1, 1]);
});

worldTest("after npm has moved the running binary aside and deleted it, a killed daemon comes back", async (world) => {
  await install(world);
  const [bin, aside] = [dirname(world.program[0]), `${world.folder}/aside`];
  await world.ok("run", "--", "sh", "-c", "echo > started; exec sleep 1000");
  await until("the session runs", () => existsSync(`${world.cwd}/started`));
  renameSync(bin, aside);
  const { code, stderr } = await world.spawn([`${aside}/roost`, "run", "--", "true"]).ended;
  assert.notEqual(code, 0);
  assert.match(stderr, /no longer at .*my prefix.*shutdown --keep-sessions/);

  await install(world);
  rmSync(aside, { recursive: true });
  await world.killDaemon();
  await until("the keeper brings a daemon back", async () => (await world.run("status")).code === 0);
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

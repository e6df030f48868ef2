import assert from "node:assert/strict";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  writeFileSync,
} from "node:fs";
import process from "node:process";
import { succeed } from "../support/first_job.ts";
import { needing } from "../support/needs.ts";
import { until } from "../support/until.ts";
import { BINARY, worldTest } from "../support/world.ts";

const SYSTEMD = ["/usr/lib/systemd/systemd", "/lib/systemd/systemd"].find(existsSync);
const CGROUPS = ["/sys/fs/cgroup", "/sys/fs/cgroup/unified"].find((path) => existsSync(`${path}/cgroup.controllers`));

/** The manager sees only a control group and a /run of its own, so it can touch no other process of the machine. */
const IN_ITS_OWN_PLACE = `echo $$ > "$1/cgroup.procs" && exec unshare --mount --cgroup sh -ec '
  mount -t tmpfs none /run; mkdir -p /run/systemd/system
  mount -t tmpfs none /sys/fs/cgroup; mount -t cgroup2 none /sys/fs/cgroup
  exec "$0" --user' "$2"`;

function removeGroup(path) {
  for (const entry of readdirSync(path, { withFileTypes: true })) {
    if (entry.isDirectory()) removeGroup(`${path}/${entry.name}`);
  }
  rmdirSync(path);
}

async function story(world, group) {
  const [HOME, XDG_RUNTIME_DIR] = [`${world.folder}/user`, `${world.folder}/run`];
  for (const folder of [HOME, XDG_RUNTIME_DIR]) mkdirSync(folder, { mode: 0o700 });
  for (const name of ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "DBUS_SESSION_BUS_ADDRESS"]) delete world.env[name];
  Object.assign(world.env, { HOME, XDG_RUNTIME_DIR, ROOST_HOME: `${world.folder}/h "%h $HOME` });
  world.program = [`${world.folder}/it's 100% "$odd"/roost`];
  cpSync(BINARY, world.program[0]);
  const systemctl = async (...words) => (await world.spawn(["systemctl", "--user", ...words]).ended).stdout.trim();
  const manager = world.spawn(["sh", "-c", IN_ITS_OWN_PLACE, "sh", group, SYSTEMD]);
  await until("systemd runs", async () => {
    assert.equal(manager.child.exitCode, null, manager.stderr);
    return /running|degraded/.test(await systemctl("show", "-P", "SystemState"));
  });

  // Only where systemctl sees that systemd has booted does it leave the enabling of a unit to the manager.
  const enter = ["nsenter", "--mount", "--target", String(manager.pid), `--wd=${world.cwd}`];
  const besideManager = (...words) => succeed(world, [...enter, "env", ...words]);

  const gated = (name) => ["--", "sh", "-c", `echo ${name} >> runs; until [ -e gate ]; do sleep 0.02; done`];
  await world.ok("run", "--name", "before", ...gated("before"));
  const unit = (await world.json("service", "install")).file.split("/").at(-1);
  const seen = new Set();
  const newDaemonIsTheServices = () =>
    until("the service has a new daemon", async () => {
      const { pid } = JSON.parse((await world.run("status", "--json")).stdout || "{}");
      return pid && !seen.has(pid) && String(pid) === await systemctl("show", "-P", "MainPID", unit) && seen.add(pid);
    });
  await newDaemonIsTheServices();
  assert.equal(await systemctl("is-enabled", unit), "enabled");

  await world.ok("run", "--name", "within", ...gated("within"));
  await world.ok("task", "add", "Long");
  const pool = world.start("work", ...gated("task"));
  const runs = () => readFileSync(`${world.cwd}/runs`, "utf8").trim().split("\n").sort();
  await until("all three run", () => existsSync(`${world.cwd}/runs`) && runs().length === 3);
  const { pid } = (await world.json("ps")).find(({ name }) => name === "within");
  assert.ok(readFileSync(`/proc/${pid}/cgroup`, "utf8").includes(unit));

  await systemctl("restart", unit);
  await newDaemonIsTheServices();
  await world.killDaemon();
  await newDaemonIsTheServices();
  // These are more starts than systemd allows in a row.
  for (let round = 0; round < 6; round++) {
    await world.ok("shutdown", "--keep-sessions");
    await world.ok("ps", { env: { XDG_RUNTIME_DIR: "" } });
    await newDaemonIsTheServices();
  }
  await besideManager(...world.program, "service", "install");
  await newDaemonIsTheServices();
  assert.match(await world.ok("doctor"), /^ok +service/m);
  assert.match(await succeed(world, [BINARY, "doctor"]), /^warn +service .* another path.*\n.*service install/m);
  assert.equal(existsSync((await world.json("service", "uninstall")).file), false);
  assert.equal(await systemctl("show", "-P", "LoadState", unit), "not-found");

  const elsewhere = [`XDG_CONFIG_HOME=${HOME}/only the shell's`, ...world.program, "service"];
  await besideManager(...elsewhere, "install");
  await newDaemonIsTheServices();
  assert.equal(await systemctl("show", "-P", "UnitFileState", unit), "enabled");
  await besideManager(...elsewhere, "uninstall");
  assert.deepEqual(readdirSync(HOME, { recursive: true }).filter((path) => path.endsWith(unit)), []);
  await world.ok("status");

  writeFileSync(`${world.cwd}/gate`, "");
  for (const name of ["before", "within"]) await world.ok("wait", name);
  assert.equal((await pool.ended).code, 0, pool.stdout + pool.stderr);
  assert.deepEqual(runs(), ["before", "task", "within"]);
}

const CAN_RUN = SYSTEMD && CGROUPS && process.getuid() === 0;
needing("systemd, as root", CAN_RUN, "sudo apt-get install systemd, and run them with sudo", () => {
  worldTest(
    "under a real systemd, no install, restart, kill or removal of the service ends a session",
    async (world) => {
      const group = mkdtempSync(`${CGROUPS}/roost-test-`);
      try {
        await story(world, group);
      } finally {
        writeFileSync(`${group}/cgroup.kill`, "1");
        await until("its group is empty", () => readFileSync(`${group}/cgroup.events`, "utf8").includes("populated 0"));
        removeGroup(group);
      }
    },
  );
});

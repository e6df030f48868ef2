/** tests/release/systemd_test.ts runs the service under a real systemd. */
import assert from "node:assert/strict";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { needingProgram } from "../support/needs.ts";
import { BINARY, worldTest } from "../support/world.ts";

function beUser(world) {
  const [HOME, XDG_RUNTIME_DIR] = [`${world.folder}/user`, `${world.folder}/run`];
  mkdirSync(XDG_RUNTIME_DIR);
  for (const name of ["XDG_CONFIG_HOME", "XDG_STATE_HOME", "DBUS_SESSION_BUS_ADDRESS"]) delete world.env[name];
  Object.assign(world.env, { HOME, XDG_RUNTIME_DIR, MY_API_KEY: "hunter2" });
}

needingProgram("systemd-analyze", "sudo apt-get install systemd", () => {
  worldTest("systemd finds no fault in the unit, which spares the keepers and holds no key", async (world) => {
    beUser(world);
    const { file, text } = await world.json("service", "show", "systemd", { env: { ROOST_HOME: '/a "b" 50%z\\' } });
    assert.match(file, /user\/\.config\/systemd\/user\/roost-\w{8}\.service$/);
    assert.match(text, /^KillMode=process$/m);
    assert.doesNotMatch(text, /hunter2/);
    writeFileSync(`${world.cwd}/${basename(file)}`, text);
    const { code, stderr } = await world.spawn(["systemd-analyze", "--user", "verify", `./${basename(file)}`]).ended;
    assert.equal(code, 0, stderr);
    assert.doesNotMatch(stderr, /roost/);
    assert.match(
      (await world.json("service", "show", "systemd", { env: { ROOST_HOME: "" } })).file,
      /\/roost\.service$/,
    );
  });
});

worldTest("the property list reads back as it was meant, and spares the keepers", async (world) => {
  beUser(world);
  const ROOST_HOME = `${world.folder}/R&D <"é">`;
  const input = await world.ok("service", "show", "launchd", { env: { ROOST_HOME } });
  const read = "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))";
  const list = JSON.parse((await world.spawn(["python3", "-c", read], { input }).ended).stdout);
  assert.deepEqual(list.ProgramArguments, [BINARY, "serve", "--background"]);
  assert.deepEqual(list.EnvironmentVariables, { ROOST_HOME, PATH: world.env.PATH });
  assert.deepEqual([list.AbandonProcessGroup, list.KeepAlive], [true, { SuccessfulExit: false }]);
});

worldTest(
  "with no service manager, installing says so and changes nothing, and the daemon still starts",
  async (world) => {
    beUser(world);
    world.home.prepare();
    writeFileSync(world.home.serviceStarter, "exit 1\n");
    const session = await world.ok("run", "--", "roost", "service", "install");
    await world.run("wait", session);
    assert.match(await world.ok("logs", session), /A session cannot/);

    const { pid } = await world.json("status");
    const { code, stderr } = await world.run("service", "install", { env: { PATH: "/nowhere" } });
    assert.equal(code, 7);
    assert.match(stderr, /No service manager answers.*roost serve/s);
    assert.equal(existsSync((await world.json("service", "show")).file), false);
    assert.equal((await world.json("status")).pid, pid);
    assert.match((await world.run("service", "show", "upstart")).stderr, /Choose systemd or launchd/);
  },
);

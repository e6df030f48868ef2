import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { PseudoTerminal } from "../../stress/bench/pseudo_terminal.ts";
import { ENTER, openHub, TAB } from "../hub/open_hub.ts";
import { runScript } from "../support/fleet.ts";
import { reaches, repositoryTest, script, stateOf, workTask } from "../support/repository_world.ts";
import { until } from "../support/until.ts";
import { trusting } from "./support.ts";

const MARKING = `setup = 'touch "$SHARED/ran"'\nmerge = true\n`;
const hasRun = (shared) => existsSync(join(shared.cwd, "ran"));

repositoryTest("a cloned or changed file runs nothing until it is trusted", async (world, repo, shared) => {
  repo.commit({ "roost.toml": MARKING }, "Add roost.toml");
  await world.ok("task", "add", "Feature");
  const isRefused = async (cause, options = {}) => {
    const { code, stderr } = await world.run("work", ...script("touch new"), options);
    assert.equal(code, 7);
    assert.match(stderr, cause);
    assert.match(stderr, /`roost trust`/);
  };
  await isRefused(/not trusted yet/);
  assert.ok(!hasRun(shared));
  assert.match(await world.ok("trust"), /setup = "touch .*\n {2}merge = true/);
  await world.killDaemon();
  await world.ok("work", ...script("touch new"));
  assert.ok(hasRun(shared) && existsSync(join(repo.cwd, "new")));

  const clone = join(world.folder, "clone");
  repo.git("clone", "-q", repo.cwd, clone);
  await isRefused(/not trusted yet/, { cwd: clone });
  repo.write({ "roost.toml": `setup = "true\\u001b[2K\\r\\u202e"\nno-sandbox = true\n` });
  await isRefused(/has changed/);
  assert.deepEqual((await world.ok("trust")).split("\n").slice(1), [
    '+ setup = "true\\u001b[2K\\r\\u202e"',
    '  # was "touch \\"$SHARED/ran\\""',
    "+ no-sandbox = true",
    "- merge = true",
  ]);
});

repositoryTest("on a terminal, work shows the commands and asks", async (world, repo, shared) => {
  repo.commit({ "roost.toml": MARKING }, "Add roost.toml");
  await world.ok("task", "add", "Feature");
  for (const [answer, code] of [["", 7], ["y", 0]]) {
    const words = [...world.program, "work", ...script("touch new")];
    const terminal = new PseudoTerminal(words, { cwd: world.cwd, env: world.env, columns: 200, rows: 24 }).start();
    await terminal.shows("[y/N]");
    assert.match(terminal.text, /setup = "touch/);
    terminal.type(answer + ENTER);
    assert.equal((await terminal.ended).code, code);
    assert.equal(hasRun(shared), code === 0);
  }
  await world.ok("work", "--", "true");
});

repositoryTest("no session and no scheduled command can give trust, though one can use it", async (world, repo) => {
  const { id } = await runScript(world, "roost init; echo $?; ls");
  await world.ok("wait", id);
  assert.match(await world.ok("logs", id), /Only the user can trust.*\n7\na.txt$/);

  repo.commit({ "roost.toml": "merge = true" }, "Add roost.toml");
  await world.ok("task", "add", "Feature");
  await world.ok("schedule", "add", "trusts", "0 3 1 1 *", "--", "roost", "trust");
  await world.ok("schedule", "add", "works", "0 3 1 1 *", "--", "roost", "work", ...script("touch new"));
  const exitOf = async (name) => {
    await world.ok("schedule", "run", name);
    const { session } = (await world.json("schedule", "list")).find((schedule) => schedule.name === name);
    return JSON.parse((await world.run("wait", session, "--json")).stdout).exitCode;
  };
  assert.deepEqual([await exitOf("trusts"), await exitOf("works")], [7, 7]);
  await world.ok("trust");
  assert.equal(await exitOf("works"), 0);
  assert.ok(existsSync(join(repo.cwd, "new")));
});

repositoryTest("a flag overrides its key, and the file's commands run at the top", async (world, repo) => {
  const text = 'agent = "codex"\nbudget = 5\nmerge = true\nattempts = 1\nverify = "test -e a.txt -a -e proof"\n';
  await trusting(world, repo, text, { "deep/file": "" });
  assert.equal((await workTask(world, "touch one")).state, "failed");
  assert.equal((await workTask(world, "touch two", "--verify", "true")).state, "done");
  assert.equal((await workTask(world, "touch proof", "--no-merge")).state, "review");
  world.cwd = join(repo.cwd, "deep");
  assert.equal((await workTask(world, "touch proof")).state, "done");
  const inPlace = await workTask(world, "touch here", "--no-worktree");
  assert.deepEqual([inPlace.state, inPlace.commit, existsSync(join(repo.cwd, "here"))], ["done", null, true]);
  assert.equal((await world.run("work", "--merge", "--no-merge", "--", "true")).code, 2);
});

repositoryTest("the file's verify command applies to every holder, with no pool", async (world, repo, shared) => {
  world.env.API_KEY = "not-for-the-store";
  await trusting(world, repo, `verify = 'test -e "$SHARED/proof"'\nattempts = 1\n`);
  for (let count = 0; count < 4; count++) await world.ok("task", "add", "Task");
  await world.ok("task", "claim", 2, "--as", "script");
  await world.ok("task", "done", 2, "--as", "script");
  await world.ok("task", "done", 3);
  for (const id of [2, 3]) await reaches(world, id, "failed");
  for (const path of [world.home.store, `${world.home.store}-wal`]) {
    assert.ok(!readFileSync(path, "latin1").includes(world.env.API_KEY));
  }
  await runScript(world, "roost task claim 1 && roost task done 1");
  await reaches(world, 1, "failed");
  assert.equal((await world.json("task", "done", 4, "--force")).state, "done");

  shared.write({ proof: "" });
  await world.ok("task", "reopen", 2);
  await world.ok("task", "done", 2);
  await world.ok("task", "wait", 2);

  // A task that has met the file's command follows the file.
  await trusting(world, repo, 'verify = "echo the new one; false"\nattempts = 1\n');
  await world.ok("task", "reopen", 3);
  await world.ok("task", "done", 3);
  await reaches(world, 3, "failed");
  assert.match((await world.json("task", "show", 3)).reason, /the new one/);
  await trusting(world, repo, "");
  await world.ok("task", "reopen", 3);
  assert.equal((await world.json("task", "done", 3)).state, "done");
});

repositoryTest("an untrusted, changed, broken or deleted file never drops the gate", async (world, repo, shared) => {
  const id = await world.ok("task", "add", "Task");
  const isRefusedWith = async (text) => {
    repo.write({ "roost.toml": text });
    const { code, stderr } = await world.run("task", "done", id);
    assert.deepEqual([code, /`roost trust`/.test(stderr), await stateOf(world, id)], [7, true, "open"]);
  };
  const isStillChecked = async () => {
    await world.ok("task", "done", id);
    await reaches(world, id, "failed");
    await world.ok("task", "reopen", id);
  };
  await isRefusedWith(`verify = 'touch "$SHARED/ran"'`);
  await trusting(world, repo, 'verify = "false"\nattempts = 1\n');
  await isRefusedWith(`verify = 'touch "$SHARED/ran"'`);
  await isRefusedWith("verify = ");
  assert.ok(!hasRun(shared));
  repo.write({ "roost.toml": "jobs = 3" });
  await isStillChecked();
  rmSync(join(repo.cwd, "roost.toml"));
  await isStillChecked();
  const { stderr } = await world.run("work", "--attempts", 1, "--", "true");
  assert.match(stderr, /roost.toml is gone/);
  assert.equal(await stateOf(world, id), "failed");

  assert.match(await world.ok("trust"), /no longer applies:\n- verify = "false"/);
  await world.ok("task", "reopen", id);
  assert.equal((await world.json("task", "done", id)).state, "done");
  assert.equal((await world.run("trust")).code, 3);
});

repositoryTest("the hub asks for trust, and its form starts from the file", async (world, repo, shared) => {
  const text = `jobs = 3\nlabel = "other"\n${MARKING}verify = """\ntest -e a.txt\ntest -e new\n"""\n`;
  repo.commit({ "roost.toml": text }, "Add roost.toml");
  await world.ok("task", "add", "Feature");
  const hub = await openHub(world);
  await hub.press("w", "is not trusted yet", 'setup = "touch');
  assert.match(hub.text, /y trust/);
  await hub.press("y", "as roost.toml says", /Workers +3/, "[merge at once]", /Setup +touch/, /Label +other/);
  if (!hub.text.includes("[a command]")) await hub.press(`a${TAB}`, "▸ Command");
  await hub.press(`touch new${TAB.repeat(5)}`, "▸ Label");
  await hub.press(`\x05\x15${ENTER}`, "Started 3 workers");
  await until("the task has landed", () => existsSync(join(repo.cwd, "new")));
  assert.ok(hasRun(shared));
});

repositoryTest("the hub's form gives an agent's pool its budget and permissions", async (world, repo) => {
  world.home.prepare();
  Deno.writeTextFileSync(
    world.home.config,
    JSON.stringify({ agents: { own: { command: ["cat"], reportsCost: true } } }),
  );
  await trusting(world, repo, 'agent = "own"\nbudget = 2.5\nallow = ["read", "edit"]\n');
  const hub = await openHub(world);
  await hub.press("w", "[own]", /Budget +2.5/, /Allow +read,edit/);
  await hub.press(`\x1b[Z\x05,fly${ENTER}`, 'Allow: "fly" is no kind');
  await hub.press(`\x15execute\x1b[Z\x05\x15much${ENTER}`, 'Budget: "much" is not');
  await hub.press(`\x157${ENTER}`, "Started 2 workers");
  const [session] = await world.json("ps");
  assert.equal(session.agent, "own");
});

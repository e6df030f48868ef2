import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { needingSandbox } from "../../sandbox/support.ts";
import { Checkout } from "../scratch_repository.ts";
import { worldTest } from "../world.ts";
import { taskOf, untilSession, useModel } from "./agent_world.ts";

/** Most users set none of these, and their agents then keep state in HOME itself. */
const FOLDER_VARIABLES = /^(XDG_.*|PI_CODING_AGENT_DIR|CLAUDE_CONFIG_DIR|CODEX_HOME)$/;

/** Makes the world's folder a repository with one commit. */
export function initRepository(world) {
  const repo = new Checkout(world.cwd);
  repo.git("init", "-qb", "main");
  repo.git("config", "user.name", "Test");
  repo.git("config", "user.email", "test@example.invalid");
  repo.git("commit", "-qm", "Start", "--allow-empty");
  return repo;
}

/**
 * The agent works two tasks in checkouts, confined by default. Between them it runs unconfined, so that the first finds
 * a new installation and the second one that has been used.
 *
 * @param variant Says what `prepare` does to the world.
 */
export function sandboxScenario(agent, variant = "", prepare = (_world) => {}) {
  needingSandbox(() =>
    worldTest(`${agent}${variant} works in roost's sandbox by default, and writes nowhere else`, async (world) => {
      await using model = useModel(world, (request) => {
        const id = taskOf(request);
        return id && [
          { shell: `echo made > made-${id}; touch "$HOME/escaped" 2>&1; git status --short` },
          { tool: "task_done", args: { id, result: "Made" } },
        ][request.results.length];
      });
      for (const name of Object.keys(world.env)) if (FOLDER_VARIABLES.test(name)) delete world.env[name];
      prepare(world);
      initRepository(world);
      for (const id of [1, 2]) {
        await world.ok("task", "add", `Make ${id}`);
        const { stdout, stderr } = await world.run("work", "--agent", agent, "--allow", "execute", "--merge");
        const told = `${stdout}${stderr}${model.requests.at(-1)?.results}`;
        const task = await world.json("task", "show", id);
        assert.deepEqual([task.state, task.attempts], ["done", 1], told);
        assert.equal(readFileSync(join(world.cwd, `made-${id}`), "utf8"), "made\n");
        assert.match(
          model.requests.at(-1).results[0],
          new RegExp(`(Read-only file system|not permitted)[^]*made-${id}`),
        );
        if (id === 1) await converseUnconfined(world, agent);
      }
      const workers = (await world.json("ps")).filter(({ kind }) => kind === "worker");
      assert.deepEqual([...new Set(workers.map(({ sandbox }) => sandbox))], ["on"]);
      assert.ok(!existsSync(join(world.env.HOME, "escaped")));
    })
  );
}

async function converseUnconfined(world, agent) {
  const id = await world.ok("run", "--agent", agent, "Hello");
  await untilSession(world, id, ({ state, summary }) => state === "idle" && summary === "OK");
  await world.ok("stop", id);
}

/** The scenario for an agent with a sandbox of its own, which for root cannot start inside roost's. */
export function ownSandboxScenarios(agent, switchOn = (_world) => {}) {
  sandboxScenario(agent, ", with its own sandbox on,", switchOn);
  if (process.platform !== "linux" || process.getuid() === 0) return;
  sandboxScenario(agent, ", as root and with its own sandbox on,", (world) => {
    switchOn(world);
    runAsRoot(world);
  });
}

/** Has roost run as the root of a user namespace. */
export function runAsRoot(world) {
  if (process.getuid() !== 0) world.program = ["unshare", "--map-root-user", ...world.program];
  // Claude Code refuses a temporary folder that the real root has made.
  world.env.TMPDIR = world.folder;
}

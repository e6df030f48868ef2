/** What must hold for every ACP agent. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { untilAsked, untilSession, useModel } from "../support/model/agent_world.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";

/** @param guarded Gives a tool call that creates the named file, and that the agent asks permission for. */
export function permissionScenario(agent, guarded = (file) => ({ shell: `touch ${file}` })) {
  worldTest(`${agent} asks before it acts, except with roost's own tools`, async (world) => {
    await using model = useModel(
      world,
      ({ results, said }) =>
        said.includes("It is generated")
          ? undefined
          : [{ tool: "task_add", args: { title: "Unasked" } }, guarded("granted"), guarded("refused")][results.length],
    );
    const id = await world.ok("run", "--agent", agent, "Go");
    const prompt = await untilAsked(world);
    assert.deepEqual([prompt.kind, ...prompt.choices.slice(0, 2)], ["permission", "yes", "no"]);
    assert.match(prompt.text, /touch granted/);
    assert.equal((await world.json("task", "list")).length, 1);
    await world.killDaemon();
    assert.ok(!existsSync(join(world.cwd, "granted")));
    await world.ok("reply", id, "yes");
    assert.match((await untilAsked(world)).text, /touch refused/);
    await world.ok("reply", id, "no: It is generated");
    await until("the model hears why", () => /touch refused.* is no: It is generated/.test(model.requests.at(-1).said));
    await untilSession(world, id, "idle");
    assert.equal(model.requests.at(-1).said.match(/It is generated/g).length, 1);
    assert.deepEqual(["granted", "refused"].map((file) => existsSync(join(world.cwd, file))), [true, false]);
  });
}

/** @param command Runs the agent's own program, as its user would, for one prompt. */
export function setupScenario(agent, command) {
  worldTest(`after setup, the user's own ${agent} has roost's tools`, async (world) => {
    await using model = useModel(world, ({ results }) => [{ tool: "peers" }][results.length]);
    await world.ok("setup", agent);
    await world.ok("setup", agent);
    const { code, stderr } = await world.spawn(command).ended;
    assert.equal(code, 0, stderr);
    assert.match(model.requests.at(-1).results[0], /-mcp \(idle, you\)/);
    assert.equal((await world.json("ps"))[0].kind, "peer");
  });
}

export function budgetScenario(agent) {
  worldTest(`a budget stops ${agent} in the middle of its turn`, async (world) => {
    await using model = useModel(
      world,
      ({ results }) => results.length < 12 ? { shell: `sleep 0.2${results.length}` } : undefined,
    );
    await world.ok("task", "add", "Endless");
    const { stdout, stderr } = await world.run("work", "--agent", agent, "--allow", "all", "--budget", "0.02");
    assert.match(stdout + stderr, /budget/);
    assert.ok(model.requests.length <= 5, `${model.requests.length} requests`);
    assert.doesNotMatch(model.requests.at(-1).said, /roost-cost/);
    assert.equal((await world.json("task", "show", 1)).state, "open");
  });

  worldTest(`what ${agent} spent on an attempt that timed out is counted`, async (world) => {
    await using _model = useModel(
      world,
      ({ results }) => results.length === 0 ? { tool: "peers" } : new Promise(() => {}),
    );
    await world.ok("task", "add", "Slow");
    await world.run("work", "--agent", agent, "--timeout", "15s", "--attempts", 1);
    assert.ok((await world.json("ps"))[0].costUsd > 0);
  });
}

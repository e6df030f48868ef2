/** What must hold for every agent, whoever makes it. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { until } from "../until.ts";
import { worldTest } from "../world.ts";
import { taskOf, untilAsked, untilSession, useModel } from "./agent_world.ts";
import { REPLY_COST_USD, REPLY_TOKENS } from "./server.ts";

/** @param traits `costs`: it reports its cost. `steers`: a message reaches it mid-turn. */
export function agentScenarios(agent, { costs, steers }) {
  worldTest(`${agent} takes a task, calls a tool, asks the user and finishes`, async (world) => {
    await using model = useModel(world, (request) =>
      [
        { shell: "echo $ROOST_TASK_ID > made && cat made" },
        { tool: "ask", args: { question: "Which colour?", choices: ["red", "blue"] } },
        { tool: "task_done", args: { id: taskOf(request), result: /answered: (\w+)/.exec(request.results[1])?.[1] } },
        { text: "Painted \x1b[31mit" },
      ][request.results.length]);
    await world.ok("task", "add", "Paint the shed", "--detail", "Two coats");
    const work = world.start("work", "--agent", agent, "--allow", "execute");

    const question = await untilAsked(world);
    assert.deepEqual([question.kind, question.text, question.task], ["question", "Which colour?", 1]);
    assert.equal((await world.json("ps"))[0].state, "waiting");
    await world.ok("reply", question.session, "blue");

    assert.equal((await work.ended).code, 0, work.stdout + work.stderr);
    const task = await world.json("task", "show", 1);
    assert.deepEqual([task.state, task.result, task.attempts], ["done", "blue", 1]);
    assert.ok(existsSync(join(world.cwd, "made")));
    assert.match(model.requests[0].said, /Paint the shed\s+Two coats/);
    const [worker] = await world.json("ps");
    assert.ok(worker.tokens >= model.requests.length * REPLY_TOKENS.input, `only ${worker.tokens} tokens`);
    assert.equal(worker.costUsd > 0, costs);
    assert.match(await world.ok("task", "log", 1), /^\* .*cat made\n {2}\| 1$[^]*^ {2}Painted it$/m);
  });

  worldTest(`${agent} is steered or waited for, works through a daemon kill, and resumes`, async (world) => {
    const gate = Promise.withResolvers();
    await using model = useModel(world, async ({ said, results }) => {
      if (said.includes("Still there?")) return { text: "Still here" };
      if (said.includes("Use tabs")) return { text: "Tabs it is" };
      if (results.length === 0) return { tool: "task_add", args: { title: "Found on the way" } };
      await gate.promise;
      return results.length === 1 ? { tool: "peers" } : { text: "Finished unsteered" };
    });
    const id = await world.ok("run", "--agent", agent, "Tidy up");
    await until("the turn is under way", () => model.requests.length === 2);
    const { pid } = await untilSession(world, id, "working");

    await world.ok("reply", id, "Use tabs");
    await until("the keeper has it", async () => (await world.ok("logs", id)).includes("> Use tabs"));
    await world.killDaemon();
    assert.equal((await world.json("ps"))[0].queued, 1, "not delivered while the model has not seen it");
    gate.resolve();
    const idle = await untilSession(
      world,
      id,
      (s) => s.state === "idle" && s.queued === 0 && /Tabs it is/.test(s.summary),
    );
    assert.equal(idle.pid, pid);
    assert.equal(model.requests.at(-1).said.match(/Use tabs/g).length, 1);
    assert.equal((await world.ok("logs", id)).includes("Finished unsteered"), !steers);
    assert.equal((await world.json("task", "list")).length, 1);

    const callsBefore = model.requests.length;
    await world.ok("respawn", id);
    await untilSession(world, id, (session) => session.state === "idle" && session.pid !== pid);
    await world.ok("reply", id, "Still there?");
    const resumed = await untilSession(world, id, (s) => s.state === "idle" && /Still here/.test(s.summary));
    assert.equal(model.requests.length, callsBefore + 1);
    assert.match(model.requests.at(-1).said, /Tidy up[^]*Use tabs[^]*Still there\?/);
    assert.equal(model.requests.at(-1).said.match(/Tidy up/g).length, 1);
    assert.equal((await world.ok("logs", id)).match(/Tabs it is/g).length, 1, "history is not replayed into the log");
    assert.equal(resumed.costUsd > idle.costUsd, costs);
    // Claude Code has prices of its own, and adds side requests.
    if (costs && agent !== "claude") assert.equal(Math.round(resumed.costUsd / REPLY_COST_USD), callsBefore + 1);
    assert.ok(resumed.tokens - idle.tokens < 3 * REPLY_TOKENS.input, "earlier tokens are not counted again");
  });
}

/** The agent runs in a worktree, outside the folder that it trusts, and its `task_done` only submits to the gate. */
export function worktreeScenario(agent) {
  worldTest(`${agent} works in a worktree of the repository that it trusts`, async (world) => {
    await using _model = useModel(
      world,
      (request) =>
        [{ shell: "echo made > made" }, {
          tool: "task_done",
          args: { id: taskOf(request), result: "Made" },
        }][request.results.length],
    );
    const script =
      "git init -q && git config user.name Test && git config user.email test@example.invalid && git commit -qm Start --allow-empty";
    assert.equal((await world.spawn(["sh", "-c", script]).ended).code, 0);
    await world.ok("task", "add", "Make it");
    await world.ok("work", "--agent", agent, "--allow", "execute", "--verify", "test -f made", "--merge");
    const task = await world.json("task", "show", 1);
    assert.deepEqual([task.state, task.attempts], ["done", 1]);
    assert.ok(existsSync(join(world.cwd, "made")));
  });
}

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { untilSession, useModel } from "../support/model/agent_world.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";

/** Python lends the pseudo-terminal that an interactive pi needs. */
const ON_A_TERMINAL = ["-c", "import pty; pty.spawn(['pi'])"];

worldTest(
  "after setup, an interactive pi joins, takes hand-overs and messages, and gives back its claims",
  async (world) => {
    await using model = useModel(
      world,
      ({ prompt, results }) =>
        prompt.includes("hand-over") ? [{ tool: "task_claim", args: { id: 1 } }][results.length] : undefined,
    );
    assert.match(await world.ok("setup", "pi"), /extensions\/roost\.js/);
    const env = { ...world.env, TERM: "xterm" };
    const terminal = spawn("python3", ON_A_TERMINAL, { cwd: world.cwd, env, stdio: ["pipe", "ignore", "ignore"] });
    assert.equal((await untilSession(world, "pi", "idle")).kind, "peer");

    await world.ok("task", "add", "Handed over");
    await world.ok("task", "assign", 1, "pi");
    await untilSession(world, "pi", ({ task, state, costUsd }) => task === 1 && state === "idle" && costUsd > 0);
    await world.killDaemon();
    await world.ok("send", "pi", "After the crash");
    await untilSession(world, "pi", ({ queued, state }) => queued === 0 && state === "idle");
    await until("the model has it", () => model.requests.at(-1).prompt.includes("> After the crash"));
    assert.equal(model.requests.at(-1).said.match(/hand-over/g).length, 1);

    // A pi that roost runs loads the installed extension too, and must still be one session with one set of tools.
    const id = await world.ok("run", "--agent", "pi", "Kept");
    await untilSession(world, id, ({ summary }) => summary === "OK");
    assert.equal((await world.json("ps")).length, 2);

    await world.kill(terminal.pid);
    await until("the claim goes back", async () => (await world.json("task", "show", 1)).state === "open");
  },
);

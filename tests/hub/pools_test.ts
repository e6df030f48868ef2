import assert from "node:assert/strict";
import { useModel } from "../support/model/agent_world.ts";
import { REPLY_COST_USD } from "../support/model/server.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";
import { DOWN, ENTER, openHub } from "./open_hub.ts";

worldTest("a pool is paused, resized, stopped and resumed, and its ended workers are folded", async (world) => {
  await world.ok("work", "-j", 2, "--watch", "--detach", "--", "true");
  const hub = await openHub(world);
  await hub.shows(/No task is left to work +→ roost task add TITLE/);
  await hub.press("P", /▸ ≡ paused +pool 1/, /^ Pool 1 is paused: you paused it +→ roost pool resume 1/m);
  await world.ok("task", "add", "Waits");
  await hub.press("BU", "1/1 done");
  await hub.press("Sg++", "0/4 busy");
  await hub.press("-", "0/3 busy", /\+ ended +1 worker /);
  await hub.press(`e\x7fnone${ENTER}`, 'Workers: "none" is not a whole number');
  await hub.press(`\x7f\x7f\x7f\x7f1${ENTER}`, "Pool 1 has 1 worker", /\+ ended +3 workers/);
  await hub.press("Wy", /▸ ≡ stopped +pool 1/, /\+ ended +4 workers/);
  assert.doesNotMatch(hub.text, /worker-\d/);
  await hub.press(`${DOWN}${ENTER}`, /− ended.*\n.*worker-1/);
  await hub.press(`${ENTER}gU`, "Start pool 1 again, with 1 worker? It runs true");
  await hub.press("y", /▸ ≡ running +pool 1/, /idle +worker-1/);
});

worldTest("a pool that has spent its budget is resumed from its notice, with more", async (world) => {
  let isLast = false;
  await using _model = useModel(
    world,
    ({ results }) =>
      !isLast
        ? { shell: "true" }
        : results.at(-1)?.includes("is done")
        ? { text: "Done" }
        : { tool: "task_done", args: { id: 1 } },
  );
  await world.ok("task", "add", "Dear");
  assert.equal((await world.run("work", "--agent", "pi", "--budget", 2.5 * REPLY_COST_USD)).code, 1);
  isLast = true;
  const hub = await openHub(world, { columns: 120 });
  await hub.shows(/Pool 1 stopped: its budget of .* is spent +→ roost pool resume 1 --budget/);
  await hub.press("U", "Resume pool 1", "▸ Budget");
  await hub.press(ENTER, "Pool 1 goes on", "1/1 done");
  await until("it has ended", async () => (await world.json("pool", "list")).length === 0);
});

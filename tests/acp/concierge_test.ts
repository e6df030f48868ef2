import assert from "node:assert/strict";
import { CONCIERGE_TOOLS } from "../../lib/client/tools/concierge_tools.ts";
import { useModel } from "../support/model/agent_world.ts";
import { worldTest } from "../support/world.ts";

worldTest(
  "Claude Code as the concierge has only its tools, asks no permission for them, and is paid for",
  async (world) => {
    await using model = useModel(
      world,
      ({ results }) =>
        [{ shell: "echo escaped" }, { tool: "tell", args: { text: "Look" } }, { text: "Told" }][results.length],
    );
    await world.ok("concierge", "on", "--agent", "claude");
    assert.equal(await world.ok("concierge", "ask", "Anything?"), "Told");
    const { tools, results, model: name } = model.requests.at(-1);
    assert.match(name, /haiku/);
    assert.deepEqual(
      tools.filter((tool) => tool !== "DeferredToolPlaceholder").sort(),
      Object.keys(CONCIERGE_TOOLS).map((tool) => `mcp__roost__${tool}`).sort(),
    );
    assert.match(results[0], /No such tool/);
    assert.deepEqual((await world.json("inbox")).map(({ text }) => text), ["Look"]);
    assert.ok((await world.json("concierge", "status")).spentTodayUsd > 0);
  },
);

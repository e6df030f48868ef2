import assert from "node:assert/strict";
import { planned, propose, shapeOf, toolResults } from "../planning/support.ts";
import { useModelIn } from "../support/model/resume_scenarios.ts";
import { repositoryTest } from "../support/repository_world.ts";

for (const agent of ["claude", "codex", "gemini", "opencode"]) {
  repositoryTest(`${agent} reads, asks and proposes a plan, and changes nothing`, async (world, repo) => {
    await using model = useModelIn(
      world,
      ({ prompt, results }) =>
        (prompt.includes("SQLite")
          ? [propose(planned("one", "one")), propose(planned("one"), planned("two", "one"))]
          : [{ shell: "tr a-z A-Z < a.txt; touch made" }, { tool: "plan_ask", args: { questions: ["Which?"] } }])[
            results.length
          ],
    );
    assert.equal((await world.json("plan", "Keep notes", "--agent", agent)).question.text, "Which?");
    assert.deepEqual(shapeOf(await world.json("plan", "change", "SQLite")), ["one", "two<one"]);
    assert.match(toolResults(model.requests.at(-1)).join("\n"), /ONE[^]*There is a loop/);
    assert.equal(repo.git("status", "--short"), "");
  });
}

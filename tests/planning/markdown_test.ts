import assert from "node:assert/strict";
import * as fc from "fast-check";
import { planMarkdown, readPlanMarkdown } from "../../lib/ui/app/planning/plan_markdown.ts";
import { planned } from "./support.ts";

Deno.test("a plan comes back from Markdown as it was, whatever its details look like", () => {
  const lines = ["## Title", "##", "\\## Title", "- id: x", " * Accept : y", "```", "  indented", "", "-->", "Plain"];
  const prose = fc.array(fc.constantFrom(...lines)).map((chosen) => chosen.join("\n").trim());
  fc.assert(fc.property(prose, prose, (summary, detail) => {
    const touches = ["src/{a,b}.ts", "my, file.txt"];
    const tasks = [{ ...planned("one"), detail, touches }, { ...planned("two", "one", "#7"), detail, accept: [] }];
    const text = planMarkdown({ id: 3, version: "v1", summary, tasks });
    assert.deepEqual(readPlanMarkdown(text), { origin: { plan: 3, version: "v1" }, summary, tasks });
  }));
});

Deno.test("tasks that are written by hand get ids, and a slip is named with its line", () => {
  const { tasks } = readPlanMarkdown("## Go on\n* Touches: a, {b,c}\n- accept: Long\n  and wrapped\n## Go on\nText");
  assert.deepEqual(tasks.map(({ key, touches, accept, detail }) => [key, touches, accept, detail]), [
    ["go-on", ["a", "{b,c}"], ["Long and wrapped"], ""],
    ["go-on-2", [], [], "Text"],
  ]);
  assert.throws(() => readPlanMarkdown("## One\n- id: one\n### Two\n- id: two"), /4.*heading missing/);
  assert.throws(() => readPlanMarkdown("- after: one"), /1.*belongs under/);
});

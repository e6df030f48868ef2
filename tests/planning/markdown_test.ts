import assert from "node:assert/strict";
import * as fc from "fast-check";
import { planMarkdown, readPlanMarkdown } from "../../lib/ui/app/planning/plan_markdown.ts";
import { planned } from "./support.ts";

Deno.test("a plan comes back from Markdown as it was, whatever its details look like", () => {
  const lines = ["## Title", "##", "\\## Title", "- id: x", " * Accept : y", "```", "  indented", "", "-->", "Plain"];
  lines.push("<!--", "\\```", "~~~", "````js", "after: x", "- **Depends on:** x", "### Part", "##x", "- note: x");
  const prose = fc.array(fc.constantFrom(...lines)).map((chosen) => chosen.join("\n").trim());
  fc.assert(
    fc.property(prose, prose, (summary, detail) => {
      const touches = ["src/{a,b}.ts", "my, file.txt", "a`b"];
      const title = "Go (after: one) \\(after: two)";
      const tasks = [{ ...planned("one"), detail, touches }, {
        ...planned("two", "one", "#7"),
        title,
        detail,
        accept: [],
      }];
      const text = planMarkdown({ id: 3, version: "v1", summary, tasks });
      assert.deepEqual(readPlanMarkdown(text), { origin: { plan: 3, version: "v1" }, summary, tasks });
    }),
    { seed: 1 },
  );
});

Deno.test("tasks that are written by hand get ids, and a slip is named with its line", () => {
  const { tasks } = readPlanMarkdown("## Go on\n* Touches: a, {b,c}\n- accept: Long\n  and wrapped\n## Go on\nText");
  assert.deepEqual(tasks.map(({ key, touches, accept, detail }) => [key, touches, accept, detail]), [
    ["go-on", ["a", "{b,c}"], ["Long and wrapped"], ""],
    ["go-on-2", [], [], "Text"],
  ]);
  assert.throws(() => readPlanMarkdown("## One\n- id: one\nTwo\n- id: two"), /4.*heading missing/);
  assert.throws(() => readPlanMarkdown("## One\n### Two\n- accept: x"), /2.*start it with "## "/);
  assert.throws(() => readPlanMarkdown("## One\n- id: one\n- afer: two"), /3.*"afer" is none of/);
  assert.throws(() => readPlanMarkdown("## One\n```\n## Two"), /2.*never closed/);
  assert.throws(() => readPlanMarkdown("- after: one"), /1.*belongs under/);
});

Deno.test("an edit is read as people type it", () => {
  const lastOf = (text) => readPlanMarkdown(`## Dig, deep\n- id: a\n## Pour\n- id: b\n${text}`).tasks.at(-1);
  for (
    const text of [
      "## N\n- after:\n  - a\n  - b",
      "## N\n- **Depends on:** a and b",
      "##N\nafter: a,\n  b",
      "## N (after: a)\n- after: Pour\n- after: none",
      "## N\nafter:\n- Dig, deep\n- `b`",
    ]
  ) assert.deepEqual([lastOf(text).title, lastOf(text).after, lastOf(text).detail], ["N", ["a", "b"], ""], text);
  assert.deepEqual(lastOf("- accept:\n  - One\n    wrapped\n  - [ ] Two").accept, ["One wrapped", "Two"]);
  const code = "```md\n## Usage\n- id: 4\n```";
  assert.deepEqual([lastOf(code).key, lastOf(code).detail], ["b", code]);
  assert.deepEqual(lastOf("<!--\n## Later\n- id: c\n-->"), lastOf(""));
});

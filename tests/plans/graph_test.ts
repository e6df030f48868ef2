import * as fc from "fast-check";
import assert from "node:assert/strict";
import { layOut } from "../../lib/ui/plans/graph_layout.ts";
import { mermaidLines } from "../../lib/ui/plans/graph_mermaid.ts";

const task = (id, after = [], title = "t") => ({ id, title, after, phase: "ready", holder: null });

Deno.test("every task is drawn once, and every link is a branch or is named", () => {
  const links = fc.array(fc.uniqueArray(fc.nat(3), { maxLength: 3 }), { maxLength: 60, size: "max" });
  fc.assert(
    fc.property(links, (steps) => {
      const tasks = steps.map((back, id) => task(id, back.map((step) => id - step - 1).filter((other) => other >= 0)));
      const rows = [...layOut(tasks)];
      const path = [];
      const drawn = rows.flatMap(({ branches, task: { id }, also }) => {
        const depth = branches.length / 3;
        path[depth] = id;
        return [...also.map((other) => `${id}<${other}`), ...depth > 0 ? [`${path[depth - 1]}<${id}`] : []];
      });
      assert.deepEqual(drawn.sort(), tasks.flatMap(({ id, after }) => after.map((other) => `${id}<${other}`)).sort());
      assert.equal(rows.filter(({ continued }) => continued !== "above").length, tasks.length);
    }),
    { seed: 1 },
  );
});

Deno.test("a long chain is drawn whole, in short lines", () => {
  const rows = [...layOut(Array.from({ length: 20_000 }, (_, id) => task(id, id > 0 ? [id - 1] : [])))];
  assert.equal(new Set(rows.map((row) => row.task.id)).size, 20_000);
  assert.ok(rows.length < 22_500 && rows.every(({ branches }) => branches.length <= 30));
});

Deno.test("a title stays text in Mermaid", () => {
  const title = 'a"] --> b["<img> `c` %%{init}%% #35; $$x$$ fa:fa-car direction TB é';
  const [, node] = mermaidLines([task(1, [], title)]);
  const label = /^ {2}t1\["([^"<>`%$:]*)"\]:::ready$/.exec(node)[1];
  assert.equal(label.replace(/#(\d+);/g, (_, code) => String.fromCodePoint(code)), `#1 ${title}`);
});

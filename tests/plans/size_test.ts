import assert from "node:assert/strict";
import { readPlan } from "../../lib/ui/plans/read_plan.ts";

const read = (text) => readPlan(new TextEncoder().encode(text));
const bullets = (name, count, end = "") => Array.from({ length: count }, (_, at) => `- ${name}${at}${end}\n`).join("");
const linksOf = ({ items }) => items.reduce((sum, { after }) => sum + after.length, 0);

/** The positions of all that must be done before the item can start. A done task holds nothing back. */
function blockersOf({ items }, position) {
  const found = new Set(items[position].after);
  for (const other of found) if (items[other].state !== "done") items[other].after.forEach((next) => found.add(next));
  return new Set([...found].filter((other) => items[other].state !== "done"));
}

Deno.test("a plan past a limit is refused before it is read", () => {
  const cases = [
    ["- a\n".repeat(50_001), /50,000 list items/],
    ["- a\n".repeat(200_000), /100,000 lines/],
    [`- a${"\r\n".repeat(200_000)}`, /100,000 lines/],
    [`- a ${"x".repeat(17 * 2 ** 20)}`, /16 MiB/],
    ['{"title":"a"}\n'.repeat(120_001), /120,000 tasks/],
    [`{"title":"a","x":[${"[],".repeat(1_100_000)}1]}`, /too many values/],
    [`{"title":"a","labels":"${"a,".repeat(1000)}"}`, /more than 64 values/],
    [`- a\n- b (after: ${"a,".repeat(400_000)}a)`, /names more than 300,000/],
    [`# All (labels: ${Array.from({ length: 64 }, (_, at) => at)})\n${"- a\n".repeat(8000)}`, /too many labels/],
    [
      `# All (after: ${Array.from({ length: 2000 }, (_, at) => `#${at + 1}`)})\n${"- a\n".repeat(2000)}`,
      /too many pre/,
    ],
  ];
  for (const [text, message] of cases) assert.throws(() => read(text), { code: "limit", message });
});

Deno.test("many tasks wait on many through few links, and still wait on them all", () => {
  const first = `# One\n${bullets("a", 2200)}`;
  const plans = [
    `${first}# Two (after: One)\n${bullets("b", 2200)}`,
    `${first}# Two\n${bullets("b", 2200, " (after: One)")}`,
    `${first.replace("- a0", "- a0 (after: a2199)")}# Two (after: One)\n${bullets("b", 2200)}`,
  ];
  for (const text of plans) {
    const plan = read(text);
    assert.ok(linksOf(plan) <= plan.items.length, String(linksOf(plan)));
    for (const position of [2200, 4399]) assert.equal(blockersOf(plan, position).size, 2200);
    for (const position of [0, 2199]) assert.ok(!blockersOf(plan, position).has(position));
    assert.match(plan.notices[0].text, /goes last and stands for them/);
  }
  const ticked = read(`# One\n${bullets("[ ] a", 500)}- [x] z\n# Two (after: One)\n${bullets("[ ] b", 500)}`);
  assert.equal(blockersOf(ticked, 600).size, 500);
});

Deno.test("a plan of ordinary size is linked as it is written", () => {
  const plan = read(`# One\n${bullets("a", 90)}# Two (after: One)\n${bullets("b", 90)}`);
  assert.deepEqual([linksOf(plan), plan.notices], [8100, []]);
});

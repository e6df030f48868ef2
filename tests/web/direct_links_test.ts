import assert from "node:assert/strict";
import { withoutImpliedLinks } from "../../lib/ui/web/page/screens/board/direct_links.ts";

Deno.test("a large drawing keeps exactly the links that no others imply", () => {
  const tasks = Object.entries({ 1: [2, 3, 4, 5, 6], 2: [3, 4], 3: [5], 4: [5], 5: [], 6: [] })
    .map(([id, after]) => ({ id: Number(id), after }));
  assert.deepEqual(withoutImpliedLinks(tasks).map(({ after }) => after), [[2, 6], [3, 4], [5], [5], [], []]);
});

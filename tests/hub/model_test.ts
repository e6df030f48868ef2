import * as fc from "fast-check";
import assert from "node:assert/strict";
import { PageWindow } from "../../lib/ui/app/live/page_window.ts";
import { Refresher } from "../../lib/ui/app/live/refresher.ts";
import { Selection } from "../../lib/ui/app/live/selection.ts";
import { keyOf } from "../../lib/ui/hub/dialogs/dialog.ts";
import { handleKey } from "../../lib/ui/hub/keys.ts";
import { tableRows, visibleWidth, wrap } from "../../lib/ui/hub/view/cells.ts";
import { Scroller } from "../../lib/ui/hub/view/scroller.ts";
import { until } from "../support/until.ts";

const SEEDED = { seed: 1, numRuns: 200 };

Deno.test("the selection stays on its item, and in view, whatever the list becomes", () => {
  const list = fc.uniqueArray(fc.nat(30), { minLength: 1 });
  fc.assert(
    fc.property(list, fc.array(list), fc.nat(30), fc.integer({ min: 1, max: 8 }), (first, later, index, height) => {
      const selection = new Selection((item) => item);
      selection.replace(first);
      selection.moveTo(index);
      for (const items of later) {
        const before = selection.selected;
        selection.replace(items);
        if (items.includes(before)) assert.equal(selection.selected, before);
        const top = selection.topFor(height);
        assert.ok(top >= 0 && items.slice(top, top + height).includes(selection.selected));
      }
    }),
    SEEDED,
  );
});

Deno.test("a key does nothing to an item that has only just taken another's place", () => {
  const list = new Selection((item) => item);
  const [hit, said] = [[], []];
  const pane = { list, title: "List", bindingsOf: (item) => [{ key: "1", run: () => hit.push(item) }] };
  const hub = { pane, panes: [pane], perform: (action) => action(), say: (text) => said.push(text) };
  list.replace(["a", "b", "c"]);
  list.expectToLeave();
  list.replace(["b", "c"]);
  handleKey("1", hub);
  list.replace(["c"]);
  handleKey("1", hub);
  assert.deepEqual([hit, said.length], [["b"], 1]);
});

Deno.test("a window of pages of any size lets the selection visit every item, down and up again", () =>
  fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 300 }), fc.integer({ min: 1, max: 100 }), async (total, size) => {
      const all = [...Array(total).keys()];
      const pages = new PageWindow((after = 0) => ({
        items: all.slice(after, after + size),
        cursor: after + size < total ? after + size : null,
      }));
      const list = new Selection((item) => item);
      list.replace(await pages.load());
      for (const wanted of [...all.slice(1), ...all.toReversed().slice(1)]) {
        const step = wanted - list.selected;
        list.moveTo(list.index + step);
        if (pages.slide(list.index, list.items.length, step)) list.replace(await pages.load());
        assert.deepEqual([list.selected, pages.offset + list.index], [wanted, wanted]);
      }
    }),
    SEEDED,
  ));

Deno.test("a burst costs one more request, and an answer to an old question is dropped", async () => {
  const [asked, applied] = [[], []];
  const load = () => new Promise((resolve) => asked.push(resolve));
  const refresher = new Refresher(load, (value) => applied.push(value), assert.fail);
  refresher.now();
  const loaded = refresher.now();
  asked[0]("old");
  await until("it asks again", () => asked[1]);
  for (let count = 0; count < 1000; count++) refresher.soon();
  asked[1]("new");
  await loaded;
  (await until("it asks once more", () => asked[2]))("newest");
  await until("that is applied", () => applied.length === 2);
  assert.deepEqual([applied, asked.length], [["new", "newest"], 3]);
});

Deno.test("scrolling row by row shows every row of a wrapped text once", () => {
  const lines = fc.array(fc.string({ maxLength: 120, size: "max" }), { maxLength: 20 });
  fc.assert(
    fc.property(lines, fc.integer({ min: 10, max: 40 }), fc.integer({ min: 1, max: 9 }), (text, width, height) => {
      const all = text.flatMap((line) => wrap(line, width));
      const scroller = new Scroller();
      scroller.setLines(text);
      for (let top = 0; top < all.length + 2; top++) {
        const start = Math.max(0, Math.min(top, all.length - height));
        assert.deepEqual(scroller.rows(width, height), all.slice(start, start + height));
        scroller.scrollBy(1);
      }
    }),
    SEEDED,
  );
});

Deno.test("a row is exactly as wide as asked, whatever its cells hold", () => {
  const unit = fc.constantFrom("a", " ", "語", "👩‍👩‍👧", "e\u0301", "\n", "\t", "\x1b[31m", "\x9b");
  const text = fc.string({ unit, maxLength: 60, size: "max" });
  const columns = [{ text: ([name]) => name, share: 0.3 }, { text: ([, rest]) => rest }];
  fc.assert(
    fc.property(fc.array(fc.tuple(text, text)), fc.integer({ min: 5, max: 90 }), (items, width) => {
      for (const row of tableRows(items, columns, width, 0)) assert.equal(visibleWidth(row), width);
    }),
    SEEDED,
  );
});

Deno.test("a key has one name under the plain, Kitty and modifyOtherKeys protocols", () => {
  assert.deepEqual(["R", "\x1b[114:82;2u", "\x1b[27;2;82~"].map(keyOf), ["R", "R", "R"]);
  assert.deepEqual(["?", "\x1b[47:63;2u"].map(keyOf), ["?", "?"]);
  assert.deepEqual(["\x03", "\x1b[99;5u", "\x1b[27;5;99~"].map(keyOf), ["ctrl+c", "ctrl+c", "ctrl+c"]);
});

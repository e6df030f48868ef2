import assert from "node:assert/strict";
import { keyedRequest, RequestKeys } from "../../lib/daemon/store/request_keys.ts";
import { withInnerDaemon } from "../support/inner_daemon.ts";

const options = { sanitizeOps: false, sanitizeResources: false };
const request = (key) => keyedRequest("hub", String(key), "op", {});

Deno.test(
  "request keys are kept for a day or for their number, whichever is less",
  options,
  () =>
    withInnerDaemon((inner) => {
      const keys = new RequestKeys(inner.store, 100);
      inner.store.change(() => {
        for (let key = 1; key <= 512; key++) keys.remember(request(key), `${key}`);
        assert.deepEqual([412, 413, 512].map((key) => keys.recall(request(key))), [undefined, "413", "512"]);
        inner.nowMs += 24 * 3_600_000;
        assert.equal(keys.trim(), false);
        inner.nowMs += 1;
        keys.trim();
        assert.equal(keys.recall(request(512)), undefined);
      });
    }),
);

Deno.test(
  "the feed is bounded, and a cursor from before what it keeps is told so",
  options,
  () =>
    withInnerDaemon(async (inner) => {
      const { store, daemon: { subjects: { feed } } } = inner;
      // A small window, where the real one would need a million entries.
      feed.entriesMax = 100;
      await inner.send({ op: "task", args: { action: "add", title: "Old" } }, {
        op: "task",
        args: { action: "note", id: 1, text: "Kept" },
      });
      store.change(() => {
        for (let count = 2; count < 512; count++) feed.append({ kind: "session", why: "report", who: "agent" });
      });
      assert.equal(store.value("SELECT count(*) AS value FROM feed"), 101);
      const [shown] = await inner.send({ op: "task", args: { action: "show", id: 1 } });
      assert.deepEqual(shown.result.history.map(({ why, text }) => [why, text]), [["add", null], ["note", "Kept"]]);
      const ask = (after) => ({ op: "events", args: { after, limit: 2 } });
      const answers = await inner.send(ask(5), ask(412), ask(9000), { op: "subscribe", args: { after: 5 } });
      const seen = answers.map((
        { result: { events = [], cursor, gap } },
      ) => [events.map(({ seq }) => seq), cursor, gap]);
      assert.deepEqual(seen, [[[413, 414], 414, true], [[413, 414], 414, false], [[], 512, true], [[], 412, true]]);
    }),
);

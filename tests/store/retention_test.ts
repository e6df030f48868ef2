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

Deno.test(
  "answers that repeat a long text keep it once, and are given again whole",
  options,
  () =>
    withInnerDaemon(async (inner) => {
      const bytes = () =>
        inner.store.value("SELECT page_count * page_size AS value FROM pragma_page_count, pragma_page_size");
      await inner.send({ op: "task", args: { action: "add", title: "Large", detail: '巢"'.repeat(62_000) } });
      const note = (number) => ({
        op: "task",
        key: `key-${number}`,
        args: { action: "note", id: 1, text: `Note ${number}` },
      });
      const before = bytes();
      const first = await inner.send(note(0));
      for (let number = 1; number < 200; number++) await inner.send(note(number));
      assert.ok(bytes() - before < 2 ** 20);
      assert.equal(first[0].result.task.detail.length, 124_000);
      assert.deepEqual(await inner.send(note(0)), first);
    }),
);

Deno.test(
  "request keys are bounded in bytes, and a key outlives its answer's texts",
  options,
  () =>
    withInnerDaemon((inner) => {
      const { store } = inner;
      const keys = new RequestKeys(store, 1e6, 100_000, 80_000);
      const answer = (key, length) =>
        JSON.stringify({ text: String(key).padEnd(length, "x"), odd: "\0like a reference" });
      store.change(() => {
        for (let key = 1; key <= 100; key++) keys.remember(request(key), answer(key, 5000));
        assert.ok(store.value("SELECT sum(length(json)) AS value FROM key_texts") <= 80_000);
        assert.equal(keys.recall(request(100)), answer(100, 5000));
        assert.throws(() => keys.recall(request(1)), { code: "conflict", message: /was made/ });

        for (let key = 101; key <= 500; key++) keys.remember(request(key), answer(key, 900));
        assert.ok(store.value("SELECT sum(length(answer)) AS value FROM request_keys") <= 101_000);
        assert.deepEqual([101, 500].map((key) => keys.recall(request(key))), [undefined, answer(500, 900)]);
        assert.equal(store.value("SELECT count(*) AS value FROM key_texts"), 1);
      });
    }),
);

import assert from "node:assert/strict";
import * as fc from "fast-check";
import { OPS } from "../../lib/protocol/ops/mod.ts";
import { withInnerDaemon } from "../support/inner_daemon.ts";

const CODES = ["bad_request", "not_found", "conflict", "blocked", "unsupported", "unauthorized", "policy", "limit"];
const options = { sanitizeOps: false, sanitizeResources: false };

/** `backup` would write wherever a generated path points. */
const names = Object.keys(OPS).filter((name) => name !== "backup");
const value = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.integer({ min: -1, max: 3 }),
  fc.constantFrom("s1", "", [1], true),
);
const nearlyRight = fc.constantFrom(...names).chain((name) => {
  const [op, action] = name.split(".");
  const fields = Object.keys(OPS[name].args.shape);
  const args = fields.length > 0 ? fc.dictionary(fc.constantFrom(...fields), value, { maxKeys: 3 }) : fc.constant({});
  return args.map((given) => ({ op, args: action ? { ...given, action } : given }));
});
const wild = fc.record({
  op: fc.oneof(fc.constantFrom("task", "__proto__", "constructor"), value),
  args: value,
  key: value,
});

Deno.test(
  "any JSON with a numeric id is answered exactly once, and never with a fault of the daemon's",
  options,
  () =>
    withInnerDaemon(async (inner) => {
      await inner.send({ op: "task", args: { action: "add", title: "one" } });
      await fc.assert(
        fc.asyncProperty(fc.array(fc.oneof(nearlyRight, nearlyRight, wild), { maxLength: 8 }), async (requests) => {
          const answers = (await inner.send(...requests)).filter(({ event }) => !event);
          assert.deepEqual(answers.map(({ id }) => id).sort(), requests.map((_, id) => id));
          for (const { ok, code, error } of answers) {
            assert.ok(ok || (CODES.includes(code) && error), `${code}: ${error}`);
          }
        }),
        { seed: 4, numRuns: 600 },
      );
      assert.deepEqual(inner.logged, []);
    }),
);

Deno.test(
  "any bytes are dropped, and the request behind them is served",
  options,
  () =>
    withInnerDaemon((inner) =>
      fc.assert(
        fc.asyncProperty(fc.array(fc.uint8Array({ maxLength: 200 })), async (chunks) => {
          const answers = await inner.exchange(...chunks, '\n{"id":7.5,"op":"ping"}\n');
          assert.deepEqual(answers.map(({ id, ok }) => [id, ok]), [[7.5, true]]);
        }),
        { seed: 5, numRuns: 300 },
      )
    ),
);

// deno-lint-ignore-file no-control-regex
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parseDuration } from "../../lib/protocol/duration.ts";
import { excerpt, oneLine, plainText, printableJson, quoted } from "../../lib/protocol/text.ts";

const hostile = fc.string({
  unit: fc.constantFrom(..."ab [;m]0\n\r\t\v\f\0\x07\x08\x1b\x7f\x85\x9b\x9d\u2028\u2029\u202e", "😀"),
  maxLength: 40,
});

Deno.test("a run of breaks and tabs becomes one space, and other controls go", () => {
  assert.equal(oneLine("a\r\n\tb\u2028\u0085c\0\x07d\v\fe"), "a b cd e");
});

Deno.test("no text keeps a control character through any renderer's filter", () => {
  fc.assert(
    fc.property(hostile, (text) => {
      const control = /[\x00-\x1f\x7f-\x9f\u2028\u2029\u202e]/;
      for (const line of [oneLine(text), excerpt(text, 9), printableJson(text)]) assert.doesNotMatch(line, control);
      assert.doesNotMatch(plainText(text).replace(/[\n\t]/g, ""), control);
      assert.equal(oneLine(oneLine(text)), oneLine(text));
      assert.equal(JSON.parse(printableJson(text)), text);
      assert.ok(quoted(text).split("\n").every((line) => line.startsWith("> ")));
    }),
    { seed: 2, numRuns: 1000 },
  );
});

Deno.test("plain text keeps its lines and loses whole escape sequences", () => {
  assert.equal(plainText("\x1b[1;31mred\x1b[0m\r\n\tnext\x1b]0;title\x07"), "red\n\tnext");
});

Deno.test("durations are read as people type them", () => {
  assert.deepEqual(["500ms", "30s", " 10M ", "2h", "1h 30m", "1.5s"].map(parseDuration), [
    500,
    3e4,
    6e5,
    72e5,
    54e5,
    1500,
  ]);
  for (const typed of ["", "10", "-1s", "5 parsecs", "1h30"]) {
    assert.throws(() => parseDuration(typed), /not a duration/);
  }
});

import assert from "node:assert/strict";
import * as fc from "fast-check";
import { LineReader } from "../../lib/protocol/line_reader.ts";

const encode = (text) => new TextEncoder().encode(text);

function* chunksOf(bytes, sizes) {
  for (let at = 0, turn = 0; at < bytes.length; turn++) yield bytes.slice(at, at += sizes[turn % sizes.length]);
}

Deno.test("under any chunking, the lines before the first long one arrive whole, and it throws once", () => {
  const line = fc.string({ unit: "binary", maxLength: 30 }).map((text) => text.replace(/[\n\ufeff]/g, ""));
  const sizes = fc.array(fc.integer({ min: 1, max: 50 }), { minLength: 1 });
  fc.assert(
    fc.property(fc.array(line), sizes, fc.integer({ min: 0, max: 130 }), (lines, sizes, limit) => {
      const reader = new LineReader(limit);
      const [read, errors] = [[], []];
      for (const chunk of chunksOf(encode(lines.map((text) => `${text}\n`).join("")), sizes)) {
        try {
          reader.push(chunk, (text) => read.push(text));
        } catch (error) {
          errors.push(error.code);
        }
        // A runtime may reuse its buffer.
        chunk.fill(0);
        assert.ok(reader.bufferedBytes <= limit);
      }
      const firstLong = lines.findIndex((text) => encode(text).length > limit);
      assert.deepEqual(read, firstLong < 0 ? lines : lines.slice(0, firstLong));
      assert.deepEqual(errors, firstLong < 0 ? [] : ["limit"]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("a long line in many chunks has each byte scanned once", () => {
  let scanned = 0;
  class Counted extends Uint8Array {
    indexOf(value, from = 0) {
      const found = super.indexOf(value, from);
      scanned += (found < 0 ? this.length : found + 1) - from;
      return found;
    }
  }
  const reader = new LineReader(1 << 20);
  const lines = [];
  for (let count = 0; count < 4096; count++) reader.push(new Counted(256).fill(97), (line) => lines.push(line));
  reader.push(new Counted([10]), (line) => lines.push(line));
  assert.deepEqual(lines, ["a".repeat(1 << 20)]);
  assert.equal(scanned, (1 << 20) + 1);
});

Deno.test("a last line without its LF is given at the end", () => {
  const reader = new LineReader();
  const lines = [];
  reader.push(encode("a\nb"), (line) => lines.push(line));
  reader.end((line) => lines.push(line));
  reader.end((line) => lines.push(line));
  assert.deepEqual(lines, ["a", "b"]);
});

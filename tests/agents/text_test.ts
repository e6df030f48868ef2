import * as fc from "fast-check";
import assert from "node:assert/strict";
import { deliveryText } from "../../lib/client/delivery_text.ts";
import { Transcript } from "../../lib/keeper/agents/transcript.ts";

const awkward = fc.string({
  unit: fc.constantFrom("\n", "\r", "\u2028", "\x85", "\x1b[2J", "> ", "! ", "[roost] ", "a", " "),
});

Deno.test("nothing that an agent says, however it is split, opens a marked line of its transcript", () => {
  fc.assert(
    fc.property(fc.array(awkward), awkward, (pieces, output) => {
      let log = "";
      const transcript = new Transcript((text) => log += text);
      for (const piece of pieces) transcript.said(piece);
      transcript.toolEnded(output, false);
      assert.doesNotMatch(log, /^\S/m);
      assert.ok(!log.includes("\x1b") && !transcript.summary.includes("\n"));
    }),
    { seed: 5 },
  );
});

Deno.test("another session's name and words never leave their quotation", () => {
  fc.assert(
    fc.property(awkward, awkward, (from, text) => {
      const [header, ...rest] = deliveryText({ kind: "message", from, fromSession: "s1", fromUser: false, text })
        .split(/[\n\r\u2028\x85]/);
      assert.match(header, /lacks the user's authority/);
      assert.ok(rest.every((line) => line.startsWith("> ")));
    }),
    { seed: 5 },
  );
});

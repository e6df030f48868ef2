import * as fc from "fast-check";
import assert from "node:assert/strict";
import { deliveryText } from "../../lib/client/delivery_text.ts";
import { turnFailure } from "../../lib/keeper/agents/drivers/turn_failure.ts";
import { Transcript } from "../../lib/keeper/agents/transcript.ts";

const awkward = fc.string({
  unit: fc.constantFrom("\n", "\r", "\u2028", "\x85", "\x1b[2J", "> ", "! ", "[roost] ", "a", " "),
});

Deno.test("a limit, with the wait that it asks for, and a missing login are told from other failures", () => {
  for (
    const [error, waitMs] of [
      ["exceeded retry limit, last status: 429 Too Many Requests", undefined],
      ["Rate limit reached. Please try again in 1m30.5s.", 90_500],
      ["You've hit your usage limit. Try again in 2 hours 5 minutes", 7_500_000],
      ["You've hit your weekly limit", undefined],
      ["RESOURCE_EXHAUSTED: please retry in 250ms", 250],
    ]
  ) assert.deepEqual(turnFailure(error), { cause: "limited", error, retryAfterMs: waitMs });
  for (
    const error of ["400 Bad request", "connect ECONNREFUSED 127.0.0.1:4290", "No file a/429/b", "1429 tokens over"]
  ) {
    assert.equal(turnFailure(error).cause, "error", error);
  }
  for (const error of ["401 Invalid API key", "No API key found", "Missing environment variable: `OPENAI_API_KEY`."]) {
    assert.equal(turnFailure(error).cause, "unauthorized", error);
  }
  assert.equal(turnFailure("Refused", '{"errorKind":"rate_limit"}').cause, "limited");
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

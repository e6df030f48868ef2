import assert from "node:assert/strict";
import { smallSibling } from "../../lib/ui/cli/cheap_model.ts";

const model = (id, price, provider = "one") => ({ provider, id, cost: { input: price, output: price } });

Deno.test("the default model is the newest small one of the user's provider and family", () => {
  const models = [
    model("acme-3-5-mini-20990101", 0.1),
    model("acme-mini-4-10", 1),
    model("acme-mini-4-10-20990101", 1),
    model("acme-mini-4-9", 1),
    model("acme-5-mini-audio", 1),
    model("acme-6-mini", 1, "another"),
    model("acme-7-mini", 0),
    model("other-8-mini", 1),
    model("acme-9-gemini", 1),
  ];
  assert.equal(smallSibling(model("acme-5-large", 10), models).id, "acme-mini-4-10");
  assert.equal(smallSibling(model("acme-local", 0), models).id, "acme-local");
});

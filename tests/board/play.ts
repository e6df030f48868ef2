import assert from "node:assert/strict";
import { withInnerDaemon } from "../support/inner_daemon.ts";
import { Cast } from "./cast.ts";
import { compare } from "./compare.ts";
import { checkInvariants } from "./invariants.ts";
import { MISHAPS } from "./mishaps.ts";
import { Model } from "./model.ts";
import { observe } from "./observe.ts";
import { parkSleepers } from "./sleepers.ts";

/** Plays operations on the real daemon and on the model, and checks the daemon after every step. */
class Play {
  model = new Model();
  /** The daemon as it was after the last step. */
  observed;
  /** The kinds of the parked requests that steps have woken. */
  woken = [];

  constructor(inner) {
    this.inner = inner;
    this.cast = new Cast(inner);
  }

  /**
   * Resolves to the answers, in the model's words.
   *
   * @param operations Sent together on one connection.
   * @param hasSleepers Whether requests are parked meanwhile. It suits one operation with no mishap.
   */
  async step(operations, { mishap = "none", hasSleepers = false } = {}) {
    const { cast, model } = this;
    const [first] = operations;
    const checkSleepers = hasSleepers && await parkSleepers(cast, model, [first.by, first.worker]);
    if (first.by === "world") cast.happen(first);
    const words = first.by === "world" ? ["ok"] : await this.#ask(operations, mishap);
    assert.deepEqual(words, operations.map((operation) => model.apply(operation)));
    if (checkSleepers) this.woken.push(...await checkSleepers());
    await cast.attachKeepers();
    await this.#check(operations);
    return words;
  }

  async #ask(operations, mishap) {
    const { cast, inner } = this;
    const requests = cast.requestsFor(operations);
    const send = () => cast.send(operations, requests);
    const seen = await MISHAPS[mishap](inner, send);
    if (mishap === "failedCommit") await this.#check([]);
    const { cursor } = this.observed;
    const answers = await send();
    // A failed commit may cause refusals, but whatever was acknowledged must be answered in the same way again.
    seen.forEach((answer, index) => {
      if (answer.ok || mishap !== "failedCommit") assert.deepEqual(answers[index], answer);
    });
    const hasChanged = inner.daemon.subjects.feed.head() > cursor;
    if (mishap === "failedCommit" && hasChanged && operations.length === 1) assert.equal(seen[0].code, "internal");
    return answers.map((answer, index) => cast.wordFor(operations[index], answer));
  }

  async #check(operations) {
    const now = await observe(this.cast, this.observed);
    checkInvariants(this.observed, operations, now);
    compare(this.cast, this.model, now);
    this.observed = now;
  }
}

export function withPlay(body) {
  return withInnerDaemon(async (inner) => {
    const play = new Play(inner);
    await inner.send({ op: "concierge", args: { on: true, act: false } });
    play.observed = await observe(play.cast);
    await body(play);
    assert.deepEqual(inner.logged.filter((message) => !message.includes("was deleted or replaced")), []);
  });
}

import assert from "node:assert/strict";
import process from "node:process";
import { CLIMATES, Generator } from "./generator.ts";
import { withPlay } from "./play.ts";
import { Reach } from "./reach.ts";

const OWN_SEEDS = "1-32";
/** `MODEL_SEEDS=1000-1499` runs other seeds, and `MODEL_SEEDS=7` one. */
const SEEDS = process.env.MODEL_SEEDS ?? OWN_SEEDS;
const SEED_MAX = 160;
const STEPS = 200;
const STEPS_SHOWN = 25;

function playSeed(seed, reach) {
  const climate = Object.keys(CLIMATES)[seed % Object.keys(CLIMATES).length];
  return withPlay(async (play) => {
    const generator = new Generator(seed, climate, play.model);
    const steps = [];
    try {
      while (steps.length < STEPS) {
        const step = generator.step();
        steps.push(step);
        reach.noteStep(step, await play.step(...step), play.observed);
      }
    } catch (cause) {
      const last = steps.slice(-STEPS_SHOWN).map((step) => JSON.stringify(step)).join("\n");
      throw new Error(`Seed ${seed} (${climate}) failed at step ${steps.length}. The last steps:\n${last}`, { cause });
    }
    for (const kind of play.woken) reach.note(`woken: ${kind}`);
  });
}

Deno.test({
  name: "the life cycle agrees with a plain model through retries, crashes and failed commits",
  sanitizeOps: false,
  sanitizeResources: false,
  async fn() {
    using reach = new Reach();
    const [first, last = first] = SEEDS.split("-").map(Number);
    for (let seed = first; seed <= last; seed++) await playSeed(seed, reach);
    if (SEEDS !== OWN_SEEDS) return;
    // Any change to the generator deals every seed anew, and a rare case may then come only in a later one.
    for (let seed = last + 1; seed <= SEED_MAX && reach.missing().length > 0; seed++) await playSeed(seed, reach);
    assert.deepEqual(reach.missing(), [], "The generator never got to these");
  },
});

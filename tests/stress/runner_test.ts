import assert from "node:assert/strict";
import { exists } from "../../lib/platform/home.ts";
import { isAlive, signal } from "../../lib/platform/processes.ts";
import { Random } from "../../stress/random.ts";
import { renderOutcome } from "../../stress/report.ts";
import { runScenario } from "../../stress/runner.ts";
import { budget, invariant } from "../../stress/scenario.ts";
import { spreadOf, upTo } from "../../stress/statistics.ts";

const test = (name, fn) => Deno.test({ name, fn, sanitizeOps: false, sanitizeResources: false });

async function run(body) {
  const scenario = {
    name: "trial",
    summary: "",
    async run(rig) {
      await rig.startDaemon();
      return { invariants: [], budgets: [], metrics: {}, ...await body(rig) };
    },
  };
  const outcome = await runScenario(scenario, { seed: 1 });
  return { ok: outcome.ok, report: renderOutcome(scenario, outcome) };
}

test("a broken invariant fails the run, and the report shows the first violations", async () => {
  const { ok, report } = await run(() => ({
    invariants: [invariant("all is well", upTo(12).map((n) => `Fault ${n}`))],
  }));
  assert.equal(ok, false);
  assert.match(report, /FAILED[^]*✗.* all is well\n +Fault 1\n[^]*Fault 10\n +and 2 more/);
});

test("a missed budget fails the run, as one without samples does", async () => {
  const { ok, report } = await run(() => ({ budgets: [budget("speed", 100, 100, "ms")] }));
  assert.equal(ok, false);
  assert.match(report, /✗.* speed: 100 ms/);
  assert.equal(budget("speed", 99, 100, "ms").ok, true);
  assert.equal(budget("speed", spreadOf([]).p95, 100, "ms").ok, false);
});

test("a daemon that dies unasked fails the run, and the scratch is removed", async () => {
  let folder, daemon;
  const { ok, report } = await run(async (rig) => {
    [folder, daemon] = [rig.folder, await rig.findDaemon()];
    signal(daemon, "SIGKILL");
    await rig.until(() => false);
  });
  assert.equal(ok, false);
  assert.match(report, /The daemon ended by itself \(SIGKILL\)/);
  assert.equal(exists(folder) || isAlive(daemon), false);
});

test("percentiles are by nearest rank", () => {
  assert.deepEqual(spreadOf(upTo(200).reverse()), { count: 200, p50: 100, p95: 190, p99: 198, max: 200 });
});

test("a seed gives the same choices again, and they cover the range", () => {
  const choices = (random) => upTo(100).map(() => random.below(5));
  assert.deepEqual(choices(new Random(7)), choices(new Random(7)));
  assert.notDeepEqual(choices(new Random(7)), choices(new Random(8)));
  assert.deepEqual([...new Set(choices(new Random(7)))].sort(), [0, 1, 2, 3, 4]);
});

test("a deal has every item, however few are asked for, and repeats only the further ones", () => {
  assert.deepEqual(new Random(7).deal([1, 2, 3], 1).sort(), [1, 2, 3]);
  assert.deepEqual(new Random(7).deal([1, 2, 3], 5, [2]).sort(), [1, 2, 2, 2, 3]);
  assert.notDeepEqual(new Random(7).deal(upTo(9), 9), new Random(8).deal(upTo(9), 9));
});

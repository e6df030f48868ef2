import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { slotAfterStepBack } from "../../lib/daemon/schedules/when.ts";
import { ClockWatch } from "../../lib/daemon/server/clock_watch.ts";
import { DAY_MS } from "../../lib/protocol/duration.ts";
import { withInnerDaemon } from "../support/inner_daemon.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";

const options = { sanitizeOps: false, sanitizeResources: false };
const HOUR_MS = 3_600_000;

Deno.test(
  "deadlines follow a clock that jumps ahead and back, and no lease lapses early",
  options,
  () =>
    withInnerDaemon(async (inner) => {
      const { store, daemon } = inner;
      const { pools, schedules } = daemon.subjects;
      const now = inner.nowMs;
      const lease = (
        id,
        leaseMs,
      ) => [{ op: "task", args: { action: "add", title: "T" } }, {
        op: "task",
        args: { action: "claim", id, leaseMs, as: "me" },
      }];
      daemon.start();
      await inner.send(...lease(1, 40 * DAY_MS));
      inner.nowMs += 30 * DAY_MS;
      const answers = await inner.send(
        ...lease(2, HOUR_MS),
        { op: "schedule-add", args: { name: "hourly", when: "every 1h", command: ["true"] } },
        { op: "concierge-order", args: { action: "add", text: "Look", when: "every 1h" } },
        { op: "pool-start", args: { command: ["true"], workers: 1, attempts: 1 } },
      );
      assert.deepEqual(answers.filter(({ ok }) => !ok), []);
      store.changeNow(() => pools.pause(pools.load(1), "a limit", HOUR_MS));

      inner.nowMs = now;
      await inner.send(...lease(3, HOUR_MS));
      const left = (column, table) => store.column(`SELECT ${column} - ? AS value FROM ${table} ORDER BY id`, now);
      assert.deepEqual(left("leaseUntil", "tasks"), [40 * DAY_MS, HOUR_MS, HOUR_MS]);
      assert.deepEqual([left("nextAt", "schedules"), left("nextAt", "orders"), left("pausedUntil", "pools")].flat(), [
        HOUR_MS,
        HOUR_MS,
        HOUR_MS,
      ]);
      assert.match(store.value("SELECT text AS value FROM notices"), /The clock was set back by 30d/);
      schedules.alarm.stop();
    }),
);

Deno.test("nothing is deleted for its age just after a leap ahead", options, () =>
  withInnerDaemon((inner) => {
    const clock = new ClockWatch(inner.store, inner.daemon.subjects.notices, () => {});
    clock.start();
    const trustedAfter = (ms) => (inner.nowMs += ms, clock.look(), clock.isTrusted);
    assert.deepEqual([HOUR_MS, 30 * DAY_MS, 1].map(trustedAfter), [true, false, false]);
  }));

Deno.test("a small correction repeats no slot, and a large one skips none", () => {
  const nine = Date.parse("2030-01-01T09:00Z");
  const daily = { rule: "daily 09:00", timeZone: "UTC", createdAt: 0, nextAt: nine + DAY_MS };
  assert.equal(slotAfterStepBack(daily, nine - 5000, 6000), nine + DAY_MS);
  assert.equal(slotAfterStepBack(daily, nine - 10 * HOUR_MS, 11 * HOUR_MS), nine);
  const often = { rule: "every 1s", timeZone: "UTC", createdAt: 0, nextAt: nine };
  assert.equal(slotAfterStepBack(often, nine - HOUR_MS, HOUR_MS), nine - HOUR_MS + 1000);
});

worldTest("a schedule goes on when the clock was set back while no daemon ran", async (world) => {
  await world.ok("schedule", "add", "tick", "every 200ms", "--", "sh", "-c", "echo >> ticks");
  await world.ok("shutdown");
  const store = new DatabaseSync(world.home.store);
  store.exec(`UPDATE feed SET at = at + ${30 * DAY_MS}; UPDATE schedules SET nextAt = nextAt + ${30 * DAY_MS}`);
  store.close();
  const ticks = () => existsSync(`${world.cwd}/ticks`) ? readFileSync(`${world.cwd}/ticks`).length : 0;
  const before = ticks();
  assert.match((await world.json("inbox"))[0].text, /The clock was set back/);
  await until("it runs again", () => ticks() > before + 1);
});

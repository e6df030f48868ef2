import assert from "node:assert/strict";
import { parseWhen } from "../../lib/daemon/schedules/when.ts";

function slots(text, from, count, zone = "Europe/Berlin") {
  const when = parseWhen(text, zone);
  let at = Date.parse(from);
  return Array.from({ length: count }, () => new Date(at = when.next(at)).toISOString().slice(5, 16));
}

Deno.test("an interval keeps to its anchor however late it is asked", () => {
  const when = parseWhen("every 30m");
  assert.equal(when.next(1000), 1_801_000);
  assert.equal(when.next(1_801_000, 1000), 3_601_000);
  assert.equal(when.next(5_500_000, 1000), 7_201_000);
});

Deno.test("rules are read as people type them", () => {
  for (const text of ["Every  60 Minutes", "every hour", "every 1h", "every 60min"]) {
    assert.equal(parseWhen(text).next(0), 3_600_000, text);
  }
  for (const text of ["daily 21:00", " DAILY at 9pm", "every day at 9:00 pm", "0 21 * * *"]) {
    assert.deepEqual(slots(text, "2030-01-01T00:00Z", 2), ["01-01T20:00", "01-02T20:00"], text);
  }
  assert.deepEqual(slots("mondays and thurs 12am", "2030-01-01T00:00Z", 2, "UTC"), ["01-03T00:00", "01-07T00:00"]);
  assert.deepEqual(slots("@monthly", "2030-01-01T00:00Z", 1, "UTC"), ["02-01T00:00"]);
});

Deno.test("weekdays pass over the weekend", () => {
  assert.deepEqual(slots("weekdays 09:00", "2030-01-04T00:00Z", 2), ["01-04T08:00", "01-07T08:00"]);
});

Deno.test("local times hold when the clocks change", () => {
  assert.deepEqual(slots("daily 09:00", "2030-03-30T00:00Z", 2), ["03-30T08:00", "03-31T07:00"]);
  assert.deepEqual(slots("daily 09:00", "2030-10-26T00:00Z", 2), ["10-26T07:00", "10-27T08:00"]);
});

Deno.test("a time that summer time skips or repeats falls due once", () => {
  assert.deepEqual(slots("daily 02:30", "2030-03-30T12:00Z", 2), ["03-31T01:00", "04-01T00:30"]);
  assert.deepEqual(slots("daily 02:30", "2030-10-26T12:00Z", 2), ["10-27T00:30", "10-28T01:30"]);
  assert.deepEqual(slots("daily 02:30", "2030-10-27T01:10Z", 1), ["10-28T01:30"]);
  assert.deepEqual(slots("30 2,14 * * *", "2030-10-26T20:00Z", 2), ["10-27T00:30", "10-27T13:30"]);
});

Deno.test("a bad rule is refused with its cause", () => {
  const causes = {
    "": /none of the known forms/,
    "* * * * * *": /none of the known forms/,
    "2030-01-01T00:00:00": /none of the known forms/,
    "every 0s": /100ms to 366d/,
    "every 30": /not a duration/,
    "daily 24:00": /no such time/,
    "daily 9": /needs minutes/,
    "someday 09:00": /"someday" is not a day/,
    "61 * * * *": /minute/,
    "0 0 30 2 *": /never comes/,
  };
  for (const [text, message] of Object.entries(causes)) {
    assert.throws(() => parseWhen(text), { code: "bad_request", message }, text);
  }
  assert.throws(() => parseWhen("daily 09:00", "Mars/Olympus"), /Mars\/Olympus/);
});

import { Cron } from "croner";
import { DAY_MS, parseDuration } from "../../protocol/duration.ts";
import { messageOf, RoostError } from "../../protocol/errors.ts";
import { excerpt, oneLine } from "../../protocol/text.ts";

const INTERVAL_MIN_MS = 100;
const INTERVAL_MAX_MS = 366 * DAY_MS;
const CORRECTION_MAX_MS = 3 * 60 * 60_000;
const WHEN_MAX = 200;
const FORMS = `Write it as "every 30m", "daily 09:00", "weekdays 09:00" or five cron fields such as "0 9 * * 1"`;
const DAY_NAMES = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const DAY_SETS = new Map([["daily", "*"], ["day", "*"], ["weekday", "1-5"], ["weekend", "0,6"]]);
const DAYS_AT_TIME = /^(?:every )?([a-z][a-z, ]*?) (?:at )?(\d{1,2})(?:[:.](\d\d))? ?(am|pm)?$/;
const UNIT_WORD = /(?<![a-z])(?:(s)ec(?:ond)?|(m)in(?:ute)?|(h)(?:ou)?r|(d)ay)s?\b/g;

/** A rule for when something recurs. */
export interface When {
  /** The rule as it was typed, tidied. Parsing it again gives the same rule. */
  readonly text: string;
  /**
   * The first slot later than `afterMs`, or null if there is none. An interval counts whole periods from `anchorMs`,
   * so that a late run does not shift the ones after it.
   */
  next(afterMs: number, anchorMs?: number): number | null;
}

/**
 * Reads `every 30m`, `daily 09:00`, `weekdays 09:00`, `mon,thu 5pm` or five cron fields; anything else is `bad_request`.
 *
 * Times of day are on the wall clock of `timeZone` (default: this process's). One that summer time skips falls due at
 * the end of the gap, and one that it repeats falls due once.
 */
export function parseWhen(typed: string, timeZone?: string): When {
  const text = oneLine(typed).replace(/\s+/g, " ").toLowerCase();
  try {
    if (text.length > WHEN_MAX) throw new Error(`it is longer than ${WHEN_MAX} characters`);
    const pattern = cronPattern(text);
    return { text, next: pattern === undefined ? intervalSlots(text) : cronSlots(pattern, timeZone) };
  } catch (error) {
    const cause = messageOf(error).replace(/^Cron\w*: /, "").replace(/\.$/, "");
    throw new RoostError("bad_request", `Cannot schedule "${excerpt(typed, 60)}": ${excerpt(cause, 200)}. ${FORMS}`);
  }
}

/** The columns that schedules and timed orders have in common. */
export interface Timetable {
  rule: string;
  timeZone: string | null;
  createdAt: number;
  nextAt: number;
}

/**
 * The slot to wait for after the clock went back. A small correction must not repeat the slot that has just run, so that one
 * slot is passed over. After a large one, the earlier time was simply wrong.
 */
export function slotAfterStepBack({ rule, timeZone, createdAt, nextAt }: Timetable, now: number, byMs: number): number {
  let when: When;
  try {
    when = parseWhen(rule, timeZone ?? undefined);
  } catch {
    // A rule that can no longer be read is dealt with when it falls due.
    return nextAt;
  }
  const first = when.next(now, createdAt) ?? nextAt;
  const mayRepeat = byMs <= CORRECTION_MAX_MS && nextAt <= (when.next(first, createdAt) ?? first);
  return mayRepeat ? nextAt : Math.min(first, nextAt);
}

/** The cron pattern that `text` stands for, or undefined if it is an interval. */
function cronPattern(text: string): string | undefined {
  const [, days, hour, minute, half] = DAYS_AT_TIME.exec(text) ?? [];
  if (days && hour && days !== "every") return `${timeFields(hour, minute, half)} * * ${dayField(days)}`;
  if (text.startsWith("every ")) return undefined;
  if (text.startsWith("@") || text.split(" ").length === 5) return text;
  throw new Error("it is none of the known forms");
}

function timeFields(hourText: string, minuteText: string | undefined, half: string | undefined): string {
  const [hour, minute] = [Number(hourText), Number(minuteText ?? 0)];
  if (minuteText === undefined && half === undefined) throw new Error("the time needs minutes, or am or pm");
  if (minute > 59 || (half ? hour < 1 || hour > 12 : hour > 23)) throw new Error("there is no such time of day");
  return `${minute} ${half ? hour % 12 + (half === "pm" ? 12 : 0) : hour}`;
}

function dayField(days: string): string {
  return days.split(/[, ]+/).filter((word) => word && word !== "and").map((word) => {
    const singular = word.replace(/s$/, "");
    const day = singular.length < 3 ? -1 : DAY_NAMES.findIndex((name) => name.startsWith(singular));
    const field = day < 0 ? DAY_SETS.get(singular) : String(day);
    if (field === undefined) throw new Error(`"${word}" is not a day`);
    return field;
  }).join(",");
}

function intervalSlots(text: string): When["next"] {
  const period = text.slice("every ".length).replace(UNIT_WORD, "$1$2$3$4");
  const periodMs = parseDuration(/^[smhd]$/.test(period) ? `1${period}` : period);
  if (periodMs < INTERVAL_MIN_MS || periodMs > INTERVAL_MAX_MS) throw new Error("an interval is 100ms to 366d");
  return (afterMs, anchorMs = afterMs) => anchorMs + (Math.floor((afterMs - anchorMs) / periodMs) + 1) * periodMs;
}

function cronSlots(pattern: string, timezone: string | undefined): When["next"] {
  // Without "no-wildcard", "30 2,14 * * *" would lose a run in spring and gain one in autumn.
  const cron = new Cron(pattern, { timezone, mode: "5-part", fixedTimeRule: "no-wildcard" });
  if (cron.nextRun() === null) throw new Error("that date never comes");
  return (afterMs) => cron.nextRun(new Date(afterMs))?.getTime() ?? null;
}

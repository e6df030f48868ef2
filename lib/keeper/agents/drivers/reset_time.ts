/** Reads from a provider's words when its limit ends. */
import { Cron } from "croner";
import { DAY_MS } from "../../../protocol/duration.ts";

/** No provider's window is longer than a month, so a later time has been misread. */
const WAIT_MAX_MS = 35 * DAY_MS;
/** Agents leave the seconds out and clocks differ, so a time that has just passed is not tomorrow's. */
const JUST_PASSED_MS = 15 * 60_000;

const UNIT_MS: [RegExp, number][] = [[/^m(s|illi)/, 1], [/^s/, 1e3], [/^m(in|$)/, 6e4], [/^h/, 3.6e6], [/^d/, DAY_MS]];
const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");

const AMOUNTS =
  /(?:try again|retry|resets?)[a-z -]{0,12}?(?:in|after):? ~?((?:\d+(?:\.\d+)? ?[a-z]+(?:,| and)? ?){1,4})/i;
const MOMENT = /(?:try again|retry|resets?|regain access)(?: (?:at|on|after))?:? (.{3,80})/gi;
const WEEKDAY = /(?:(?<weekday>mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?/.source;
const DATE = String.raw`(?:(?<month>${MONTHS.join("|")})[a-z]*\.? (?<day>\d\d?)(?:st|nd|rd|th)?,? (?:\d{4},? )?` +
  String.raw`|\d{4}-(?<isoMonth>\d\d)-(?<isoDay>\d\d)[ t])?`;
const CLOCK = /(?:at )?(?<hour>\d\d?)(?::(?<minute>\d\d)(?::(?<second>\d\d)(?:\.\d+)?)?)? ?(?<half>[ap]m\b)?/.source;
const ZONE = /(?: ?\((?<zone>[\w/+-]+)\)| ?(?<utc>(?:utc|gmt|z)\b)?(?<offset>[+-]\d\d?(?::\d\d)?)?)/.source;
const CALENDAR_TIME = new RegExp(`^${WEEKDAY}${DATE}${CLOCK}${ZONE}`, "i");

export interface Clock {
  now: number;
  /** The zone of a time that names none. The default is the system's. */
  timeZone?: string;
}

/** The wait until `at`, unless that is over or is too far off to believe. */
export function waitUntil(at: number, now: number): number | undefined {
  return at > now && at - now <= WAIT_MAX_MS ? Math.ceil(at - now) : undefined;
}

/** How long `text` asks to wait, as in "try again in 2h 5m" or "resets Jan 5, 5:30pm (Europe/Berlin)". */
export function waitIn(text: string, clock: Clock): number | undefined {
  const plain = text.replace(/\s+/g, " ");
  let waitMs = 0;
  for (const [, amount, unit] of (AMOUNTS.exec(plain)?.[1] ?? "").toLowerCase().matchAll(/([\d.]+) ?([a-z]+)/g)) {
    waitMs += Number(amount) * (UNIT_MS.find(([name]) => name.test(unit!))?.[1] ?? 0);
  }
  if (waitMs > 0) return waitUntil(waitMs, 0);
  return [...plain.matchAll(MOMENT)].map(([, words]) => waitUntil(momentOf(words!, clock), clock.now)).find(Boolean);
}

/** The next moment that fits the words, or NaN. A year is never needed, since the moment is near. */
function momentOf(words: string, { now, timeZone }: Clock): number {
  const parts = CALENDAR_TIME.exec(words)?.groups;
  if (!parts || !(parts.minute || parts.half)) return NaN;
  const { weekday, month, day, isoMonth, isoDay, hour, minute = 0, second = 0, half, zone, utc, offset } = parts;
  const hour24 = half ? Number(hour) % 12 + (/p/i.test(half) ? 12 : 0) : hour;
  const date = [day ?? isoDay, month ? MONTHS.indexOf(month.toLowerCase()) + 1 : isoMonth];
  const fields = [second, minute, hour24, ...date].map((value) => value === undefined ? "*" : Number(value));
  const pattern = [...fields, date[0] || !weekday ? "*" : weekday].join(" ");
  const [hours = 0, minutes = 0] = offset?.slice(1).split(":").map(Number) ?? [];
  const offsetMs = (offset?.startsWith("-") ? -1 : 1) * (hours * 60 + minutes) * 60_000;
  try {
    const cron = new Cron(pattern, { timezone: zone ?? (utc || offset ? "UTC" : timeZone) });
    return (cron.nextRun(new Date(now + offsetMs - JUST_PASSED_MS))?.getTime() ?? NaN) - offsetMs;
  } catch {
    // The zone is unknown, or no calendar has such a time.
    return NaN;
  }
}

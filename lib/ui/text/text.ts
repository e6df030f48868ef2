import { formatDuration } from "../../protocol/duration.ts";
import { plainText } from "../../protocol/text.ts";

/** Text that keeps its lines, set in from the margin so that none of them can pass for roost's own. */
export function indented(text: string, by: string = "  "): string {
  return plainText(text).trimEnd().replace(/^(?=.)/gm, by);
}

/** Local time: of the day for today, else with the date. */
export function clock(at: number): string {
  const date = new Date(at);
  const two = (number: number): string => String(number).padStart(2, "0");
  const time = `${two(date.getHours())}:${two(date.getMinutes())}:${two(date.getSeconds())}`;
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? time : `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())} ${time}`;
}

/** How long ago, in whole seconds at the finest. */
export function age(at: number): string {
  const seconds = Math.floor((Date.now() - at) / 1000);
  return seconds < 1 ? "0s" : formatDuration(seconds * 1000);
}

export function dollars(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
}

/** The first few ids, as `#1, #2, +3`. */
export function idList(ids: number[], max: number = 3): string {
  const shown = ids.slice(0, max).map((id) => `#${id}`);
  return [...shown, ...ids.length > max ? [`+${ids.length - max}`] : []].join(", ");
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

import type { TurnEnd } from "./driver.ts";

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), "i");
}

/** An HTTP status that is no part of a longer number, a port or a path. */
function status(codes: string): RegExp {
  return new RegExp(String.raw`(?<![\w.:/-])(${codes})(?![\w/-]|\.\d)`);
}

// Agents pass a provider's refusal on as text, so it is told by its words.
const LIMIT = anyOf(
  status("429|529"),
  /rate.?limit|usage.?limit|too many requests|quota|resource.?exhausted|overloaded/,
  /(hit|reached) your [\w ]{0,20}limit|credit balance/,
);
const LOGIN = anyOf(
  status("401"),
  /unauthori[sz]ed|authentication.(error|failed|required)|not logged in/,
  /(no|invalid|incorrect|missing) (x-)?api.key|api key not valid|missing environment variable/,
);
const WAIT = /(?:try again|retry|resets?)[a-z -]{0,12}?(?:in|after):? ~?((?:\d+(?:\.\d+)? ?[a-z]+,? ?){1,4})/i;
const UNIT_MS: [RegExp, number][] = [[/^m(s|illi)/, 1], [/^s/, 1e3], [/^m/, 6e4], [/^h/, 3.6e6], [/^d/, 8.64e7]];

/**
 * Tells a rate or usage limit, and a missing login, from any other failure of a turn.
 *
 * @param clues Codes and data that came with the error, which count but are not shown.
 */
export function turnFailure(error: string, clues = ""): TurnEnd {
  const all = `${error} ${clues}`;
  if (!LIMIT.test(all)) return { cause: LOGIN.test(all) ? "unauthorized" : "error", error };
  let waitMs = 0;
  for (const [, amount, unit] of (WAIT.exec(error)?.[1] ?? "").toLowerCase().matchAll(/([\d.]+) ?([a-z]+)/g)) {
    waitMs += Number(amount) * (UNIT_MS.find(([name]) => name.test(unit!))?.[1] ?? 0);
  }
  return { cause: "limited", error, retryAfterMs: Math.ceil(waitMs) || undefined };
}

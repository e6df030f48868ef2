/** Tells whose fault a failed turn is: the provider's, the account's, or else the task's. */
import type { TurnEnd } from "./driver.ts";
import { type Clock, waitIn, waitUntil } from "./reset_time.ts";

type Cause = Exclude<TurnEnd["cause"], "finished">;

/** What came with an error's words. */
export interface Clues extends Partial<Clock> {
  /** A JSON-RPC code, or the provider's HTTP status. */
  code?: unknown;
  data?: unknown;
}

export const AUTH_REQUIRED = -32000;
const QUOTA_EXCEEDED = -32003;

/** Claude Code's `errorKind`. Its other kinds say too little, and are told by their words. */
const CAUSE_OF_KIND = new Map<unknown, Cause>([
  ["rate_limit", "limited"],
  ["overloaded", "limited"],
  ["server_error", "limited"],
  ["billing_error", "unpaid"],
  ["account_on_hold", "unpaid"],
  ["authentication_failed", "unauthorized"],
  ["oauth_org_not_allowed", "unauthorized"],
  ["verification_required", "unauthorized"],
  ["cloud_credential_error", "unauthorized"],
]);

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), "i");
}

/** An HTTP status that is no part of a longer number, a port or a path. */
function status(codes: string): RegExp {
  return new RegExp(String.raw`(?<![\w./-]|\w:|\d,)(${codes})(?![\w/-]|[.,]\d)`);
}

const LIMIT = anyOf(
  status("429"),
  /rate.?limit|usage.?limit|too many requests|quota|resource.?exhausted|throttl|rate increased too quickly/,
  /(hit|reached|exhausted) (your|today's) [\w -]{0,30}(limit|allowance|capacity)|(hour|daily|weekly|monthly|session) limit reached/,
);
const UNPAID = anyOf(
  status("402"),
  /credit balance|insufficient.(credit|fund|balance|quota)|out of (credits|budget)|more credits, or|payment required/,
  /plan and billing|billing.(error|hard.limit|not.active|account)|spend(ing)? (limit|cap)/,
);
/** Google words its limits as OpenAI words an empty account. */
const GOOGLES_LIMIT = /resource.?exhausted|ai\.google\.dev/i;
const LOGIN = anyOf(
  status("401"),
  /unauthori[sz]ed|unauthenticated|authentication.(error|failed|required)|not logged in|(log|sign) ?in again|run \/login/,
  /(no|invalid|incorrect|missing|expired) (x-)?api.key|api.key.(is )?(not.valid|invalid|expired)|missing environment variable/,
  /(key|token|session|credentials?) (has |have |is |was )?(been )?(expired|revoked)|refresh failed|invalid_grant/,
  /(organi[sz]ation|account) (has been|is|was) (disabled|deactivated|suspended)|disabled organi[sz]ation/,
  /permission_(error|denied)/,
);
const NO_CONNECTION = anyOf(
  /(connection|network).?(error|refused|reset|closed|lost|failed)|(unable to|cannot) connect|fetch failed|socket hang up/,
  /\bE(CONN(RESET|REFUSED|ABORTED)|TIMEDOUT|NOTFOUND|AI_AGAIN|NETUNREACH|HOSTUNREACH)\b|request timed out/,
  /stream (disconnected|was interrupted|ended (before|without))|error sending request|other side closed|^terminated$/,
);
const OUTAGE = anyOf(
  status(String.raw`50[0234]|52\d`),
  /overloaded|at capacity|high demand|server.?(error|busy)|bad gateway|gateway time|"api_error"/,
  /(service|temporarily).(is )?unavailable|provider returned (an )?error|upstream.(connect|error|request)/,
);
/** The provider has understood the request and refused it, whatever other numbers and words it goes on to use. */
const BAD_REQUEST = anyOf(status("400|404|413|422"), /invalid_request/);

/** Reads an error's fields first, and its words last. */
export function turnFailure(error: string, { code, data, now = Date.now(), timeZone }: Clues = {}): TurnEnd {
  const { errorKind, resetsAt, poolId } = (data ?? {}) as Record<string, unknown>;
  const retryAfterMs = waitUntil(Date.parse(String(resetsAt)), now) ?? waitIn(error, { now, timeZone });
  const cause = CAUSE_OF_KIND.get(errorKind) ??
    (code === AUTH_REQUIRED ? "unauthorized" : undefined) ??
    (poolId === "credits" && !retryAfterMs ? "unpaid" : undefined) ??
    causeInWords(`${error} ${code ?? ""} ${JSON.stringify(data) ?? ""}`.trim(), code === QUOTA_EXCEEDED, retryAfterMs);
  // The task's own failure keeps every detail, for the agent that is to mend it.
  if (cause === "error") return { cause, error };
  return cause === "limited" ? { cause, error: inWords(error), retryAfterMs } : { cause, error: inWords(error) };
}

/** Puts its message in the place of a provider's JSON, which would push the cause out of a one-line status. */
function inWords(error: string): string {
  const start = error.indexOf("{");
  try {
    const body = JSON.parse(error.slice(start));
    const message = body.error?.message ?? body.message;
    return start >= 0 && message && typeof message === "string" ? error.slice(0, start) + message : error;
  } catch {
    return error;
  }
}

function causeInWords(words: string, isQuota: boolean, retryAfterMs: number | undefined): Cause {
  // A refusal that ends by itself needs no payment, although it may suggest one.
  if (UNPAID.test(words) && !GOOGLES_LIMIT.test(words)) return retryAfterMs ? "limited" : "unpaid";
  if (isQuota || LIMIT.test(words)) return "limited";
  // A login that could not be renewed for want of a network is as good as before.
  if (NO_CONNECTION.test(words) && !BAD_REQUEST.test(words)) return "limited";
  if (LOGIN.test(words)) return "unauthorized";
  return OUTAGE.test(words) && !BAD_REQUEST.test(words) ? "limited" : "error";
}

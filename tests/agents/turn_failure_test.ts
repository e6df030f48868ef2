import assert from "node:assert/strict";
import { turnFailure } from "../../lib/keeper/agents/drivers/turn_failure.ts";

/** A Saturday. */
const now = Date.parse("2027-01-02T12:00:00Z");

Deno.test("a limit ends at the time that it gives", () => {
  for (
    const [error, end, clues] of [
      ["Rate limit reached. Please try again in 1m30.5s.", "01-02T12:01:30.500"],
      ["You've hit your usage limit. Try again in 2 hours and 5 minutes", "01-02T14:05"],
      ["RESOURCE_EXHAUSTED: please retry in 250ms", "01-02T12:00:00.250"],
      ["You have exhausted your capacity on this model. Your quota will reset after 3h2m1s.", "01-02T15:02:01"],
      ["You've hit your 5-hour limit · resets 5:30pm (UTC)", "01-02T17:30"],
      ["You've hit your limit · resets 9am (Europe/Berlin)", "01-03T08:00"],
      ["5-hour limit reached ∙ resets 12am", "01-03T05:00", { timeZone: "America/New_York" }],
      ["You've hit your weekly limit · resets Jan 5, 12pm (America/Los_Angeles)", "01-05T20:00"],
      ["You've hit your weekly limit · resets Jan 5 at 1:15am (UTC)", "01-05T01:15"],
      ["You've hit your weekly limit · resets Mon 12:00am (UTC)", "01-04T00:00"],
      ["You've hit your usage limit. Purchase more credits or try again at 5:30\u202fPM.", "01-02T17:30"],
      ["You've hit your usage limit. Try again at Jan 9th, 2027 8:05 AM.", "01-09T08:05"],
      [
        "You have reached your specified API usage limits. You will regain access on 2027-02-01 at 00:00 UTC.",
        "02-01T00:00",
      ],
      ["429 Your limit will reset at 2027-01-03T01:00:07+05:30", "01-02T19:30:07"],
      ["Rate limited; resets 14:00 GMT-3", "01-02T17:00"],
      ["Refused, resets 5:30pm", "01-04T09:00", { code: -32003, data: { resetsAt: "2027-01-04T09:00:00Z" } }],
      ["Out of credits", "01-04T09:00", {
        code: -32003,
        data: { poolId: "credits", resetsAt: "2027-01-04T09:00:00Z" },
      }],
      ["You exceeded your current quota, please check your plan and billing details. Retry in 20s", "01-02T12:00:20"],
    ]
  ) {
    const retryAfterMs = Date.parse(`2027-${end}Z`) - now;
    assert.deepEqual(turnFailure(error, { now, timeZone: "UTC", ...clues }), { cause: "limited", error, retryAfterMs });
  }
});

Deno.test("a time that has just passed, or that makes no sense, leaves the wait to roost", () => {
  for (const time of ["11:59am", "Jan 1, 5pm", "25:61", "Feb 30, 1pm", "5pm (Mars/Olympus)", "3 times", "in 90 days"]) {
    const { cause, retryAfterMs } = turnFailure(`You've hit your limit · resets ${time}`, { now, timeZone: "UTC" });
    assert.deepEqual([cause, retryAfterMs], ["limited", undefined], time);
  }
});

Deno.test("an outage, an empty account and an ended login are told from the task's own failures", () => {
  const kind = (errorKind) => ({ code: -32603, data: { errorKind } });
  const errors = {
    limited: [
      ["exceeded retry limit, last status: 429 Too Many Requests"],
      ["Refused", kind("rate_limit")],
      ["API Error", kind("server_error")],
      ["Refused", { code: -32003 }],
      ["Selected model is at capacity. Please try a different model."],
      ["We’re currently experiencing high demand, which may cause temporary errors."],
      ["Try later", { code: 503 }],
      ['{"error":{"code":502}}'],
      ["Connection error."],
      ["connect ECONNREFUSED 127.0.0.1:4010"],
      ["OAuth refresh failed for anthropic: fetch failed"],
      ["You exceeded your current quota, please check your plan and billing details: https://ai.google.dev/limits"],
    ],
    unpaid: [
      ["Refused", kind("billing_error")],
      ["Credit balance is too low"],
      ["Your workspace is out of credits", { code: -32003 }],
      ["Refused", { code: -32003, data: { poolId: "credits" } }],
      ["402 Insufficient credits. Add more"],
      ["429 You exceeded your current quota, please check your plan and billing details."],
    ],
    unauthorized: [
      ["401 Invalid API key"],
      ["No API key found"],
      ["Missing environment variable: `OPENAI_API_KEY`."],
      ["Refused", { code: -32000 }],
      ["Refused", kind("oauth_org_not_allowed")],
      ["API key expired. Please renew the API key.", { code: 400 }],
      ["400 This organization has been disabled.", kind("invalid_request")],
      ["OAuth refresh failed for anthropic: invalid_grant"],
    ],
    error: [
      ["400 Bad request"],
      ["No file a/429/b"],
      ["1429 tokens over"],
      ["No model at 127.0.0.1:503"],
      ["400 Too many images: 500 at most"],
      ["The prompt has 1,500 lines"],
      ["Prompt is too long", kind("invalid_request")],
      ["Internal error", { code: -32603, data: "text" }],
    ],
  };
  for (const [cause, cases] of Object.entries(errors)) {
    for (const [error, clues] of cases) assert.equal(turnFailure(error, clues).cause, cause, error);
  }
});

Deno.test("a provider's refusal is told in its words, and not in its JSON", () => {
  const body = JSON.stringify({ type: "error", error: { type: "rate_limit_error", message: "Slow down" } });
  assert.equal(turnFailure(`429 ${body}`).error, "429 Slow down");
  assert.equal(turnFailure('402: {"message":"No credit"}').error, "402: No credit");
  for (const error of ['429 {"message":', '429 {"code":7}']) assert.equal(turnFailure(error).error, error);
});

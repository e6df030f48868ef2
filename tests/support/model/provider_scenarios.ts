/** What a pool does when the provider refuses, in the provider's own format, through each real agent. */
import assert from "node:assert/strict";
import { until } from "../until.ts";
import { worldTest } from "../world.ts";
import { taskOf, useModel } from "./agent_world.ts";

/** Keeps the agents' own retries short. */
const SOON = { "retry-after-ms": "10" };
const HOUR_MS = 3_600_000;

const NO_CREDIT = {
  claude: {
    status: 400,
    type: "invalid_request_error",
    error: "Your credit balance is too low to access the Anthropic API",
  },
  codex: {
    status: 429,
    type: "insufficient_quota",
    error: "You exceeded your current quota",
    more: { code: "insufficient_quota" },
  },
};
const NO_LOGIN = {
  claude: { status: 400, type: "invalid_request_error", error: "This organization has been disabled." },
  gemini: { status: 400, type: "INVALID_ARGUMENT", error: "API key expired. Please renew the API key." },
};

/** Each agent's usage limit, which ends at `at`. */
const USAGE_LIMIT = {
  claude: (at) => ({
    status: 429,
    type: "rate_limit_error",
    error: "Rate limited",
    headers: {
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
      "anthropic-ratelimit-unified-reset": String(at / 1000),
    },
  }),
  codex: (at) => ({
    status: 429,
    type: "usage_limit_reached",
    error: "Limit",
    more: { code: null, resets_at: at / 1000 },
  }),
  gemini: (at) => ({ status: 429, error: `Quota exceeded. Please retry in ${(at - Date.now()) / 1000}s.` }),
  opencode: (at) => ({
    status: 429,
    error: "Too many requests",
    headers: { "retry-after": String(Math.round((at - Date.now()) / 1000)) },
  }),
  pi: (at) => ({ status: 429, error: `Usage limit reached, resets ${new Date(at).toISOString().slice(11, 16)} (UTC)` }),
};

export function providerScenarios(agent) {
  const stops = (what, refusal, reason) =>
    worldTest(`a pool of ${agent} with ${what} stops at once, and uses no attempt`, async (world) => {
      await using _model = useModel(world, () => refusal);
      await world.ok("task", "add", "Blameless");
      const { stdout, stderr } = await world.run("work", "--agent", agent, "--attempts", 1, "--timeout", "90s");
      assert.match(stdout + stderr, reason);
      assert.equal((await world.json("task", "show", 1)).state, "open");
    });
  stops(
    "a bad key",
    { status: 401, type: "authentication_error", error: "Invalid API key" },
    /has no valid login or key/,
  );
  if (NO_LOGIN[agent]) stops("a login that has ended", NO_LOGIN[agent], /has no valid login or key/);
  stops("no credit", NO_CREDIT[agent] ?? { status: 402, error: "Insufficient credits" }, /has no credit left/);

  /** @param check Given the limit that the pool's status shows. */
  const pauses = (what, refusal, check = (_limit) => {}, env = {}) =>
    worldTest(`${what} of ${agent}'s provider pauses the pool, and uses no attempt`, async (world) => {
      let isRefusing = true;
      await using _model = useModel(
        world,
        (request) =>
          isRefusing ? refusal() : [{ tool: "task_done", args: { id: taskOf(request) } }][request.results.length],
      );
      await world.ok("task", "add", "Patient");
      // An agent tells a time by its own zone, which is not the daemon's.
      const work = world.start("work", "--agent", agent, "--attempts", 1, { env: { TZ: "Asia/Kolkata", ...env } });
      const { pool, limits } = await until("the pool pauses", async () => {
        assert.equal(work.child.exitCode, null, work.stdout + work.stderr);
        return (await world.json("pool", "list")).find(({ pool }) => pool.paused);
      });
      check(limits[0]);
      isRefusing = false;
      await world.run("pool", "resume", pool.id);
      assert.equal((await work.ended).code, 0, work.stdout + work.stderr);
      const task = await world.json("task", "show", 1);
      assert.deepEqual([task.state, task.attempts], ["done", 1]);
    });
  pauses("a rate limit", () => ({ status: 429, type: "rate_limit_error", error: "Rate limit reached", headers: SOON }));
  pauses("a fault", () => ({ status: 500, type: "api_error", error: "Something went wrong", headers: SOON }));
  pauses("an outage", () => ({ status: 503, type: "api_error", error: "Try later", headers: SOON }));
  const resetsAt = (Math.floor(Date.now() / HOUR_MS) + 4) * HOUR_MS;
  pauses(
    "a usage limit",
    () => USAGE_LIMIT[agent](resetsAt),
    ({ until, reason }) =>
      assert.ok(Math.abs(until - resetsAt) < HOUR_MS / 12, `${until - resetsAt} ms off: ${reason}`),
    // Only a subscription has such limits.
    { ANTHROPIC_API_KEY: "", CLAUDE_CODE_OAUTH_TOKEN: "dummy" },
  );
}

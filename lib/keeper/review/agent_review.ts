import { mkdirSync } from "node:fs";
import { noCostMessage } from "../../client/agents/presets.ts";
import { REVIEW_REMINDER } from "../../client/agents/reviewer_prompt.ts";
import { verdictIn } from "../../client/tools/reviewer_tools.ts";
import { later } from "../../platform/delay.ts";
import { removeFolder } from "../../platform/files.ts";
import type { Meter } from "../../protocol/costs.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { AgentLaunch } from "../../protocol/launch.ts";
import { Conversation } from "../agents/conversation.ts";
import { markedApart } from "../checks/run_step.ts";
import type { Site } from "../checks/site.ts";
import type { KeeperContext } from "../context/keeper_context.ts";
import { type Opinion, undecided } from "./opinion.ts";

export interface AgentReviewTerms {
  agent: AgentLaunch;
  prompt: string;
  timeoutMs: number;
  budgetLeftUsd: number | null;
  onSpent(meter: Meter): Promise<unknown>;
}

/** Has an agent judge the checkout at `site`, in a conversation of its own that never waits for the user. */
export async function reviewByAgent(clerk: KeeperContext, site: Site, terms: AgentReviewTerms): Promise<Opinion> {
  const { agent, timeoutMs, budgetLeftUsd, onSpent } = terms;
  const { cwd, log, sandbox } = site;
  const folder = `${site.scratch}/review-${crypto.randomUUID()}`;
  const { env, mark } = markedApart(site.env);
  const cutShort = new AbortController();
  const heedBudget = (costUsd: number): void => {
    if (costUsd >= (budgetLeftUsd ?? Infinity)) cutShort.abort("the pool's budget is spent");
  };
  heedBudget(0);
  if (cutShort.signal.aborted) return undecided(cutShort.signal.reason);

  let verdict: Opinion | undefined;
  const options = { allow: ["read", "search", ...sandbox ? ["execute"] : []] };
  const launch = { cwd: site.startedIn ?? cwd, env, agent: { ...agent, options } };
  const conversation: Conversation = new Conversation({ ...clerk, launch, mark, track() {} }, {
    ...{ cwd, env, log, sandbox, folder, toolSet: "reviewer", budgetUsd: budgetLeftUsd ?? undefined },
    cancelled: AbortSignal.any([site.signal, cutShort.signal]),
    onChange: () => heedBudget(conversation.costUsd),
    onToolEnded: (output, tool) => verdict = tool === "review_verdict" && verdictIn(output) || verdict,
    report: async ({ meter }) => meter && await onSpent(meter),
    ask: ({ kind }) => Promise.resolve(kind === "permission" ? "no" : "Nobody can answer. Decide by yourself"),
  });
  mkdirSync(folder);
  const cancelTimer = later(timeoutMs, () => cutShort.abort(`it timed out after ${formatDuration(timeoutMs)}`));
  try {
    const cause = await converse(conversation, terms, () => verdict !== undefined).catch(messageOf).finally(() =>
      conversation.close()
    );
    return verdict ?? undecided(cutShort.signal.reason ?? cause);
  } finally {
    cancelTimer();
    await removeFolder(folder);
  }
}

/** Resolves once the agent has given its verdict or is not going to, with what would explain the lack of one. */
async function converse(
  conversation: Conversation,
  terms: AgentReviewTerms,
  hasVerdict: () => boolean,
): Promise<string> {
  const { reportsCost } = await conversation.open();
  const { name } = conversation.agent;
  if (terms.budgetLeftUsd !== null && !reportsCost) return noCostMessage(name);
  const died = conversation.ended.then(({ description }) => ({ error: `${name} ended: ${description}` }));
  for (const text of [terms.prompt, REVIEW_REMINDER]) {
    const turn = conversation.turnEnd;
    conversation.deliver(text);
    const end = await Promise.race([turn, died]);
    if ("error" in end) return end.error;
    if (hasVerdict() || conversation.toolsFault) break;
  }
  return conversation.toolsFault ??
    `${name} ended its turn without one. Its last words: ${conversation.transcript.lastWords}`;
}

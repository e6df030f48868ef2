/** Reads what ACP agents tell of their spending. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { Spending } from "./driver.ts";

/** Claude Code, Codex and Gemini CLI add this to a turn's end. Gemini CLI counts in other fields. */
interface Quota {
  model_usage?: { model?: unknown; token_count?: { totalTokens?: number; input_tokens?: number } }[];
}

/** A turn's tokens, and the model that used most of them. Claude Code counts its subagents only by model. */
export function spendingOfTurn({ usage, _meta }: acp.PromptResponse): Spending {
  const listed = (_meta?.quota as Quota | undefined)?.model_usage;
  const models = (Array.isArray(listed) ? listed : [])
    .map((entry) => ({
      name: entry?.model,
      tokens: entry?.token_count?.totalTokens ?? entry?.token_count?.input_tokens ?? 0,
    }))
    .sort((a, b) => b.tokens - a.tokens);
  const tokens = Math.max(usage?.totalTokens ?? 0, models.reduce((sum, { tokens }) => sum + tokens, 0));
  const model = models[0]?.name;
  return { tokens, model: typeof model === "string" ? model : undefined };
}

/**
 * The part of a resumed conversation's first total that was counted before. An agent goes on from the last total that
 * it saved, which after a kill is an older one or none.
 *
 * @param earlierUsd The last total of each earlier process, the newest first.
 */
export function countedBefore(totalUsd: number, earlierUsd: number[]): number {
  return earlierUsd.find((earlier) => earlier <= totalUsd + 1e-9) ?? 0;
}

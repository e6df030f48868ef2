import { type AgentEvents, YES_OR_NO } from "./driver.ts";
import type { PiDialog } from "./pi_records.ts";

export const DIALOG_METHODS = ["select", "confirm", "input", "editor"];

/**
 * Puts an extension's dialog to the user.
 *
 * pi has no permission prompts of its own: extensions build them from `confirm` and `select`. So both count as
 * permissions, which only the user may grant.
 */
export async function answerDialog(
  dialog: PiDialog,
  events: AgentEvents,
): Promise<{ value: string } | { confirmed: boolean } | { cancelled: true }> {
  const choices = dialog.method === "confirm" ? YES_OR_NO : dialog.options ?? [];
  const text = [dialog.title, dialog.message, dialog.prefill].filter(Boolean).join("\n") || "pi needs an answer";
  const signal = dialog.timeout ? AbortSignal.timeout(dialog.timeout) : new AbortController().signal;
  const answer = await events.ask({ kind: choices.length > 0 ? "permission" : "question", text, choices }, signal);
  if (answer === undefined) return { cancelled: true };
  return dialog.method === "confirm" ? { confirmed: answer === "yes" } : { value: answer };
}

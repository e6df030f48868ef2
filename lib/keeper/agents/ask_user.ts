import type { Client } from "../../client/client.ts";
import { onAbort } from "../../platform/on_abort.ts";
import { TEXT_MAX, TITLE_MAX } from "../../protocol/limits.ts";
import { excerpt, plainText } from "../../protocol/text.ts";
import type { UserPrompt } from "./drivers/driver.ts";

const CHOICES_MAX = 32;
const WAIT_MS = 3_600_000;

/** Puts an agent's prompts in the user's inbox, one at a time: the daemon takes two alike for one, and a grant is for one act. */
export function userAsker(client: Client): (prompt: UserPrompt, signal: AbortSignal) => Promise<string | undefined> {
  let last: Promise<unknown> = Promise.resolve();
  return (prompt, signal) => {
    const answer = last.then(() => signal.aborted ? undefined : ask(client, prompt, signal));
    last = answer.catch(() => {});
    return answer;
  };
}

async function ask(client: Client, prompt: UserPrompt, signal: AbortSignal): Promise<string | undefined> {
  const question = plainText(prompt.text).slice(0, TEXT_MAX / 4).toWellFormed().trim() || "The agent needs an answer";
  const choices = prompt.choices.slice(0, CHOICES_MAX).map((choice, index) =>
    excerpt(choice, TITLE_MAX) || `${index + 1}`
  );
  const stopListening = onAbort(signal, () => client.call("unask", { question }).catch(() => {}));
  try {
    while (!signal.aborted) {
      const asked = await client.call("ask", { question, choices, kind: prompt.kind, waitMs: WAIT_MS });
      const { answer } = asked.question;
      if (answer !== null) return prompt.choices[choices.indexOf(answer)] ?? answer;
    }
  } finally {
    stopListening();
  }
}

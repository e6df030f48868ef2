import { noCostMessage, PRESETS } from "../../client/agents/presets.ts";
import { deliveryText } from "../../client/delivery_text.ts";
import { StartError } from "../../platform/child.ts";
import { later } from "../../platform/delay.ts";
import { onAbort } from "../../platform/on_abort.ts";
import { messageOf } from "../../protocol/errors.ts";
import { type AttemptEnd, choicesOf, type Job } from "../../protocol/launch.ts";
import { Conversation } from "../agents/conversation.ts";
import { Mailbox } from "../agents/mailbox.ts";
import type { KeeperContext } from "../context/keeper_context.ts";
import { withChosenAgent } from "./chosen_agent.ts";
import type { Attempt, Runner } from "./runner.ts";
import { brief, keepFolder, openOrStartAfresh, resumable, verdicts } from "./task_conversation.ts";

const LAST_WORD_MS = 2000;
/** How long an agent may go on after its verdict. Some tell what a turn cost only when it ends. */
const WRAP_UP_MS = 60_000;

const reminder = ({ task }: Job): string => `[roost] Task ${task} has no verdict yet. Finish it and ${verdicts(task)}.`;

/** Gives each task to a fresh process of the pool's agent, so that a worker with no task costs no tokens and no memory. */
export function agentRunner(context: KeeperContext): Runner {
  const mailbox = new Mailbox(context.client);
  const needsShare = choicesOf(context.launch.agent!).some(({ name }) => !PRESETS[name]?.reportsCostMidTurn);
  return {
    needsShare,
    run: (attempt) => withChosenAgent(context, attempt.job, (own) => runAttempt(own, mailbox, attempt)),
  };
}

async function runAttempt(context: KeeperContext, mailbox: Mailbox, attempt: Attempt): Promise<AttemptEnd> {
  const { job } = attempt;
  const budgetUsd = job.budgetLeftUsd ?? undefined;
  const folder = context.home.conversationFolder(job.task);
  keepFolder(folder);
  // The daemon stops the pool at its budget. This stops the attempt at its own part, even with the daemon down.
  const broke = new AbortController();
  const wrappedUp = new AbortController();
  let cancelWrapUp: (() => void) | undefined;
  let conversation!: Conversation;
  const create = (earlier: Job["earlier"]): Conversation =>
    conversation = new Conversation(context, {
      ...attempt,
      folder,
      resume: earlier?.id,
      totalsUsd: earlier?.totalsUsd,
      budgetUsd,
      toolSet: "worker",
      cancelled: AbortSignal.any([attempt.cancelled, broke.signal, wrappedUp.signal]),
      onChange: () => conversation.costUsd >= (budgetUsd ?? Infinity) + attempt.raisedUsd() && broke.abort(),
      onToolEnded: () =>
        verdictOn(context, job).then((verdict) => {
          if (verdict) cancelWrapUp ??= later(WRAP_UP_MS, () => wrappedUp.abort());
        }, () => {}),
    });
  let end: AttemptEnd;
  try {
    const opened = await openOrStartAfresh(attempt, resumable(attempt, context.launch.agent!.name), create);
    const { agent, toolsFault } = conversation;
    if (budgetUsd !== undefined && !opened.reportsCost) throw new StartError(noCostMessage(agent.name));
    if (toolsFault && agent.listsToolsAtStart) throw new StartError(toolsFault);
    brief(context.client, conversation, opened, attempt);
    mailbox.dropUpTo(job.lastDelivery);
    mailbox.setReader((delivery) => conversation.deliver(deliveryText(delivery)));
    const died = conversation.ended.then(({ description }): AttemptEnd => ({
      outcome: "failed",
      text: `${agent.name} ended: ${description}`,
    }));
    end = await Promise.race([converse(context, conversation, job), died]);
  } catch (error) {
    // An agent that was ended while it started is no sign that it cannot start.
    if (!attempt.cancelled.aborted) throw error;
    end = { outcome: "failed", text: messageOf(error) };
  } finally {
    mailbox.setReader(undefined);
    await conversation?.close();
    cancelWrapUp?.();
  }
  if (end.outcome !== "failed") return end;
  // The agent's word stands, whatever befell it afterwards. A stopping worker cannot wait long for the daemon.
  const verdict = await new Promise<AttemptEnd | undefined>((resolve, reject) => {
    const stopListening = onAbort(context.stopping, () => later(LAST_WORD_MS, () => resolve(undefined)));
    verdictOn(context, job).then(resolve, reject).finally(stopListening);
  });
  return verdict ??
    (broke.signal.aborted ? { outcome: "interrupted", text: "Its part of the pool's budget is spent" } : end);
}

/** Follows the agent's turns until it has given its verdict or is not going to. */
async function converse(context: KeeperContext, conversation: Conversation, job: Job): Promise<AttemptEnd> {
  const { agent, transcript } = conversation;
  let wasReminded = false;
  for (let turn = conversation.turnEnd;;) {
    const end = await turn;
    turn = conversation.turnEnd;
    if (job.budgetLeftUsd !== null && conversation.tokens > 0 && conversation.costUsd === 0) {
      return { outcome: "unstartable", text: noCostMessage(agent.name) };
    }
    const verdict = await verdictOn(context, job);
    if (end.cause === "limited" && !verdict) {
      return { outcome: "limited", text: end.error, retryAfterMs: end.retryAfterMs };
    }
    if (verdict && conversation.isBusy) continue;
    if (verdict) return verdict;
    if (conversation.toolsFault) return { outcome: "unstartable", text: conversation.toolsFault };
    if (end.cause === "unauthorized") {
      return { outcome: "unstartable", text: `${agent.name} has no valid login or key: ${end.error}` };
    }
    if (end.cause === "unpaid") {
      return { outcome: "unstartable", text: `${agent.name} has no credit left: ${end.error}` };
    }
    if (end.cause === "error") return { outcome: "failed", text: end.error };
    const woken = turn.then(() => true);
    if (await Promise.race([woken, answered(context, job)]) || conversation.isBusy) continue;
    if (wasReminded) {
      const lastWords = transcript.lastWords && ` Its last words:\n${transcript.lastWords}`;
      return {
        outcome: "failed",
        text: `${agent.name} ended its turn without a verdict, after a reminder.${lastWords}`,
      };
    }
    wasReminded = true;
    conversation.deliver(reminder(job));
  }
}

/** What the agent has said of its task through its tools, as the board has it. */
async function verdictOn({ client }: KeeperContext, job: Job): Promise<AttemptEnd | undefined> {
  const { task } = await client.call("task.show", { id: job.task });
  if (task.state === "claimed") {
    // Behind a gate, `done` leaves the task claimed until the worker has handed it in.
    const isSubmitted = job.gate && (await client.call("work-submitted", { task: job.task })).submitted;
    return isSubmitted ? { outcome: "done", text: task.result ?? "" } : undefined;
  }
  return task.state === "done" || task.state === "review"
    ? { outcome: "done", text: task.result ?? "" }
    : { outcome: "failed", text: task.reason ?? `The task is ${task.state}` };
}

/** Resolves once the session has no open question, and any answer that is on its way has woken the agent. */
async function answered({ client }: KeeperContext, { task, attempt }: Job): Promise<false> {
  await client.call("work-watch", { task, attempt, asking: true });
  // The answer's delivery was pushed with the same commit, so it arrives before this returns.
  await client.call("ping", {});
  return false;
}

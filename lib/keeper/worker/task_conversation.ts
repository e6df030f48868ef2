/** Opens an attempt's conversation: the task's earlier one if the agent can go on with that, and else a new one. */
import { hash } from "node:crypto";
import { utimesSync } from "node:fs";
import { dirname } from "node:path";
import type { Client } from "../../client/client.ts";
import { StartError } from "../../platform/child.ts";
import { makePrivateFolder } from "../../platform/home.ts";
import type { Bookmark, Job } from "../../protocol/launch.ts";
import type { Conversation } from "../agents/conversation.ts";
import type { Opened } from "../agents/drivers/driver.ts";
import type { Attempt } from "./runner.ts";

const COMMIT_ADVICE =
  "Give task_done a commit message in this repository's style as message, or noChange if the task needs no change. ";
/** Ticks on neighbouring lines conflict, and each conflict costs a run of the agent. */
const PLAN_ADVICE = "roost keeps the progress, so tick no box in a plan's file unless the task asks for that. ";

export const verdicts = (task: number): string =>
  `call roost's tool task_done with id ${task} and a short result, or task_fail with the reason if it cannot be done`;

/** Makes the folder in which the agent may keep the task's conversation, and keeps it from being aged out for now. */
export function keepFolder(folder: string): void {
  makePrivateFolder(folder);
  utimesSync(dirname(folder), new Date(), new Date());
}

/** The earlier conversation, if it was this agent's in this folder: agents file their conversations by folder. */
export function resumable({ job: { earlier }, cwd }: Attempt, agent: string): Job["earlier"] {
  return earlier?.agent === agent && earlier.cwd === cwd ? earlier : undefined;
}

/**
 * An agent that cannot even start on the earlier conversation, whose file may be damaged, is tried once more without it.
 *
 * @param create Makes the conversation that the caller is to close in the end.
 */
export async function openOrStartAfresh(
  { cancelled }: Attempt,
  earlier: Job["earlier"],
  create: (earlier: Job["earlier"]) => Conversation,
): Promise<Opened> {
  const first = create(earlier);
  try {
    return await first.open();
  } catch (error) {
    if (!earlier || !(error instanceof StartError) || cancelled.aborted) throw error;
    first.transcript.noted(`The earlier conversation could not be opened, so a new one starts. ${error.message}`);
    await first.close();
    return await create(undefined).open();
  }
}

/** Gives the agent the whole brief or, if it has gone on with its conversation, only what is new. */
export function brief(client: Client, conversation: Conversation, opened: Opened, attempt: Attempt): void {
  const { job, cwd, terms = [] } = attempt;
  const { isResumed } = opened;
  const bookmark: Bookmark = {
    agent: conversation.agent.name,
    id: opened.conversation,
    cwd,
    model: conversation.model,
    isConfined: attempt.sandbox !== undefined,
    terms: terms.map(hashOf),
  };
  conversation.deliver(isResumed ? sequel(attempt) : instructions(job)).then(() => {
    if (!conversation.keepsPrompt) return;
    const told = { task: job.task, bookmark, heard: job.lastEntry, isResumed };
    // If this is lost, the next attempt is only told the same again.
    client.call("work-briefed", told).catch(() => {});
  });
}

function instructions({ task, brief, work }: Job): string {
  return `[roost] You hold the task below. Do it, then ${verdicts(task)}. ${work ? COMMIT_ADVICE + PLAN_ADVICE : ""}` +
    `Nobody reads your other words: to ask the user, call ask.\n\n${brief}`;
}

function sequel({ job: { task, earlier }, terms = [], news = [] }: Attempt): string {
  const opening = `[roost] Task ${task} is yours again, and is not done yet. Go on with it, then ${verdicts(task)}. ` +
    "If you no longer have its text, task_show gives it.";
  const newTerms = terms.filter((paragraph) => !earlier!.terms.includes(hashOf(paragraph)));
  return [opening, earlier!.news, ...newTerms, ...news].filter(Boolean).join("\n\n");
}

function hashOf(text: string): string {
  return hash("sha256", text).slice(0, 16);
}

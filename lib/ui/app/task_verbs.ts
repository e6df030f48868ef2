/** What follows a verb's answer, in the same way for the command line and the screens. */
import type { Client } from "../../client/client.ts";
import { FOREVER_MS } from "../../protocol/duration.ts";
import { RoostError } from "../../protocol/errors.ts";
import type { VerbResult } from "../../protocol/ops/task_verb_ops.ts";
import type { Task, TaskState } from "../../protocol/shapes.ts";
import { TASK_VERBS, type Verb, type VerbName } from "../../protocol/task_verbs.ts";
import { oneLine } from "../../protocol/text.ts";

/** How long `release` waits for a worker to end the attempt's processes. */
const RELEASE_PATIENCE_MS = 15_000;

export interface VerbEnd {
  /** The task, with whatever else `--json` tells. */
  value: Task;
  /** Such as `Task 7 is dropped: Add login`. */
  sentence: string;
}

export function callVerb(client: Client, name: VerbName, args: { id: number }): Promise<VerbResult> {
  return client.call(`task.${name}` as "task.reopen", args);
}

/** What the verb's answer says, without waiting for more. */
export function answerOf(name: VerbName, { task, proposed }: VerbResult): VerbEnd {
  const isSubmitted = name === "done" && task.state !== "done";
  const outcome = proposed
    ? "is left to the user"
    : isSubmitted
    ? "is submitted for checking"
    : TASK_VERBS[name].outcome;
  return { value: task, sentence: `Task ${task.id} ${outcome}: ${oneLine(task.title)}` };
}

/**
 * Waits for what the verb has set going, if it declares that.
 *
 * @throws {RoostError} If that did not come about.
 */
export async function endOf(client: Client, name: VerbName, result: VerbResult): Promise<VerbEnd> {
  const { awaits }: Verb = TASK_VERBS[name];
  if (awaits === "merge") return await mergeEnd(client, result.task);
  return answerOf(name, awaits === "release" ? { ...result, task: await reopened(client, result.task) } : result);
}

/** A task taken from a pool's worker stays claimed until that attempt's processes are gone. */
async function reopened(client: Client, task: Task): Promise<Task> {
  if (task.state !== "claimed" || client.options.identity) return task;
  const { id, attempts: attempt } = task;
  const { outcome, tasks } = await client.call("task.wait", {
    id,
    until: "released",
    attempt,
    waitMs: RELEASE_PATIENCE_MS,
  });
  if (outcome !== "timeout") return tasks[0]!;
  throw new RoostError("timeout", `Task ${id} is taken back, and reopens once ${task.holder} has ended its processes`);
}

async function mergeEnd(client: Client, { id }: Task): Promise<VerbEnd> {
  const { task, outcome, commit, kept } = await client.call("merge-wait", { id, waitMs: FOREVER_MS });
  if (outcome === "merged") {
    const how = commit ? `is merged as ${commit.slice(0, 10)}` : "is done, with nothing to merge";
    const note = kept ? `\nIts checkout is kept: ${oneLine(kept)}. \`roost task clean\` tries again` : "";
    return {
      value: Object.assign({}, task, { commit, kept }),
      sentence: `Task ${id} ${how}: ${oneLine(task.title)}${note}`,
    };
  }
  const why = task.reason ?? "It was taken from the queue";
  if (outcome === "held") throw new RoostError("conflict", `Task ${id} stays in review. ${why}`);
  const fates: Partial<Record<TaskState, string>> = {
    failed: "has failed",
    dropped: "was dropped",
    done: "was finished by hand",
  };
  throw new RoostError(
    "conflict",
    `Task ${id} was not merged, and ${fates[task.state] ?? "goes back to `roost work`"}. ${why}`,
  );
}

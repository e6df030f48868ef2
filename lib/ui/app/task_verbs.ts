/** What follows a verb's answer, in the same way for the command line and the screens. */
import type { Client } from "../../client/client.ts";
import { FOREVER_MS } from "../../protocol/duration.ts";
import { RoostError } from "../../protocol/errors.ts";
import type { ResultOf } from "../../protocol/ops/mod.ts";
import type { VerbResult } from "../../protocol/ops/task_verb_ops.ts";
import { leftPullText } from "../../protocol/pull.ts";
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
  /** All that a script is to read, if that is not the sentence, and what else a person should know. */
  output?: string;
  news?: string[];
}

export function callVerb(client: Client, name: VerbName, args: { id: number; cwd?: string }): Promise<VerbResult> {
  const { cwd, ...rest } = args;
  return client.call(`task.${name}` as "task.reopen", args).catch((error) => {
    // The daemon of 0.1.0 takes no folder, and its workers must still be able to finish their tasks.
    if (cwd === undefined || !client.upgradeAdvice || error.code !== "bad_request") throw error;
    return callVerb(client, name, rest);
  });
}

/** What the verb's answer says, without waiting for more. */
export function answerOf(name: VerbName, { task, proposed, leftPull }: VerbResult): VerbEnd {
  const isSubmitted = name === "done" && task.state !== "done";
  const outcome = proposed
    ? "is left to the user"
    : isSubmitted
    ? "is submitted for checking"
    : TASK_VERBS[name].outcome;
  const rest = leftPull ? `\n${oneLine(leftPullText(leftPull))}` : "";
  return { value: task, sentence: `Task ${task.id} ${outcome}: ${oneLine(task.title)}${rest}` };
}

/**
 * Waits for what the verb has set going, if it declares that.
 *
 * @throws {RoostError} If that did not come about.
 */
export async function endOf(client: Client, name: VerbName, result: VerbResult): Promise<VerbEnd> {
  const { awaits }: Verb = TASK_VERBS[name];
  if (awaits === "merge") return await mergeEnd(client, result.task);
  if (awaits === "gate") return await gateEnd(client, result.task);
  if (awaits === "checkout") {
    const { task, path, news } = await (await import("./takeover.ts")).openTask(client, result.task);
    return { ...answerOf(name, { task }), value: Object.assign({}, task, { checkout: path }), output: path, news };
  }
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

/** What the user can do with a task that they have taken. */
export function nextSteps(id: number): string {
  return `\`roost task submit ${id}\` sends your work through the gate, and \`roost task release ${id}\` hands it back`;
}

async function gateEnd(client: Client, { id }: Task): Promise<VerbEnd> {
  const end = await client.call("merge-wait", { id, waitMs: FOREVER_MS });
  const { task, outcome } = end;
  const title = oneLine(task.title);
  if (task.state === "done" && outcome !== "merged") return { value: task, sentence: `Task ${id} is done: ${title}` };
  if (task.state === "review" && outcome !== "held") {
    const sentence = `Task ${id} is in review: ${title}\n${task.reason ? `${oneLine(task.reason)}\n` : ""}` +
      `\`roost task merge ${id}\` merges it`;
    return { value: task, sentence };
  }
  if (!task.taken || outcome === null) return mergeOutcomeOf(end);
  const advice = outcome === "conflict"
    ? `\n\`roost task take ${id}\` puts your work on the latest base, with the conflicts to resolve`
    : "";
  throw new RoostError("conflict", `Task ${id} did not pass, and is yours again. ${task.reason}${advice}`);
}

async function mergeEnd(client: Client, { id }: Task): Promise<VerbEnd> {
  return mergeOutcomeOf(await client.call("merge-wait", { id, waitMs: FOREVER_MS }));
}

function mergeOutcomeOf({ task, task: { id }, outcome, commit, kept }: ResultOf<"merge-wait">): VerbEnd {
  if (outcome === "merged") {
    const how = commit ? `is merged as ${commit.slice(0, 10)}` : "is done, with nothing to merge";
    const note = kept ? `\nIts checkout is kept: ${oneLine(kept)}. \`roost task clean\` tries again` : "";
    return {
      value: Object.assign({}, task, { commit, kept }),
      sentence: `Task ${id} ${how}: ${oneLine(task.title)}${note}`,
    };
  }
  const why = task.reason ?? "It was taken from the queue";
  if (outcome === "published") return { value: task, sentence: `Task ${id} stays in review. ${oneLine(why)}` };
  if (outcome === "held") throw new RoostError("conflict", `Task ${id} stays in review. ${why}`);
  const fates: Partial<Record<TaskState, string>> = {
    failed: "has failed",
    dropped: "was dropped",
    done: "was finished by hand",
  };
  throw new RoostError(
    "conflict",
    `Task ${id} was not merged, and ${
      task.taken ? "is yours" : fates[task.state] ?? "goes back to `roost work`"
    }. ${why}`,
  );
}

import { lackingChanges } from "../../git/lacking_changes.ts";
import { baseGoneText, type Lender } from "../../git/lender.ts";
import type { TaskRefs } from "../../git/task_refs.ts";
import type { AttemptEnd, Job } from "../../protocol/launch.ts";

const NAMED_MAX = 5;

/** How the attempt ends before it has begun, if its base is gone or lacks the work of the task's prerequisites. */
export async function endOnUnfitBase(
  { place, baseTip }: Lender,
  refs: TaskRefs,
  { task, work, needs = [] }: Job,
): Promise<AttemptEnd | undefined> {
  const { base, repository } = work!.checkout;
  if (!baseTip) return { outcome: "failed", text: baseGoneText(base, repository), mayChangeBase: true };
  const lacking = (await lackingChanges(place, baseTip, needs)).slice(0, NAMED_MAX);
  if (lacking.length === 0) return undefined;
  const names = lacking.map(({ task, tip }) => `task ${task} (${tip.slice(0, 10)})`).join(", ");
  const text = `${base} lacks the change of ${names}, which this task waits on. It landed on another branch, or has ` +
    `been removed since.\nMerge or cherry-pick it, or go without it by \`roost task edit ${task} --remove-after ID\`. ` +
    `Then run \`roost task reopen ${task}\``;
  return { outcome: "failed", text, isFinal: true, mayChangeBase: refs.start === undefined };
}

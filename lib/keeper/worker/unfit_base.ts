import { lackingText } from "../../git/lacking_changes.ts";
import { baseGoneText, type Lender } from "../../git/lender.ts";
import type { TaskRefs } from "../../git/task_refs.ts";
import type { AttemptEnd, Job } from "../../protocol/launch.ts";

/** How the attempt ends before it has begun, if its base is gone or lacks the work of the task's prerequisites. */
export async function endOnUnfitBase(
  { place, baseTip }: Lender,
  refs: TaskRefs,
  { task, work, needs }: Job,
): Promise<AttemptEnd | undefined> {
  const { base, repository } = work!.checkout;
  if (!baseTip) return { outcome: "failed", text: baseGoneText(base, repository), mayChangeBase: true };
  const lacking = await lackingText(place, base, baseTip, { task, needs });
  if (!lacking) return undefined;
  const text = `${lacking}. Then run \`roost task reopen ${task}\``;
  return { outcome: "failed", text, isFinal: true, mayChangeBase: refs.start === undefined };
}

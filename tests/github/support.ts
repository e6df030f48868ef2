import { reaches, script } from "../support/repository_world.ts";
import { until } from "../support/until.ts";

/** Writes the attempt's number to the task's file, and keeps the brief. */
export const WORK = 'cat > "$SHARED/brief-$ROOST_TASK_ID"; echo $ROOST_TASK_ATTEMPT > "$ROOST_TASK_ID.txt"';

export function startPool(world, flags = [], work = WORK) {
  return world.ok("work", "--pr", "--watch", "--detach", ...flags, ...script(work));
}

/** Adds a task, and gives its pull request once a pool has opened that. */
export async function openPull(world, hub, title = "Feature", ...flags) {
  const id = await world.ok("task", "add", title, ...flags);
  return await pullOf(world, hub, id);
}

export async function pullOf(world, hub, id) {
  const url = await until(`task ${id} has a pull request`, async () => (await world.json("task", "show", id)).pr);
  return hub.pulls.find((pull) => pull.url === url);
}

/** Waits until the pull request has this attempt's work, and roost knows it. */
export async function published(world, hub, pull, attempt, id = 1) {
  await until(`attempt ${attempt} is pushed`, () => hub.fileOf(pull, `${id}.txt`) === String(attempt));
  await reaches(world, id, "review");
}

/** Resolves once a whole poll has begun and ended. */
export async function polled(hub) {
  const count = () => hub.requests.filter((name) => name === "Glances").length;
  const before = count();
  await until("GitHub is polled", () => count() >= before + 2);
}

export function toldOf(world, words) {
  return until(
    `the inbox says "${words}"`,
    async () => (await world.json("inbox")).some(({ text }) => text.includes(words)),
  );
}

import { readdirSync } from "node:fs";
import { readRunFile } from "../../lib/platform/run_files.ts";

/** The clerk is the one session that no listing shows. */
async function clerkPid(world) {
  const shown = (await world.json("ps")).map(({ id }) => id);
  const clerk = readdirSync(`${world.home.folder}/sessions`).find((id) => !shown.includes(id));
  return readRunFile(world.home, clerk, "keeper").pid;
}

export async function killClerk(world) {
  await world.kill(await clerkPid(world));
}

/** SIGKILLs the daemon and then the clerk. */
export async function killClerkAndDaemon(world) {
  const pid = await clerkPid(world);
  await world.killDaemon();
  await world.kill(pid);
}

import { readdirSync } from "node:fs";
import { readRunFile } from "../../lib/platform/run_files.ts";

/** SIGKILLs the daemon and then the clerk, which no listing shows. */
export async function killClerkAndDaemon(world) {
  const shown = (await world.json("ps")).map(({ id }) => id);
  const clerk = readdirSync(`${world.home.folder}/sessions`).find((id) => !shown.includes(id));
  await world.killDaemon();
  await world.kill(readRunFile(world.home, clerk, "keeper").pid);
}

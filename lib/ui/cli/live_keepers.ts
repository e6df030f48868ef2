import { readdirSync } from "node:fs";
import { exists, type Home } from "../../platform/home.ts";
import { isAlive } from "../../platform/processes.ts";
import { readRunFile } from "../../platform/run_files.ts";

/** Whether any of the home's sessions still has its keeper, told without a daemon. */
export function hasLiveKeepers(home: Home): boolean {
  const folder = home.sessionFolder("");
  return exists(folder) && readdirSync(folder).some((session) => {
    const keeper = readRunFile(home, session, "keeper");
    return keeper !== undefined && isAlive(keeper);
  });
}

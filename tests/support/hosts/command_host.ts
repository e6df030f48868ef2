import { mkdirSync } from "node:fs";
import { writeConfig } from "../model/agent_world.ts";
import { Checkout } from "../scratch_repository.ts";

/** Names a host `box` that is a shell on this machine, with a home of its own and none of the user's variables. Gives that home. */
export function useCommandHost(world, config = {}) {
  const home = new Checkout(`${world.folder}/box`);
  mkdirSync(home.cwd);
  const env = [`HOME=${home.cwd}`, "PATH=/usr/local/bin:/usr/bin:/bin", `SCRATCH_HOME_OF_ROOST=${world.folder}`];
  writeConfig(world, { ...config, hosts: { box: { command: ["env", "-i", ...env, "sh"] }, ...config.hosts } });
  return home;
}

import { mkdirSync } from "node:fs";
import { writeConfig } from "../model/agent_world.ts";
import { Checkout } from "../scratch_repository.ts";

/**
 * Names a host `box` that is a shell on this machine, with a home of its own and none of the user's variables. Gives that home.
 * A host of `config` that has `through` is such a shell too, run by those words.
 */
export function useCommandHost(world, config = {}) {
  const home = new Checkout(`${world.folder}/box`);
  mkdirSync(home.cwd);
  const env = [`HOME=${home.cwd}`, "PATH=/usr/local/bin:/usr/bin:/bin", `SCRATCH_HOME_OF_ROOST=${world.folder}`];
  const hosts = Object.entries({ box: { through: [] }, ...config.hosts }).map(([name, { through, ...host }]) => [
    name,
    through ? { ...host, command: ["env", "-i", ...env, ...through, "sh"] } : host,
  ]);
  writeConfig(world, { ...config, hosts: Object.fromEntries(hosts) });
  return home;
}

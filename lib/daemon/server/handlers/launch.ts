import { homedir } from "node:os";
import { RoostError } from "../../../protocol/errors.ts";
import type { Launch } from "../../../protocol/launch.ts";

/** A client that gives no environment gets a bare one, never the daemon's. */
const BARE_PATH = "/usr/local/bin:/usr/bin:/bin";

/** The launch that an op's arguments describe. */
export function launchIn({ command, agent, sandbox, cwd, env }: Partial<Launch>): Launch {
  if (Boolean(command) === Boolean(agent)) {
    throw new RoostError("bad_request", 'Give either a "command", as a list of words, or an "agent"');
  }
  if (command && !command[0]) throw new RoostError("bad_request", "The command is empty");
  return { command, agent, sandbox, cwd: cwd ?? homedir(), env: environmentIn({ env }) };
}

export function environmentIn({ env }: Partial<Launch>): Launch["env"] {
  return env ?? { PATH: BARE_PATH, HOME: homedir() };
}

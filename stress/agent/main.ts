import { writeAll } from "../../lib/platform/stdio.ts";
import { messageOf } from "../../lib/protocol/errors.ts";
import { Agent } from "./agent.ts";
import { ROLES } from "./roles.ts";

/** `roost stress-agent PART`, which only a stress run starts. */
export async function main([, part]: string[]): Promise<number> {
  if (!part?.startsWith("{")) {
    writeAll(2, "roost: only a stress run starts a stress agent. Run `roost stress`\n");
    return 2;
  }
  try {
    const agent = new Agent(JSON.parse(part));
    await ROLES[agent.part.role](agent);
    agent.logTally();
    return 0;
  } catch (error) {
    writeAll(2, `${messageOf(error)}\n`);
    return 1;
  }
}

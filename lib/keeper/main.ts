import { Home } from "../platform/home.ts";
import { writeAll } from "../platform/stdio.ts";
import { keep } from "./keeper.ts";

/** `roost keeper SESSION UMASK [RUN]`, which only the daemon runs, or with `RUN` an outpost. */
export async function main([, session, umask, farRun]: string[]): Promise<number> {
  const token = process.env.ROOST_KEEPER_TOKEN;
  if (!session || !umask || !token) {
    writeAll(2, "roost: only the daemon starts a keeper. To start a session, use `roost run -- CMD`\n");
    return 2;
  }
  process.umask(Number(umask));
  // A keeper that has failed must end, since only then does the daemon take over its child.
  return await keep(Home.current(), session, token, farRun).then(() => 0, () => 1);
}

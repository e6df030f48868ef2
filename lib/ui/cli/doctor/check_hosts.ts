import { requireRecentGit } from "../../../git/repository.ts";
import { topOf } from "../../../git/repository_of.ts";
import { readConfig } from "../../../platform/config.ts";
import { orNothing } from "../../../platform/processes.ts";
import { readProjectText } from "../../../platform/project_file.ts";
import { messageOf } from "../../../protocol/errors.ts";
import { LOCAL } from "../../../protocol/hosts.ts";
import { isTrusted, readStanding } from "../../app/project/trust.ts";
import type { Context } from "../context.ts";
import { type Finding, ok, type Outcome, problem } from "./finding.ts";

/** Reaches the hosts that were named, or else those of the config and of a trusted project file, all at once. */
export async function checkHosts(context: Context<unknown>, named: string[] | undefined): Promise<Finding[]> {
  const hosts = named ?? [...Object.keys(readConfig(context.home).hosts), ...await projectHosts(context)];
  return await Promise.all(
    [...new Set(hosts)].filter((host) => host !== LOCAL)
      .map(async (host) => ({ name: `host ${host}`, ...await checkHost(context, host) })),
  );
}

/** A file that the user has not trusted must not make them connect anywhere. */
async function projectHosts({ client }: Context<unknown>): Promise<string[]> {
  const top = topOf(process.cwd());
  const [text] = orNothing(() => [top && readProjectText(top)]);
  if (!text || !/^\s*["']?host\b/m.test(text)) return [];
  const standing = await readStanding(client).catch(() => undefined);
  return standing && isTrusted(standing) && standing.project?.flags.host || [];
}

async function checkHost({ home, programs }: Context<unknown>, host: string): Promise<Outcome> {
  try {
    const { platform, git, sandboxFault, agents, roundTripMs } = await programs.examineHost(home, host);
    requireRecentGit(git);
    const detail = `${platform}, ${git}, ${Math.ceil(roundTripMs)} ms away, agents: ${agents.join(", ") || "none"}`;
    return sandboxFault ? problem("warn", `${detail}, no sandbox`, `On the host: ${sandboxFault}`) : ok(detail);
  } catch (error) {
    return problem("fail", messageOf(error), "A host needs sh and git, and must let you in without a prompt");
  }
}

import { type Config, readConfig } from "../../../platform/config.ts";
import { exists, type Home } from "../../../platform/home.ts";
import { messageOf } from "../../../protocol/errors.ts";
import { counted, oneLine } from "../../../protocol/text.ts";
import { dim, green, type Paint, red, yellow } from "../../text/style.ts";
import type { Context } from "../context.ts";
import { checkConfig, checkHome, checkSocket, checkStore, OWN_HOME_ADVICE } from "./check_home.ts";
import { checkHosts } from "./check_hosts.ts";
import { checkAgents, checkGit, checkInstall, checkSandbox } from "./check_programs.ts";
import { checkService, SERVICE_ADVICE } from "./check_service.ts";
import { type Finding, type Outcome, problem } from "./finding.ts";

const PAINT: Record<Finding["status"], Paint> = { ok: green, note: dim, warn: yellow, fail: red };

/** Runs every check. One that throws has failed, and the others still run. */
export async function examine(context: Context<unknown>, hosts?: string[]): Promise<Finding[]> {
  const findings: Finding[] = [];
  const check = async (name: string, run: () => Outcome | Promise<Outcome>, fix: string): Promise<boolean> => {
    const outcome = await Promise.resolve().then(run).catch((error) =>
      problem("fail", messageOf(error).replace(`. ${fix}`, ""), fix)
    );
    findings.push({ name, ...outcome });
    return outcome.status !== "fail";
  };
  await check("install", checkInstall, "Install roost again");
  let agents: Config["agents"] | undefined;
  // Nothing is read from a home that may be someone else's.
  if (await check("home", () => checkHome(context.home), OWN_HOME_ADVICE)) {
    const home: Home = context.home;
    await check("socket", () => checkSocket(home), `See ${home.daemonLog}`);
    if (exists(home.serviceStarter)) await check("service", () => checkService(home), SERVICE_ADVICE);
    await check("store", () => checkStore(home, context.programs), `See ${home.daemonLog}`);
    const fix = "Correct that setting, or move the file away to use the defaults";
    if (await check("config", () => checkConfig(home), fix)) agents = readConfig(home).agents;
  }
  await check("git", checkGit, "Run roost in a folder that exists and that you can read");
  await check("sandbox", checkSandbox, "Install bubblewrap");
  for (const [name, run] of checkAgents(agents ?? {})) await check(name, run, "Correct it in config.json");
  return agents ? [...findings, ...await checkHosts(context, hosts)] : findings;
}

export function renderFindings(findings: Finding[]): string {
  const width = Math.max(...findings.map(({ name }) => oneLine(name).length));
  const lines = findings.map(({ name, status, detail, fix }) =>
    `${PAINT[status](status.padEnd(4))}  ${oneLine(name).padEnd(width)}  ${oneLine(detail)}` +
    (fix ? `\n${" ".repeat(width + 8)}${dim("Fix:")} ${oneLine(fix)}` : "")
  );
  const count = (wanted: Finding["status"]): number => findings.filter(({ status }) => status === wanted).length;
  const summary = count("fail") + count("warn") === 0
    ? "Nothing is wrong"
    : `${counted(count("fail"), "failure")}, ${counted(count("warn"), "warning")}`;
  return `${lines.join("\n")}\n\n${summary}`;
}

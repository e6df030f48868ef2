/** The checks of the programs that roost runs. */
import { dirname } from "node:path";
import { agentNamed, type Preset, PRESETS } from "../../../client/agents/presets.ts";
import { currentBase, requireRecentGit } from "../../../git/repository.ts";
import { repositoryOf } from "../../../git/repository_of.ts";
import { git } from "../../../git/run_git.ts";
import { currentEnvironment } from "../../../platform/environment.ts";
import { findProgram } from "../../../platform/find_program.ts";
import { realPathOf } from "../../../platform/home.ts";
import { findSandboxTool, sandboxFault } from "../../../platform/sandbox_tool.ts";
import { selfCommand } from "../../../platform/self.ts";
import { messageOf } from "../../../protocol/errors.ts";
import { VERSION } from "../../../protocol/version.ts";
import { ok, type Outcome, problem } from "./finding.ts";

export function checkInstall(): Outcome {
  const [program, ...args] = selfCommand();
  if (args.length > 0) return ok(`roost ${VERSION}, run from its source`);
  const [detail, onPath] = [`roost ${VERSION} at ${program}`, findProgram("roost")];
  const fix = `export PATH="${dirname(program)}:$PATH"`;
  if (!onPath) return problem("note", `${detail}, which is not on the PATH`, fix);
  return realPathOf(onPath) === realPathOf(program)
    ? ok(detail)
    : problem("warn", `${detail}, but the PATH leads to ${onPath}`, fix);
}

/** Never a failure: only worktrees need git. */
export async function checkGit(): Promise<Outcome> {
  const install = "Install a current git, such as with `apt-get install git` or `brew install git`";
  if (!findProgram("git")) return problem("warn", "git is not on the PATH, and --worktree needs it", install);
  const place = { cwd: process.cwd(), env: currentEnvironment() };
  let version: string;
  try {
    requireRecentGit(version = await git(place, ["version"]));
  } catch (error) {
    return problem("warn", messageOf(error), install);
  }
  const repository = repositoryOf(place.cwd);
  if (!repository) return ok(`${version}; this folder is in no repository, so it uses the default board`);
  return currentBase(place).then(
    ({ branch }) => ok(`${version}; tasks here belong to ${repository} and branch from ${branch}`),
    (error) => problem("warn", `${version}; --worktree cannot be used in ${repository}`, messageOf(error)),
  );
}

export function checkSandbox(): Outcome {
  const env = currentEnvironment();
  const fault = sandboxFault(env);
  return fault
    ? problem("warn", "No sandbox can start, so agents run with all your rights", fault)
    : ok(findSandboxTool(env)!);
}

/** The presets and the user's own agents. A missing one is a warning if the user seems to want it. */
export function checkAgents(configured: Record<string, Partial<Preset>>): [string, () => Outcome][] {
  return Object.keys({ ...PRESETS, ...configured }).map((name) => [`agent ${name}`, () => {
    const { command: [program = ""], install, setup, env } = agentNamed(name, configured);
    const path = findProgram(program, { env: { ...process.env, ...env } });
    if (path) return ok(path);
    const isPreset = !configured[name]?.command && install;
    const fix = isPreset ? `${install}` : `Install it, or correct agents.${name}.command in config.json`;
    const ownCli = isPreset && setup && findProgram(setup.command[0]!);
    if (ownCli) {
      return problem("warn", `${ownCli} is installed, but roost drives it through ${program}, which is not`, fix);
    }
    return problem(Object.hasOwn(configured, name) ? "warn" : "note", `${program} is not on the PATH`, fix);
  }]);
}

import { writeFileSync } from "node:fs";
import { errnoOf, RoostError } from "../../../protocol/errors.ts";
import { PROJECT_FILE } from "../../../protocol/project.ts";
import { oneLine } from "../../../protocol/text.ts";
import { isTrusted, type ProjectStanding, readStanding, settingLines, trustRequest } from "../../app/project/trust.ts";
import { usageError } from "../../text/flags.ts";
import { type Command, command } from "../command.ts";
import type { Context } from "../context.ts";

/** Only the user may read the trust, so a session is refused here, before anything is written. */
async function standingFor({ client }: Context<unknown>): Promise<ProjectStanding> {
  const standing = await readStanding(client).catch((error) => {
    if (!(error instanceof RoostError && error.code === "unsupported") || client.upgradeAdvice) throw error;
    throw new RoostError("unsupported", `Only the user can trust ${PROJECT_FILE}, and this command runs in a session`);
  });
  if (!standing) throw usageError(`${PROJECT_FILE} belongs to a git repository, and this folder is not in one`);
  return standing;
}

async function trust(context: Context<unknown>, standing: ProjectStanding, lines: string[]): Promise<void> {
  const { top, project } = standing;
  const { pools } = await context.client.call("project-trust", trustRequest(standing));
  const answer = { path: `${top}/${PROJECT_FILE}`, trusted: project !== undefined, settings: project?.keys ?? {} };
  await context.print(answer, () => lines.join("\n"));
  if (pools.length > 0 && !isTrusted(standing)) {
    context.remark(
      `A pool that is running keeps the settings that it started with. \`roost pool stop ${pools[0]}\` stops it`,
    );
  }
}

export const commands: Command[] = [
  command({
    name: "init",
    summary: "Write roost.toml for this repository, and trust it",
    details:
      "It finds the installed agents, and the setup and test commands of npm, pnpm, yarn, bun, deno, cargo, go, uv\n" +
      "and make. It runs none of them, and never replaces a roost.toml.",
    example: "roost init",
    async run(context) {
      const standing = await standingFor(context);
      const { top } = standing;
      const { agentNames } = await import("../../../client/agents/installed_agents.ts");
      const { draftProject } = await import("../../app/project/draft_project.ts");
      const { parseProject } = await import("../../app/project/parse_project.ts");
      const { text, remarks } = draftProject(top, agentNames(context.home).installed);
      const project = parseProject(top, text);
      try {
        writeFileSync(project.path, text, { flag: "wx" });
      } catch (error) {
        if (errnoOf(error) !== "EEXIST") throw error;
        const advice = isTrusted(standing)
          ? "Edit it, or delete it to start afresh"
          : "Read it, then run `roost trust`";
        throw new RoostError("conflict", `${oneLine(project.path)} exists already. ${advice}`);
      }
      await trust(context, { ...standing, project }, [
        `Wrote ${oneLine(project.path)}, and trusted it:`,
        ...await settingLines({ top, project, trustedText: null }),
        'Commit it, add tasks with `roost plan "GOAL"` or `roost task add "TITLE"`, and run `roost work`',
      ]);
      for (const remark of remarks) context.remark(remark);
    },
  }),
  command({
    name: "trust",
    summary: "Show the commands and settings of roost.toml, and trust it as it stands",
    details:
      "Until then `roost work` runs nothing. Once the file is deleted, this lifts its verify command and protected paths.",
    example: "roost trust",
    async run(context) {
      const standing = await standingFor(context);
      const path = oneLine(`${standing.top}/${PROJECT_FILE}`);
      if (!standing.project && isTrusted(standing)) {
        throw new RoostError("not_found", `There is no ${path}. \`roost init\` writes one`);
      }
      const heading = standing.project ? `Trusted ${path}:` : `${path} is gone, and no longer applies:`;
      await trust(context, standing, [heading, ...await settingLines(standing)]);
    },
  }),
];

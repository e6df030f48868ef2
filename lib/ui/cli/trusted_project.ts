import { isTerminal } from "../../platform/stdio.ts";
import {
  distrustOf,
  distrustRefusal,
  GONE_REMARK,
  isTrusted,
  readStanding,
  settingLines,
  trustRequest,
} from "../app/project/trust.ts";
import type { Project } from "../app/project/work_flags.ts";
import type { Context } from "./context.ts";
import { readAnswer } from "./read_answer.ts";

/**
 * The repository's project file, if it has one. A user at a terminal is asked to trust it if they have not.
 *
 * @throws {RoostError} `policy` if it is not trusted as it stands.
 */
export async function trustedProject(context: Context<unknown>): Promise<Project | undefined> {
  const standing = await readStanding(context.client);
  if (!standing || isTrusted(standing)) return standing?.project;
  if (!standing.project) return void context.remark(GONE_REMARK);
  if (context.json || !isTerminal(0) || !isTerminal(2)) throw distrustRefusal(standing);
  const question = [`${distrustOf(standing)}:`, ...await settingLines(standing), "Trust it, and start? [y/N] "].join(
    "\n",
  );
  if (!/^y(es)?$/i.test(await readAnswer(question) ?? "")) throw distrustRefusal(standing);
  await context.client.call("project-trust", trustRequest(standing));
  return standing.project;
}

import process from "node:process";
import { isTerminal, writeAll } from "../../platform/stdio.ts";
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
  writeAll(2, [`${distrustOf(standing)}:`, ...await settingLines(standing), "Trust it, and start? [y/N] "].join("\n"));
  if (!/^y(es)?$/i.test((await readAnswer()).trim())) throw distrustRefusal(standing);
  await context.client.call("project-trust", trustRequest(standing));
  return standing.project;
}

async function readAnswer(): Promise<string> {
  const lines = (await import("node:readline")).createInterface({ input: process.stdin, terminal: false });
  return await new Promise<string>((resolve) => lines.once("line", resolve).once("close", () => resolve("")))
    .finally(() => lines.close());
}

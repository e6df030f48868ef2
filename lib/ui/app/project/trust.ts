/** The project file of the current folder, and whether the user has trusted it. */
import { relative } from "node:path";
import type { Client } from "../../../client/client.ts";
import { topOf } from "../../../git/repository_of.ts";
import { currentEnvironment, type Environment, withoutRoost } from "../../../platform/environment.ts";
import { exists, realPathOf } from "../../../platform/home.ts";
import { readProjectText } from "../../../platform/project_file.ts";
import { RoostError } from "../../../protocol/errors.ts";
import type { ArgsOf } from "../../../protocol/ops/mod.ts";
import { PROJECT_FILE } from "../../../protocol/project.ts";
import { oneLine, printableJson } from "../../../protocol/text.ts";
import { dim, yellow } from "../../text/style.ts";
import type { Project } from "./work_flags.ts";

export interface ProjectStanding {
  top: string;
  /** Undefined if there is no file. */
  project: Project | undefined;
  /** The text that the user trusted last. */
  trustedText: string | null;
}

export const GONE_REMARK =
  `${PROJECT_FILE} is gone. Its verify command and protected paths still apply, until you run \`roost trust\``;

/** Undefined outside a repository. */
export async function readStanding(
  client: Client,
  folder: string = process.cwd(),
): Promise<ProjectStanding | undefined> {
  const top = topOf(folder);
  if (top === undefined) return undefined;
  const { text: trustedText } = await client.call("project", { board: top });
  const text = readProjectText(top);
  const project = text === undefined ? undefined : (await import("./parse_project.ts")).parseProject(top, text);
  return { top, project, trustedText };
}

export function isTrusted({ project, trustedText }: ProjectStanding): boolean {
  return (project?.text ?? null) === trustedText;
}

/** Such as `/repo/roost.toml has changed since you trusted it`. */
export function distrustOf({ top, trustedText }: ProjectStanding): string {
  return oneLine(
    `${top}/${PROJECT_FILE} ${trustedText === null ? "is not trusted yet" : "has changed since you trusted it"}`,
  );
}

export function distrustRefusal(standing: ProjectStanding): RoostError {
  return new RoostError("policy", `${distrustOf(standing)}, so nothing was started. Read it, then run \`roost trust\``);
}

/** Shows every character of a value, so that a command cannot hide a part of itself from the one who is to trust it. */
function shown(value: unknown): string {
  return printableJson(value).replace(/\p{Cf}/gu, (char) => `\\u{${char.codePointAt(0)!.toString(16)}}`)
    .replace(/\s{9,}/g, (blanks) => ` (${blanks.length} spaces) `);
}

/** A line for each key. Each one counts, since a switch such as `no-sandbox` matters as much as a command. */
export async function settingLines({ project, trustedText }: ProjectStanding): Promise<string[]> {
  const keys = project?.keys ?? {};
  const before = trustedText === null ? keys : (await import("smol-toml")).parse(trustedText);
  return Object.keys({ ...keys, ...before }).map((key) => {
    const [now, was] = [keys[key], before[key]].map((value) => value === undefined ? undefined : shown(value));
    if (now === was) return `  ${key} = ${now}`;
    if (now === undefined) return yellow(`- ${key} = ${was}`);
    return yellow(`+ ${key} = ${now}`) + (was === undefined ? "" : `\n${dim(`  # was ${was}`)}`);
  });
}

/** Trust is kept for good, so of the environment it keeps only what finds the user's tools, and no secret. */
function toolEnvironment(): Environment {
  const namesPaths = (value: string): boolean =>
    !value.includes("://") && value.split(":").some((part) => part.length > 1 && part.startsWith("/") && exists(part));
  return Object.fromEntries(
    Object.entries(withoutRoost(currentEnvironment())).filter(([name, value]) =>
      /^(PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TZ)$/.test(name) || (!/^(_|PWD|OLDPWD)$/.test(name) && namesPaths(value))
    ),
  );
}

/** The request that trusts the very text that was read, or that forgets the trusted one if there is no file. */
export function trustRequest({ top, project }: Pick<ProjectStanding, "top" | "project">): ArgsOf<"project-trust"> {
  if (!project) return { board: top, file: null };
  const { text, flags, path } = project;
  // Where the file is a link, a change to its target is a change to the file.
  const target = relative(top, realPathOf(path));
  const isLink = target !== PROJECT_FILE && !target.startsWith("../");
  const terms = {
    verify: flags.verify,
    setup: flags.setup,
    verifyTimeoutMs: flags["verify-timeout"] || flags.timeout || undefined,
    attempts: flags.attempts,
    isConfined: flags.sandbox,
    protect: [...project.protect, ...isLink ? [`/${target.replace(/[\\*?[]/g, "\\$&")}`] : []],
    env: toolEnvironment(),
    umask: process.umask(),
  };
  return { board: top, file: { text, terms } };
}

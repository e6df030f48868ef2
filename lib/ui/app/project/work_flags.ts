/** The flags of `roost work`, which are also the keys of the project file, and how the two combine. */
import { realPathOf } from "../../../platform/home.ts";
import { PROJECT_FILE } from "../../../protocol/project.ts";
import { oneLine } from "../../../protocol/text.ts";
import { type Flags, type FlagValues, toggle, usageError } from "../../text/flags.ts";
import { CHECKOUT_FLAGS } from "../gate_flags.ts";
import type { Asked } from "../launch.ts";
import { POOL_FLAGS } from "../pool_request.ts";

const DECLARED = { ...POOL_FLAGS, detach: toggle("Return at once and leave the pool running") };

/** `merge` for `no-merge`, and the other way round. */
export function oppositeOf(name: string): string {
  return name.startsWith("no-") ? name.slice(3) : `no-${name}`;
}

/** Without an opposite, a switch that the file turns on could not be overridden. */
const OPPOSITES: Flags = Object.fromEntries(
  Object.entries(DECLARED).filter(([name, { value }]) => !value && !(oppositeOf(name) in DECLARED))
    .map(([name]) => [oppositeOf(name), toggle(`Override \`${name} = true\` in ${PROJECT_FILE}`)]),
);

export const WORK_FLAGS: typeof DECLARED = { ...DECLARED, ...OPPOSITES };
export type WorkFlags = FlagValues<typeof WORK_FLAGS>;

export interface Project {
  /** The top of the checkout, where the file lies. */
  top: string;
  path: string;
  text: string;
  /** Its keys, as TOML gives them. */
  keys: Record<string, unknown>;
  /** What those mean as flags. */
  flags: WorkFlags;
  protect: string[];
}

/** The keys that say nothing to a plain command. */
const AGENT_KEYS = ["agent", "model", "allow", "budget"];

/** The keys that make no sense beside what the user has asked for this time. */
function overriddenKeys({ flags, commandLine }: Asked<WorkFlags>, own: WorkFlags): string[] {
  const given = Object.entries(flags).filter(([, value]) => value !== undefined).map(([name]) => name);
  const firstAgent = ({ agent }: WorkFlags): string | undefined => [agent].flat()[0];
  return [
    ...given,
    ...given.map(oppositeOf),
    ...commandLine.length > 0 ? AGENT_KEYS : [],
    ...flags.agent && own.agent && firstAgent(flags) !== firstAgent(own) ? ["model"] : [],
    ...flags["review-agent"] && flags["review-agent"] !== own["review-agent"] ? ["review-model"] : [],
    ...flags["no-worktree"] ? [...CHECKOUT_FLAGS, "review-model"] : [],
    ...CHECKOUT_FLAGS.some((name) => flags[name] !== undefined) ? ["no-worktree"] : [],
  ];
}

/** What the user asked for, with the project file's keys in the place of the flags that they left out. */
export function withProject(asked: Asked<WorkFlags>, project: Project | undefined): Asked<WorkFlags> {
  const given = Object.entries(asked.flags).filter(([, value]) => value !== undefined);
  const torn = given.find(([name]) => name in OPPOSITES && given.some(([other]) => other === oppositeOf(name)))?.[0];
  if (torn) throw usageError(`Give either --${oppositeOf(torn)} or --${torn}, not both`);
  if (asked.commandLine.length === 0 && !asked.flags.agent && !project?.flags.agent) {
    const advice = project ? `Or set \`agent\` in ${PROJECT_FILE}` : `\`roost init\` keeps that in ${PROJECT_FILE}`;
    throw usageError(`Say what to run: a command after --, or an agent with --agent NAME. ${advice}`);
  }
  if (!project) return asked;

  const overridden = overriddenKeys(asked, project.flags);
  const kept: WorkFlags = Object.fromEntries(
    Object.entries(project.flags).filter(([key]) => !overridden.includes(key)),
  );
  const flags: WorkFlags = { ...kept, ...Object.fromEntries(given) };
  // Declining to merge or push asks for a review, as protecting a path does, and only work in a checkout can wait for one.
  const isProtecting = project.protect.length > 0;
  if (
    !flags["no-worktree"] &&
    (isProtecting || CHECKOUT_FLAGS.some((name) => project.flags[name] && oppositeOf(name) in flags))
  ) flags.worktree = true;
  if (flags["no-worktree"] && isProtecting) {
    asked.remark(`Without checkouts, \`protect\` in ${PROJECT_FILE} holds nothing back`);
  }
  // The file's commands are written for the folder that it lies in.
  const cwd = (kept.setup ?? kept.verify) === undefined ? undefined : project.top;
  if (cwd && cwd !== realPathOf(asked.cwd ?? process.cwd())) {
    asked.remark(oneLine(`The pool runs in ${cwd}, where ${PROJECT_FILE} is`));
  }
  return {
    flags,
    cwd: cwd ?? asked.cwd,
    commandLine: asked.commandLine,
    home: asked.home,
    remark: (text) => asked.remark(text),
  };
}

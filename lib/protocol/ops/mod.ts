/**
 * The op table: every op is declared here once. Import only its types on the one-shot CLI's path, since its values
 * load zod.
 */
import type * as z from "zod";
import { conciergeOps } from "./concierge.ts";
import { costOps } from "./costs.ts";
import { daemonOps } from "./daemon.ts";
import { gateOps } from "./gate.ts";
import { hostOps } from "./hosts.ts";
import { identityOps } from "./identity.ts";
import { planningOps } from "./planning.ts";
import { planOps } from "./plans.ts";
import { poolOps } from "./pools.ts";
import { projectOps } from "./project.ts";
import { scheduleOps } from "./schedules.ts";
import { screenOps } from "./screens.ts";
import { sessionOps } from "./sessions.ts";
import { takeoverOps } from "./takeover.ts";
import { talkOps } from "./talk.ts";
import { taskVerbOps } from "./task_verb_ops.ts";
import { taskOps } from "./tasks.ts";

export const OPS = {
  ...daemonOps,
  ...identityOps,
  ...taskOps,
  ...taskVerbOps,
  ...sessionOps,
  ...talkOps,
  ...poolOps,
  ...planOps,
  ...planningOps,
  ...scheduleOps,
  ...gateOps,
  ...hostOps,
  ...projectOps,
  ...costOps,
  ...screenOps,
  ...takeoverOps,
  ...conciergeOps,
};

export type OpName = keyof typeof OPS;
/** The arguments as a client gives them. */
export type ArgsOf<Name extends OpName> = z.input<typeof OPS[Name]["args"]>;
/** The arguments as a handler gets them: checked and folded. */
export type ParsedArgsOf<Name extends OpName> = z.output<typeof OPS[Name]["args"]>;
export type ResultOf<Name extends OpName> = NonNullable<typeof OPS[Name]["result"]["type"]>;

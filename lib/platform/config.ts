import { readFileSync } from "node:fs";
import * as z from "zod";
import { messageOf, RoostError } from "../protocol/errors.ts";
import { TOOL_KINDS } from "../protocol/tool_kinds.ts";
import { exists, type Home } from "./home.ts";

const command = z.array(z.string()).min(1);

const paths = z.array(z.string().regex(/^(\/|~(\/|$))/, "must begin with / or ~/")).default([]);

/** Changes to a preset, or an ACP agent of the user's own. */
const agent = z.strictObject({
  command,
  env: z.record(z.string(), z.string()),
  install: z.string(),
  modelFlag: z.string(),
  terminal: command,
  reportsCost: z.boolean(),
  mode: z.string(),
  allow: z.array(z.enum(TOOL_KINDS)),
}).partial();

/** Another machine. Without `url` or `command`, its name is its URL. */
const host = z.strictObject({
  url: z.string(),
  /** Gives the stdin and stdout of a `sh` there. */
  command,
  image: z.string().min(1),
  /** The file of a pod's manifest. */
  pod: z.string().min(1),
  /** Where roost keeps its files there. */
  folder: z.string().regex(/^(\/|~\/)/, "must begin with / or ~/")
    .regex(/^[^:]*$/, "cannot hold a colon, since a folder in it goes on the workers' PATH"),
  /** A roost that is installed there, to use in the place of a copy. */
  roost: z.string().min(1),
}).partial().refine(({ url, command }) => !(url && command), 'takes either "url" or "command"');

const schema = z.strictObject({
  /** A shell line, or a program and its arguments, that is told on stdin whenever something needs the user. */
  notify: z.union([z.string().min(1), command]).optional(),
  agents: z.record(z.string(), agent).default({}),
  sandbox: z.strictObject({
    writable: paths,
    readable: paths,
    hidden: paths,
    /** Which confined programs have the tokens of package registries. */
    registryTokens: z.enum(["none", "setup", "all"]).default("setup"),
  }).prefault({}),
  github: z.strictObject({
    pollSeconds: z.number().positive().default(30),
    gatherSeconds: z.number().nonnegative().default(60),
  }).prefault({}),
  hosts: z.record(z.string(), host).default({}),
  hostLeaseSeconds: z.number().min(5).max(86_400).default(300),
  maxSessions: z.int().min(1).max(1000).default(256),
  keepEndedSessions: z.int().min(0).max(10_000).default(500),
  keepEndedDays: z.number().positive().default(7),
  keepAttemptLogsDays: z.number().positive().default(30),
});

export type Config = z.output<typeof schema>;
export type SandboxConfig = Config["sandbox"];

/**
 * The user's settings. They are read at each use, so an edit needs no restart.
 *
 * @throws {RoostError} `bad_request`, naming the file and the setting.
 */
export function readConfig(home: Home): Config {
  try {
    const text = exists(home.config) ? new TextDecoder().decode(readFileSync(home.config)) : "";
    return schema.parse(JSON.parse(text.trim() || "{}"));
  } catch (error) {
    const issue = error instanceof z.ZodError ? error.issues[0] : undefined;
    const cause = issue ? [issue.path.join("."), issue.message].filter(Boolean).join(": ") : messageOf(error);
    throw new RoostError("bad_request", `Cannot read ${home.config}: ${cause}`);
  }
}

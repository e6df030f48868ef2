import { readFileSync } from "node:fs";
import * as z from "zod";
import { messageOf, RoostError } from "../protocol/errors.ts";
import { exists, type Home } from "./home.ts";

const schema = z.strictObject({
  /** A shell line, or a program and its arguments, that is told on stdin whenever something needs the user. */
  notify: z.union([z.string().min(1), z.array(z.string()).min(1)]).optional(),
  maxSessions: z.int().min(1).max(1000).default(256),
  keepEndedSessions: z.int().min(0).max(10_000).default(500),
  keepEndedDays: z.number().positive().default(7),
  keepAttemptLogsDays: z.number().positive().default(30),
});

export type Config = z.output<typeof schema>;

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

import * as z from "zod";
import type { Launch, RunKind } from "../launch.ts";
import { TITLE_MAX } from "../limits.ts";
import { EVERYONE, KEEPER } from "../roles.ts";
import { SESSION_STATES } from "../shapes.ts";
import { excerpt } from "../text.ts";
import { dollars, meterSchema, tokens } from "./costs.ts";
import * as field from "./fields.ts";
import { op, returns } from "./op.ts";

const capabilities = field.list(field.name, 32).optional().describe("`messages`: deliveries are pushed here");
const processId = z.int().min(1).max(2 ** 31 - 1);

/** These ignore fields that they do not know, so that an agent may say more about itself than roost uses. */
export const identityOps = {
  hello: op({
    summary: "Say that this connection is an agent's, and what it can take",
    args: z.object({ agent: z.object({ name: field.name }).optional(), capabilities }),
    result: returns<{ protocol: number }>("{protocol}"),
    callers: EVERYONE,
    changes: false,
    identifies: true,
  }),
  report: op({
    summary: "Prove which session this is, and tell how it is doing",
    args: z.object({
      session: z.string().max(256),
      token: z.string().max(256).default(""),
      state: z.enum([...SESSION_STATES, "ready"]).optional().describe(
        "Any but `working` and `waiting` means `idle`: a session ends only with its process",
      ),
      summary: field.text.overwrite((value) => excerpt(value, TITLE_MAX)).optional(),
      usage: z.object({ tokens, costUsd: dollars }).optional().describe("Spent since the last report"),
      meter: meterSchema.optional().describe("From a keeper, in the place of `usage`: all that its agent has spent"),
    }),
    result: returns<{ id: string; name: string; board: string }>("{id, name, board}"),
    callers: EVERYONE,
    changes: true,
    identifies: true,
  }),
  peer_register: op({
    summary: "Join the fleet as a process that roost did not start",
    args: z.object({ name: field.name, pid: processId, cwd: field.path.optional(), capabilities }),
    result: returns<{ id: string; token: string; name: string }>("{id, token, name}"),
    callers: EVERYONE,
    changes: true,
    identifies: true,
  }),
  "keeper-attach": op({
    summary: "Become the one keeper of this run of a session, and learn what to start",
    args: z.strictObject({ pid: processId }),
    result: returns<{ launch: Launch; token: string; run: number; kind: RunKind }>("{launch, token, run, kind}"),
    callers: KEEPER,
    // Repeating it is harmless, and its answer must not be stored under a key.
    changes: false,
  }),
  "keeper-tell": op({
    summary: "Put a notice of roost's own in the user's inbox",
    args: z.strictObject({ text: field.someText }),
    result: returns<Record<never, never>>("{}"),
    callers: KEEPER,
    changes: true,
  }),
  "keeper-started": op({
    summary: "Tell the pid of the child",
    args: z.strictObject({ pid: processId, sandbox: field.launch.sandbox.describe("What a far worker has found") }),
    result: returns<Record<never, never>>("{}"),
    callers: KEEPER,
    changes: true,
  }),
};

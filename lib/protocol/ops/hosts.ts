import * as z from "zod";
import { type FarAttempt, type HostAgenda, SANDBOX_WISHES } from "../hosts.ts";
import { EVERYONE, KEEPER } from "../roles.ts";
import * as field from "./fields.ts";
import { op, returns } from "./op.ts";

const host = z.string().min(1).max(1024);
const run = { session: z.string().max(256), run: field.id };
const nothing = returns<Record<never, never>>("{}");

export const farTerms = z.strictObject({
  hosts: z.array(host).min(1).max(256).refine((hosts) => new Set(hosts).size === hosts.length, "must differ"),
  variables: z.array(z.string().max(256)).max(256).default([]).describe("The names in `env` that are sent"),
  leaseMs: field.durationMs.min(5000).default(300_000),
  sandbox: z.enum(SANDBOX_WISHES).default("off"),
});

export const hostOps = {
  "host-caller": op({
    summary: "Say that all further lines come from this host, and so can speak only for its workers",
    args: z.strictObject({ host }),
    result: nothing,
    callers: EVERYONE,
    changes: false,
    identifies: true,
  }),
  "host-agenda": op({
    summary: "Wait until the workers that an envoy's host is to run are other than `seen`",
    args: z.strictObject({ seen: z.string().max(64).optional(), waitMs: field.waitMs }),
    result: returns<HostAgenda>("{version, host, postings}"),
    callers: KEEPER,
    changes: false,
  }),
  "host-attempt": op({
    summary: "Ask which attempt a far worker's run is on",
    args: z.strictObject(run),
    result: returns<{ attempt: FarAttempt | null }>("{attempt}, null if it is on none"),
    callers: KEEPER,
    changes: false,
  }),
  "host-trouble": op({
    summary: "Tell what keeps a far worker out of reach, or with null that nothing does",
    args: z.strictObject({ ...run, text: z.string().max(4096).nullable() }),
    result: nothing,
    callers: KEEPER,
    changes: true,
  }),
  "host-ended": op({
    summary: "Tell that the processes of a far worker's run are gone",
    args: z.strictObject({
      ...run,
      state: z.enum(["done", "failed", "stopped"]).describe("Unless the user stopped it, `stopped` starts it again"),
      reason: field.text.nullable(),
      unstartable: field.flag,
      ifIdle: field.flag.describe("They may not be gone, so this counts only if it is on no attempt"),
    }),
    result: nothing,
    callers: KEEPER,
    changes: true,
  }),
  "gate-envoy": op({
    summary: "Have an envoy run for a host that is to check a task",
    args: z.strictObject({ task: field.id, host }),
    result: returns<{ envoy: string; isPoolLive: boolean }>("{envoy, isPoolLive}"),
    callers: KEEPER,
    changes: true,
  }),
};

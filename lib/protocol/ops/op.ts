import type * as z from "zod";
import type { Role } from "../roles.ts";

/** A result's type for the compiler, and its outline for the protocol reference. */
export interface Returns<Result> {
  outline: string;
  readonly type?: Result;
}

export function returns<Result>(outline: string): Returns<Result> {
  return { outline };
}

export interface Op<Args extends z.ZodObject = z.ZodObject, Result = unknown> {
  summary: string;
  args: Args;
  result: Returns<Result>;
  callers: readonly Role[];
  /** Whether it changes state, and so honours a request key. */
  changes: boolean;
  /** Whether sending it, even in vain, ends a connection's life as the hub. */
  identifies?: true;
}

/** Arguments that only the hub may give, on whichever op they appear. */
export const HUB_ONLY_ARGS = ["force", "as", "all"] as const;

export function op<Args extends z.ZodObject, Result>(declaration: Op<Args, Result>): Op<Args, Result> {
  return declaration;
}

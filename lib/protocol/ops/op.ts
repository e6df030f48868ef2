import type * as z from "zod";

/**
 * Who is asking. A `stranger` has said that it is no hub but has proved nothing. A `keeper` speaks for its session with
 * a token of its own, which the session's child never sees.
 */
export type Role = "hub" | "stranger" | "session" | "concierge" | "keeper";

export const EVERYONE: readonly Role[] = ["hub", "stranger", "session", "concierge", "keeper"];
export const HUB: readonly Role[] = ["hub"];
export const KEEPER: readonly Role[] = ["keeper"];
/** Every session, the concierge included. */
export const SESSIONS: readonly Role[] = ["session", "concierge", "keeper"];
export const IDENTIFIED: readonly Role[] = ["hub", ...SESSIONS];
/** Those who may hold a task. */
export const CLAIMERS: readonly Role[] = ["hub", "session", "keeper"];
/** Those who may lead the board and watch the fleet. */
export const LEADERS: readonly Role[] = ["hub", "concierge"];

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

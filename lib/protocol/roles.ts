/**
 * Who is asking. A `stranger` has said that it is no hub but has proved nothing. A `keeper` speaks for its session with
 * a token of its own, which the session's child never sees. A `check` is whatever a clerk runs: a gate's commands, its
 * reviewers and git's hooks.
 */
export type Role = "hub" | "stranger" | "session" | "concierge" | "planner" | "check" | "keeper";

export const EVERYONE: readonly Role[] = ["hub", "stranger", "session", "concierge", "planner", "check", "keeper"];
export const HUB: readonly Role[] = ["hub"];
export const KEEPER: readonly Role[] = ["keeper"];
export const PLANNER: readonly Role[] = ["planner"];
/** Every session but a planner, which changes the board only by proposing, and a check, which only gives its verdict. */
export const SESSIONS: readonly Role[] = ["session", "concierge", "keeper"];
export const IDENTIFIED: readonly Role[] = ["hub", ...SESSIONS];
export const READERS: readonly Role[] = [...IDENTIFIED, ...PLANNER, "check"];
/** Those who may hold a task. */
export const CLAIMERS: readonly Role[] = ["hub", "session", "keeper"];
/** Those who may lead the board and watch the fleet. */
export const LEADERS: readonly Role[] = ["hub", "concierge"];

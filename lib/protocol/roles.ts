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

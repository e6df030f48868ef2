/** Every refusal code, with the exit status that the CLI gives it. */
export const EXIT_STATUS = {
  internal: 1,
  /** Raised by the client alone: no daemon answered. */
  unreachable: 1,
  bad_request: 2,
  not_found: 3,
  conflict: 4,
  blocked: 5,
  /** Raised by the client alone: there was nothing to take, or a wait ran out. */
  timeout: 6,
  unsupported: 7,
  unauthorized: 7,
  policy: 7,
  limit: 8,
} as const;

export type ErrorCode = keyof typeof EXIT_STATUS;

/** Begins an `internal` refusal of a change that may be saved after all. The same request with the same key settles it. */
export const OUTCOME_UNKNOWN = "The outcome is unknown";

/** A refusal that is meant for the caller: the message names the cause and, where there is one, the next step. */
export class RoostError extends Error {
  constructor(readonly code: ErrorCode, message: string) {
    super(message);
  }
}

/** The message of anything that was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The system's code, such as `ENOENT`, of anything that was thrown. */
export function errnoOf(error: unknown): string | undefined {
  return (error as { code?: string } | null)?.code;
}

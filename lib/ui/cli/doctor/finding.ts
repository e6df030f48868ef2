/** The outcome of one check. */
export interface Finding {
  name: string;
  /** `note`: nothing is wrong, but something is not there. `warn`: roost works, though not all of it. */
  status: "ok" | "note" | "warn" | "fail";
  detail: string;
  fix: string | null;
}

export type Outcome = Omit<Finding, "name">;

export function ok(detail: string): Outcome {
  return { status: "ok", detail, fix: null };
}

export function problem(status: "note" | "warn" | "fail", detail: string, fix: string): Outcome {
  return { status, detail, fix };
}

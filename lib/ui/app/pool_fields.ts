/** The fields of the form that starts a pool. This is plain data, so that a browser can load it. */

export const COMMAND = "a command";
/** Joins a list of agents into one choice. */
export const THEN = ", then ";
export const RESULTS = {
  "review the diff": { worktree: true, "no-merge": true },
  "merge at once": { merge: true },
  "no worktree": { "no-worktree": true },
};

/** The fields that stand for a flag of the same name. */
export const FLAG_LABELS = {
  jobs: "Workers",
  setup: "Setup",
  verify: "Verify",
  label: "Label",
  budget: "Budget",
  allow: "Allow",
} as const;
export type FlagField = keyof typeof FLAG_LABELS;

export type RunValues = Record<"run" | "command" | "model", string>;

export interface PoolFormValues extends RunValues {
  /** Left out where there is no repository. */
  result?: keyof typeof RESULTS;
  /** The flag fields that are shown and that the user has changed. */
  changed: Partial<Record<FlagField, string>>;
}

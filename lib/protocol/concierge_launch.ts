import type { Launch } from "./launch.ts";

/** The `options` by which the daemon tells a keeper that its agent is the concierge. */
export const CONCIERGE_OPTIONS = { role: "concierge" };

export function isConcierge({ agent }: Launch): boolean {
  return agent?.options?.role === CONCIERGE_OPTIONS.role;
}

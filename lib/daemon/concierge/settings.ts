import type { Store } from "../store/store.ts";
import type { ConciergeRow } from "./schema.ts";

/** Reserved, so that no other session can have it. */
export const CONCIERGE_NAME = "concierge";

/** The concierge's policy, budgets and state, as they are now. */
export function loadConcierge(store: Store): ConciergeRow {
  return store.get("SELECT * FROM concierge")!;
}

export function saveConcierge(store: Store, changes: Partial<ConciergeRow>): void {
  store.update<Pick<ConciergeRow, "id">>("concierge", { id: 1 }, changes);
}

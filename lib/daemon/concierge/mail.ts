/** What is said to the concierge. It waits in the session's queue of deliveries until a digest carries it. */
import { RoostError } from "../../protocol/errors.ts";
import type { ConciergeAsk } from "../../protocol/ops/concierge.ts";
import type { Delivery } from "../../protocol/shapes.ts";
import type { Store } from "../store/store.ts";

const MESSAGES_PER_DIGEST = 10;
const ASKS_KEPT = 100;
const UNREAD = "FROM deliveries WHERE session = ? AND deliveredAt IS NULL AND kind != 'digest'";

/** Signalled when any ask is settled. */
export const ASKS_TOPIC = "concierge-asks";

/** The messages for the next digest. The user's come first, so that no session can crowd them out. */
export function unreadMessages(store: Store, session: string | null): Delivery[] {
  const sql = `SELECT id, kind, sender AS "from", senderSession AS fromSession, fromUser, text, task, at ${UNREAD}
    ORDER BY fromUser DESC, id LIMIT ?`;
  return store.all<Delivery>(sql, session, MESSAGES_PER_DIGEST).map((row) => ({ ...row, fromUser: !!row.fromUser }));
}

export function countUnread(store: Store, session: string | null): { all: number; fromUser: number; firstAt: number } {
  return store.get(`SELECT count(*) AS "all", total(fromUser) AS fromUser, min(at) AS firstAt ${UNREAD}`, session)!;
}

export function isQueued(store: Store, delivery: number): boolean {
  return store.get("SELECT 1 FROM deliveries WHERE id = ? AND deliveredAt IS NULL", delivery) !== undefined;
}

/** Takes a delivery back, unless it has arrived. */
export function withdrawDelivery(store: Store, delivery: number): void {
  store.run("DELETE FROM deliveries WHERE id = ? AND deliveredAt IS NULL", delivery);
}

/** Notes that the user waits for a reply to this delivery. */
export function openAsk(store: Store, delivery: number): void {
  store.run("INSERT INTO concierge_asks (id) VALUES (?)", delivery);
  store.run(
    `DELETE FROM concierge_asks WHERE coalesce(answer, failure) IS NOT NULL
     AND id <= (SELECT id FROM concierge_asks ORDER BY id DESC LIMIT 1 OFFSET ${ASKS_KEPT})`,
  );
}

export function openAsks(store: Store): number[] {
  return store.column("SELECT id AS value FROM concierge_asks WHERE coalesce(answer, failure) IS NULL");
}

/** Gives each ask its reply or its failure. One that failed is not asked again behind the user's back. */
export function settleAsks(store: Store, ids: number[], end: { answer: string } | { failure: string }): void {
  for (const id of ids) {
    store.update<{ id: number; answer?: string; failure?: string }>("concierge_asks", { id }, end);
    withdrawDelivery(store, id);
    store.signal(ASKS_TOPIC);
  }
}

/** @throws {RoostError} `internal`, with the cause, if the concierge will not reply. */
export function loadAsk(store: Store, id: number): ConciergeAsk {
  const row = store.get<ConciergeAsk & { failure: string | null }>("SELECT * FROM concierge_asks WHERE id = ?", id);
  if (!row) throw new RoostError("not_found", `There is no ask ${id}`);
  if (row.failure !== null) throw new RoostError("internal", `The concierge could not reply: ${row.failure}`);
  return { id, answer: row.answer };
}

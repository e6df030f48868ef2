import { processTable } from "../../platform/processes.ts";
import type { SessionRow } from "../fleet/session_row.ts";
import type { Sessions } from "../fleet/sessions.ts";

/** A walk starts again if a process on the way ends under it. */
const WALKS_MAX = 5;

/** Where a caller stands among the processes. */
export type Lineage =
  /** It descends from no keeper, or is one. */
  | { kind: "outside" }
  /** It has ended already, or the system does not say who it is. */
  | { kind: "unknown" }
  | { kind: "inside"; session: SessionRow; pid: number };

/** The session whose keeper a connection's process descends from. Neither its variables nor `setsid` change that. */
export function lineageOf(sessions: Sessions, peerPid: () => number | undefined): Lineage {
  const { store } = sessions;
  if (!store.get("SELECT 1 FROM sessions WHERE endedAt IS NULL AND keeperPid IS NOT NULL LIMIT 1")) {
    return { kind: "outside" };
  }
  const pid = peerPid();
  for (let walk = 0; pid !== undefined && walk < WALKS_MAX; walk++) {
    // A daemon that a keeper has started descends from that keeper, and its own children are no part of that session.
    for (let at = pid;;) {
      if (at <= 1 || at === process.pid) return { kind: "outside" };
      const entry = processTable.read(at);
      if (!entry) break;
      const sql = "SELECT * FROM sessions WHERE endedAt IS NULL AND keeperPid = ? AND keeperStart = ?";
      const session = store.get<SessionRow>(sql, at, entry.start);
      if (session) return at === pid ? { kind: "outside" } : { kind: "inside", session, pid };
      at = entry.parent;
    }
  }
  return { kind: "unknown" };
}

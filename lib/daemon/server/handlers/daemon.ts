import type { daemonOps } from "../../../protocol/ops/daemon.ts";
import { PROTOCOL } from "../../../protocol/envelope.ts";
import { VERSION } from "../../../protocol/version.ts";
import { countsOf } from "../../board/lists.ts";
import { entryForAgents, isAgent } from "../../board/unapproved.ts";
import { backUp } from "../../store/backup.ts";
import type { Daemon } from "../daemon.ts";
import type { HandlersOf } from "../handler.ts";
import { stallsOf } from "../stalls/stalls.ts";

const noiseFor = (text: string): string => `substr(hex(randomblob(32)), 1, length(${text}))`;
/** A token is good while its run lasts, so a backup gets others. A peer's is also in the answer that registered it. */
const WITHOUT_TOKENS = `
  UPDATE sessions SET token = ${noiseFor("token")}, keeperToken = ${noiseFor("keeperToken")} WHERE endedAt IS NULL;
  UPDATE request_keys SET answer = json_set(answer, '$.token', ${noiseFor("answer ->> '$.token'")})
  WHERE key >= 'peer ' AND key < 'peer!'`;

export function daemonHandlers(daemon: Daemon): HandlersOf<typeof daemonOps> {
  const { store, feed, tasks, sessions } = daemon.subjects;
  const startedAt = store.now();

  return {
    ping: () => ({ pid: process.pid, version: VERSION, protocol: PROTOCOL }),

    overview(args) {
      const board = tasks.boards.of(args.board ?? "");
      return {
        board: tasks.boards.pathOf(board),
        tasks: countsOf(store, [board]),
        sessions: sessions.counts(),
        inbox: daemon.inbox.count(),
        stalls: stallsOf(daemon.subjects, board),
        spendTodayUsd: sessions.spendTodayUsd(),
        cursor: feed.head(),
        startedAt,
        connections: daemon.switchboard.connectionCount,
        waiters: daemon.waiters.count,
        bounds: daemon.switchboard.bounds,
      };
    },

    shutdown({ keepSessions = false }) {
      const sql = "SELECT DISTINCT host AS value FROM sessions WHERE endedAt IS NULL AND trouble IS NOT NULL";
      const unreached = store.column<string>(sql);
      return { pid: process.pid, sessions: daemon.onShutdown(keepSessions), ...unreached.length > 0 && { unreached } };
    },

    // The copy is to hold the changes that share this request's transaction too.
    backup: ({ file }) =>
      new Promise((resolve) => store.onOutcome(resolve)).then(() => backUp(store.path, file, WITHOUT_TOKENS)),

    events({ after, last, limit }, { actor }) {
      const from = feed.nearestCursor(after ?? (last === undefined ? 0 : feed.head() - last));
      const page = feed.read(from, limit);
      if (isAgent(actor)) page.events = page.events.map((entry) => entryForAgents(store, entry));
      return { ...page, gap: after !== undefined && from !== after };
    },

    subscribe({ after = feed.head() }, { connection }) {
      const cursor = feed.nearestCursor(after);
      store.afterCommit(() => daemon.pushes.subscribe(connection, cursor));
      return { cursor, gap: cursor !== after };
    },
  };
}

import type { sessionOps } from "../../../protocol/ops/sessions.ts";
import type { Session } from "../../../protocol/shapes.ts";
import type { SessionRow } from "../../fleet/session_row.ts";
import { sessionTopic } from "../../fleet/sessions.ts";
import { Page } from "../../store/page.ts";
import type { HandlersOf } from "../handler.ts";
import type { Subjects } from "../subjects.ts";
import { sessionView } from "../views.ts";
import { Wait } from "../wait.ts";
import { launchIn } from "./launch.ts";

export function sessionHandlers(subjects: Subjects): HandlersOf<typeof sessionOps> {
  const { sessions, runs, deliveries, home } = subjects;
  const answer = (row: SessionRow): { session: Session } => ({ session: sessionView(subjects, row) });

  return {
    dispatch: (args, { actor }) =>
      answer(runs.start(actor, { launch: launchIn(args), name: args.name, restartsMax: args.restart })),

    ps({ cursor = 0 }) {
      const ids = sessions.arranged();
      const page = new Page<Session>();
      for (const id of ids.slice(cursor)) {
        if (page.room === 0) return { sessions: page.items, cursor: cursor + page.items.length };
        const session = sessionView(subjects, sessions.byId(id)!);
        page.add(session, (session.question?.length ?? 0) + (session.summary?.length ?? 0));
      }
      return { sessions: page.items, cursor: null };
    },

    session(args) {
      const { until, waitMs } = args;
      const row = sessions.findAwaited(args);
      const result = { ...answer(row), log: home.sessionLog(row.id) };
      const hasCome = {
        started: row.restartAt !== null || (row.pid !== null && row.stopping !== "respawn"),
        idle: result.session.state === "waiting" || deliveries.isAtRest(row),
        ended: false,
      };
      if (!until || row.endedAt !== null || hasCome[until]) return { ...result, timedOut: false };
      const empty = { ...result, timedOut: true };
      return new Wait({ topics: [sessionTopic(row.id)], waitMs: waitMs ?? Infinity, empty });
    },

    stop: ({ session }, { actor }) => answer(runs.stop(actor, sessions.find(session))),

    respawn({ session, env }, { actor }) {
      const row = runs.respawn(actor, sessions.find(session), env);
      subjects.notices.dismissDeathOf(row);
      return answer(row);
    },

    rm({ session }, { actor }) {
      const row = sessions.find(session);
      runs.remove(actor, row);
      return answer(row);
    },

    pin: ({ session, pinned }, { actor }) =>
      answer(sessions.save(sessions.find(session), { pinned: Number(pinned) }, pinned ? "pin" : "unpin", actor.name)),

    rename: ({ session, name }, { actor }) => answer(sessions.rename(actor, sessions.find(session), name)),

    reorder: (args, { actor }) => ({ sessions: sessions.reorder(actor, args.sessions.map((id) => sessions.find(id))) }),
  };
}

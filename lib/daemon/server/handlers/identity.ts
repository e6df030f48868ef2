import { RoostError } from "../../../protocol/errors.ts";
import { sentVariables } from "../../../protocol/hosts.ts";
import type { identityOps } from "../../../protocol/ops/identity.ts";
import { oneLine } from "../../../protocol/text.ts";
import { PROTOCOL } from "../../../protocol/envelope.ts";
import { ROOST } from "../../feed/actor.ts";
import { refuseReservedName } from "../../fleet/names.ts";
import { isFar } from "../../fleet/session_row.ts";
import type { Binder } from "../binder.ts";
import type { HandlersOf } from "../handler.ts";
import type { Subjects } from "../subjects.ts";

/** The dispatcher has bound the connection before `report` runs, and binds it after `peer_register`. */
export function identityHandlers(
  { sessions, runs, notices, ledger, plans }: Subjects,
  binder: Binder,
): HandlersOf<typeof identityOps> {
  return {
    hello({ agent, capabilities }, { connection }) {
      if (agent) refuseReservedName(agent.name);
      connection.identity.declared = { agent: agent?.name, capabilities };
      binder.applyDeclaration(connection);
      return { protocol: PROTOCOL };
    },

    report({ state, summary, usage: told, meter }, { session, connection }) {
      const isMetered = meter !== undefined && connection.identity.role === "keeper";
      const usage = isMetered ? ledger.read(session!, meter) : told;
      if (told && !isMetered) ledger.spend(session!, told);
      const isBusy = state === "working" || state === "waiting";
      sessions.report(session!, { state: isBusy ? state : state && "idle", summary, usage });
      return { id: session!.id, name: oneLine(session!.name), board: session!.board };
    },

    peer_register(peer, { session, connection }) {
      // An agent may start its tools without the session's variables. They are no peer, and speak for that session.
      if (session && connection.identity.isDescendant) {
        return { id: session.id, token: session.token, name: session.name };
      }
      if (session) throw new RoostError("conflict", `This connection belongs to ${session.id} and cannot change`);
      const { id, token, name } = runs.registerPeer(peer);
      return { id, token, name };
    },

    "keeper-attach"({ pid }, { session }) {
      runs.attachKeeper(session!, pid);
      const { id, token, run, kind } = session!;
      const launch = plans.withPurse(session!, runs.launchOf(id));
      const env = isFar(session!) ? sentVariables(launch.far!, launch.env) : launch.env;
      return { launch: { ...launch, env }, token, run, kind };
    },

    "keeper-tell"({ text }, { session }) {
      notices.add(ROOST, { text, session: session!.id });
      return {};
    },

    "keeper-started"({ pid, sandbox = null }, { session, actor }) {
      if (isFar(session!)) sessions.save(session!, { pid, sandbox }, "spawn", actor.name, `on ${session!.host}`);
      else sessions.save(session!, { pid }, "spawn", actor.name, `pid ${pid}`);
      return {};
    },
  };
}

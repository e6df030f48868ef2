import { readLogTail } from "../../../platform/log_reader.ts";
import { CONCIERGE_OPTIONS } from "../../../protocol/concierge_launch.ts";
import { RoostError } from "../../../protocol/errors.ts";
import type { conciergeOps } from "../../../protocol/ops/concierge.ts";
import { answer, suggest, undo } from "../../concierge/answers.ts";
import { renderDigest } from "../../concierge/digest.ts";
import { gatherFacts } from "../../concierge/facts.ts";
import { ASKS_TOPIC, loadAsk } from "../../concierge/mail.ts";
import { loadConcierge } from "../../concierge/settings.ts";
import { conciergeStatus } from "../../concierge/status.ts";
import { toQuestion } from "../../fleet/questions.ts";
import type { SessionRow } from "../../fleet/session_row.ts";
import type { Call, HandlersOf } from "../handler.ts";
import type { Subjects } from "../subjects.ts";
import { sessionView } from "../views.ts";
import { Wait } from "../wait.ts";
import { launchIn } from "./launch.ts";

const TRANSCRIPT_BYTES = 6000;

function required<Value>(name: string, value: Value | undefined): Value {
  if (value === undefined) throw new RoostError("bad_request", `"${name}" is missing`);
  return value;
}

export function conciergeHandlers(subjects: Subjects): HandlersOf<typeof conciergeOps> {
  const { store, home, sessions, runs, notices, concierge } = subjects;
  const { orders } = concierge;

  /** The caller's actor. A concierge that was turned off has no powers while its processes end. */
  const onDuty = ({ actor, session }: Call): Call["actor"] => {
    if (session && !concierge.isCurrent(session)) throw new RoostError("policy", "The concierge has been turned off");
    return actor;
  };

  /** The session that the concierge may stop or restart with the hub's authority. */
  const target = (idOrName: string): SessionRow => {
    if (!loadConcierge(store).act) {
      throw new RoostError("policy", 'The policy is "act off". Tell the user what you would do instead');
    }
    const row = sessions.find(idOrName);
    if (row.role) throw new RoostError("policy", "The concierge cannot stop or restart itself");
    return row;
  };

  return {
    concierge({ on, agent, model, cwd, env, act, heartbeatMs, ...settings }, { actor }) {
      if (!on && (agent ?? model) !== undefined) {
        throw new RoostError("bad_request", '"agent" and "model" go with "on"');
      }
      concierge.configure(actor, {
        ...settings,
        act: act === undefined ? undefined : Number(act),
        heartbeatMs: heartbeatMs && Math.ceil(heartbeatMs),
      });
      if (on === false) concierge.turnOff(actor);
      if (on) {
        const launch = launchIn({ agent: { name: agent ?? "pi", model, options: CONCIERGE_OPTIONS }, cwd, env });
        concierge.turnOn(actor, launch);
      }
      return conciergeStatus(subjects, concierge);
    },

    "concierge-status": () => conciergeStatus(subjects, concierge),

    "concierge-digest"() {
      const facts = gatherFacts(subjects, orders);
      return { digest: renderDigest(facts), after: loadConcierge(store).cursor, cursor: facts.news.cursor };
    },

    "concierge-ask": ({ text }, { actor }) => ({ id: concierge.ask(actor, text), answer: null }),

    "concierge-asked"({ id, waitMs }) {
      const ask = loadAsk(store, id);
      return ask.answer === null ? new Wait({ topics: [ASKS_TOPIC], waitMs, empty: ask }) : ask;
    },

    "concierge-undo": (_, { actor }) => undo(subjects, actor),

    "concierge-order"({ action, text, id, ...clock }, call) {
      const actor = onDuty(call);
      const order = action === "add"
        ? orders.add(actor, { text: required("text", text), ...clock })
        : action === "rm"
        ? orders.remove(actor, required("id", id))
        : null;
      return { order, orders: orders.all() };
    },

    "concierge-tell"({ text }, call) {
      notices.add(onDuty(call), { text, session: call.session!.id });
      concierge.wakes.say(text);
      return {};
    },

    "concierge-read"({ session }, call) {
      onDuty(call);
      const { id, token } = sessions.find(session);
      // A session that printed its environment must not send its token to a model's provider.
      return { text: readLogTail(home.sessionLog(id), TRANSCRIPT_BYTES).replaceAll(token, "[token]") };
    },

    "concierge-suggest": ({ question, text }, call) => ({
      question: toQuestion(suggest(subjects, onDuty(call), question, text)),
    }),

    "concierge-answer": ({ question, text }, call) => ({
      question: toQuestion(answer(subjects, onDuty(call), question, text)),
    }),

    "concierge-stop": ({ session }, call) => ({
      session: sessionView(subjects, runs.stop(onDuty(call), target(session))),
    }),

    "concierge-restart": ({ session }, call) => ({
      session: sessionView(subjects, runs.respawn(onDuty(call), target(session))),
    }),

    "concierge-rested"({ text, failed = false }, { session }) {
      if (!session!.role) throw new RoostError("unsupported", "Only the concierge's keeper tells this");
      if (concierge.isCurrent(session!)) concierge.rest(text, failed);
      return {};
    },
  };
}

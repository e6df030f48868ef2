import { RoostError } from "../../../protocol/errors.ts";
import type { talkOps } from "../../../protocol/ops/talk.ts";
import type { MessageStatus } from "../../../protocol/shapes.ts";
import { oneLine } from "../../../protocol/text.ts";
import type { Actor } from "../../feed/actor.ts";
import { taskTopic } from "../../board/tasks.ts";
import { addressedTask, deliveryTopic, type NewDelivery } from "../../fleet/deliveries.ts";
import { countMessage } from "../../fleet/message_rate.ts";
import { toQuestion } from "../../fleet/questions.ts";
import { type SessionRow, takesMessages } from "../../fleet/session_row.ts";
import { sessionTopic } from "../../fleet/sessions.ts";
import { requireUnfinished } from "../../pools/task_mail.ts";
import type { HandlersOf } from "../handler.ts";
import type { Inbox } from "../inbox.ts";
import type { Subjects } from "../subjects.ts";
import { sessionView } from "../views.ts";
import { Wait } from "../wait.ts";

export function talkHandlers(subjects: Subjects, inbox: Inbox): HandlersOf<typeof talkOps> {
  const { store, sessions, deliveries, questions, notices, moves, attempts, tasks, mail } = subjects;

  /** A worker whose task has been taken from it is about to get another, so a message for it goes to that task. */
  const sendTo = (from: Actor, to: SessionRow, delivery: NewDelivery): MessageStatus => {
    const attempt = attempts.of(to.id);
    const row = attempt && takesMessages(to) ? tasks.load(attempt.task) : undefined;
    const isLost = row && mail.listenerOf(row)?.id !== to.id;
    return isLost ? mail.send(from, row, delivery.text) : deliveries.send(from, to, delivery);
  };

  return {
    send({ session, text }, call) {
      const task = addressedTask(session);
      if (task !== undefined) {
        const row = tasks.load(task, call.actor);
        const listener = mail.listenerOf(row);
        if (call.session && listener) countMessage(store, notices, call.actor, listener);
        return { message: mail.send(call.actor, row, text) };
      }
      const to = sessions.find(session);
      const message = sendTo(call.actor, to, { kind: "message", text });
      if (call.session) countMessage(store, notices, call.actor, to);
      return { message };
    },

    sent({ id, waitMs }, { actor }) {
      const result = { message: deliveries.status(actor, id) };
      if (result.message.state !== "queued") return result;
      const task = waitMs ? addressedTask(result.message.to) : undefined;
      if (task) requireUnfinished(tasks.loadBrief(task));
      return new Wait({ topics: [deliveryTopic(id), ...task ? [taskTopic(task)] : []], waitMs, empty: result });
    },

    ack({ id }, { session }) {
      const answered = deliveries.acknowledge(session!, id);
      const question = answered === null ? undefined : questions.byId(answered);
      if (question) questions.collect(question);
      return {};
    },

    peers: (_, { actor }) => ({
      peers: sessions.live().map((row) => {
        const { id, name, state, task, summary } = sessionView(subjects, row);
        const isVisible = actor.board === undefined || actor.board === row.board;
        const work = isVisible ? { task, summary } : { task: null, summary: null };
        return { id, name, state, ...work, messages: takesMessages(row), you: id === actor.id };
      }),
    }),

    watch(args, call) {
      const { waitMs } = args;
      const row = sessions.findAwaited(args);
      const { id, name, state } = sessionView(subjects, row);
      if (id === call.actor.id) throw new RoostError("bad_request", "A session cannot watch itself");
      if (waitMs === undefined) deliveries.watch(call.session!, row);
      const isOver = waitMs === undefined || row.endedAt !== null || (state === "idle" && deliveries.isAtRest(row));
      const result = { id, name, state, timedOut: !isOver };
      return isOver ? result : new Wait({ topics: [sessionTopic(id)], waitMs, empty: result });
    },

    ask({ question: text, choices = [], kind, waitMs }, { session, key }) {
      const { id } = session!;
      const task = attempts.of(id)?.task ?? moves.heldBy(id)[0] ?? null;
      const row = questions.ask(session!, { kind, text, choices, task, requestKey: key });
      const result = { question: toQuestion(row) };
      if (row.state === "open") return new Wait({ topics: [sessionTopic(id)], waitMs, empty: result });
      questions.collect(row);
      return result;
    },

    unask({ question }, { session }) {
      questions.withdraw(session!, question);
      return {};
    },

    reply({ session, text, question: id }, { actor }) {
      const to = sessions.find(session);
      const asked = id === undefined ? questions.oldestOpen(to.id) : questions.byId(id);
      if (id !== undefined && asked?.session !== to.id) {
        throw new RoostError("not_found", `${oneLine(to.name)} has no question ${id}. \`roost inbox\` lists them`);
      }
      if (!asked && !takesMessages(to)) {
        throw new RoostError("unsupported", `${oneLine(to.name)} has no open question, and takes no messages`);
      }
      const question = asked ? toQuestion(questions.answer(actor, asked, text)) : null;
      const message = asked ? null : sendTo(actor, to, { kind: "reply", text });
      return { session: sessionView(subjects, to), question, message };
    },

    inbox: ({ cursor, limit }) => inbox.page(cursor, limit),
    dismiss: ({ id }, { actor }) => ({ dismissed: notices.dismiss(actor, id) }),
  };
}

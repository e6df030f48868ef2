/** What the concierge may do about a question, and how the user takes it back. */
import { RoostError } from "../../protocol/errors.ts";
import type { Undone } from "../../protocol/ops/concierge.ts";
import type { Question } from "../../protocol/shapes.ts";
import { addNote, hasRoomForNote } from "../board/content.ts";
import { holds, statusOf } from "../board/status.ts";
import type { Actor } from "../feed/actor.ts";
import { choiceOf, type QuestionRow, toQuestion } from "../fleet/questions.ts";
import { actorOf, type SessionRow, takesMessages } from "../fleet/session_row.ts";
import type { Store } from "../store/store.ts";
import { inQuotes } from "./lines.ts";
import type { Parts } from "./parts.ts";
import { loadConcierge } from "./settings.ts";

const QUOTED_MAX = 1000;

interface AnswerRow {
  id: number;
  question: number;
  /** The asker's run, and its attempt at the question's task, when it was answered. */
  run: number;
  attempt: number | null;
  undone: number;
}

/** Why the concierge may give no answer to this question, if so. An unknown policy allows nothing. */
export function answerRefusal(store: Store, question: Question, asker: SessionRow): string | undefined {
  const { answer: policy } = loadConcierge(store);
  if (asker.role) return "The concierge cannot answer its own question";
  if (store.get("SELECT 1 FROM concierge_answers WHERE question = ? AND undone", question.id)) {
    return "The user withdrew the concierge's answer to this question, and will answer it";
  }
  if (policy === "always") return undefined;
  if (policy !== "routine") return 'The policy is "answer never"';
  if (question.kind === "permission") return 'The policy "answer routine" leaves a permission prompt to the user';
  if (question.choices.length === 0) return 'The policy "answer routine" covers only a question that offers choices';
}

export function suggest({ questions }: Parts, actor: Actor, id: number, text: string): QuestionRow {
  const row = questions.load(id);
  questions.requireOpen(row);
  const suggestion = choiceOf(toQuestion(row).choices, text) ?? text;
  return suggestion === row.suggestion ? row : questions.save(row, { suggestion }, "suggest", actor.name, suggestion);
}

export function answer(
  { store, questions, sessions, tasks }: Parts,
  actor: Actor,
  id: number,
  text: string,
): QuestionRow {
  const row = questions.load(id);
  const question = toQuestion(row);
  const asker = sessions.byId(row.session)!;
  const refusal = answerRefusal(store, question, asker);
  if (refusal) throw new RoostError("policy", `${refusal}. Suggest an answer instead`);
  if (loadConcierge(store).answer === "routine" && choiceOf(question.choices, text) === undefined) {
    const choices = question.choices.map((choice) => inQuotes(choice, 100)).join(", ");
    throw new RoostError("policy", `The policy "answer routine" allows only one of the choices: ${choices}`);
  }
  questions.answer(actor, row, text);
  const attempt = row.task === null ? null : tasks.loadBrief(row.task).attempts;
  store.run("DELETE FROM concierge_answers WHERE NOT EXISTS (SELECT 1 FROM questions WHERE id = question)");
  store.run("INSERT INTO concierge_answers (question, run, attempt) VALUES (?, ?, ?)", id, asker.run, attempt);
  return row;
}

/** Withdraws the latest answer that still stands. What the session did on the strength of it is not undone. */
export function undo(parts: Parts, actor: Actor): Undone {
  const { store, questions, sessions, deliveries, tasks } = parts;
  const last = store.get<AnswerRow>(
    `SELECT * FROM concierge_answers WHERE NOT undone AND EXISTS (SELECT 1 FROM questions WHERE id = question)
     ORDER BY id DESC LIMIT 1`,
  );
  if (!last) throw new RoostError("not_found", "The concierge has given no answer that could be undone");
  store.update("concierge_answers", last, { undone: 1 });
  const row = questions.load(last.question);
  const asker = sessions.byId(row.session)!;
  const answer = row.answer ?? "";
  const word = `Disregard the concierge's answer ${inQuotes(answer, QUOTED_MAX)} to the question ${
    inQuotes(row.text, QUOTED_MAX)
  }. The user has withdrawn it`;

  // The answer is in the task's notes, from where it would reach every later attempt.
  const task = row.task !== null && row.kind === "question" ? tasks.load(row.task) : undefined;
  if (task && hasRoomForNote(store, task)) addNote(tasks, actor.name, task, word);
  deliveries.cancelAnswer(asker.id, row.id);
  questions.save(row, { state: "withdrawn", answer: null, answeredBy: null }, "undo", actor.name, answer);

  const reopened = isStillAtIt(parts, asker, row, last);
  const told = reopened && takesMessages(asker);
  if (reopened) {
    // The prompt of a permission is over by now, and only a question's answer goes out as a message.
    const kind = told ? "question" : row.kind;
    questions.save(row, { state: "open", kind, suggestion: null }, "reopen", actor.name, row.text);
  }
  if (told) deliveries.enqueue(actor, asker, { kind: "reply", text: `${word}, and will answer.`, task: row.task });
  return { question: toQuestion(row), answer, told, reopened };
}

/** A pool's worker that has gone on to another attempt is in another conversation, which never saw the answer. */
function isStillAtIt({ tasks }: Parts, asker: SessionRow, { task }: QuestionRow, { run, attempt }: AnswerRow): boolean {
  if (asker.endedAt !== null || asker.restartAt !== null) return false;
  if (asker.kind !== "worker" || task === null) return asker.kind === "agent" || asker.run === run;
  const row = tasks.loadBrief(task);
  return holds(actorOf(asker), statusOf(row)) && row.attempts === attempt;
}

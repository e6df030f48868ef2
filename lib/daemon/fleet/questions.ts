import { RoostError } from "../../protocol/errors.ts";
import type { Why } from "../../protocol/feed_events.ts";
import { QUESTIONS_MAX } from "../../protocol/limits.ts";
import type { InboxItem, Question } from "../../protocol/shapes.ts";
import { excerpt, oneLine } from "../../protocol/text.ts";
import type { Actor } from "../feed/actor.ts";
import type { Store } from "../store/store.ts";
import type { Deliveries } from "./deliveries.ts";
import { type SessionRow, takesMessages } from "./session_row.ts";
import { type Sessions, sessionTopic } from "./sessions.ts";

/** Settled questions are kept for this many later ones. */
const SETTLED_KEPT = 10_000;

export interface QuestionRow extends Omit<Question, "choices"> {
  /** `answered` lasts until the answer has reached the session, which makes it `collected`. */
  state: "open" | "answered" | "collected" | "withdrawn";
  requestKey: string | null;
  /** One a line. */
  choices: string;
}

export interface NewQuestion {
  kind: Question["kind"];
  text: string;
  choices: string[];
  task: number | null;
  requestKey?: string;
}

export function toQuestion(row: QuestionRow): Question {
  const { id, kind, session, task, text, suggestion, answer, answeredBy, at } = row;
  const choices = row.choices ? row.choices.split("\n").map(oneLine) : [];
  return { id, kind, session, task, text, choices, suggestion, answer, answeredBy, at };
}

/** What sessions ask the user. A question stays open until it is answered or its asker is gone. */
export class Questions {
  readonly #store: Store;

  /** @param onAnswer Called inside the change that answers a question. Gives the entry of a task's history that keeps it. */
  constructor(
    private readonly sessions: Sessions,
    private readonly deliveries: Deliveries,
    private readonly onAnswer: (question: Question, actor: Actor) => number | undefined,
  ) {
    this.#store = sessions.store;
  }

  sessionRemoved({ id }: SessionRow): void {
    this.#store.run("DELETE FROM questions WHERE session = ?", id);
  }

  byId(id: number): QuestionRow | undefined {
    return this.#store.get("SELECT * FROM questions WHERE id = ?", id);
  }

  load(id: number): QuestionRow {
    const row = this.byId(id);
    if (!row) throw new RoostError("not_found", `There is no question ${id}`);
    return row;
  }

  requireOpen(row: QuestionRow): void {
    if (row.state === "open") return;
    const fate = row.answeredBy ? `was answered by ${oneLine(row.answeredBy)}` : "was withdrawn";
    throw new RoostError("conflict", `That question ${fate}`);
  }

  oldestOpen(session: string): QuestionRow | undefined {
    return this.#store.get("SELECT * FROM questions WHERE session = ? AND state = 'open' ORDER BY id LIMIT 1", session);
  }

  /** Opens a question, unless the session has asked the same and has not had its answer yet. */
  ask(asker: SessionRow, { kind, text, choices, task, requestKey }: NewQuestion): QuestionRow {
    const offered = [...new Set(choices)].join("\n");
    const byKey = "SELECT * FROM questions WHERE session = ? AND requestKey = ? AND text = ?";
    const byText = `SELECT * FROM questions WHERE session = ? AND state IN ('open', 'answered')
      AND text = ? AND kind = ? AND choices = ?`;
    const known = this.#store.get<QuestionRow>(byKey, asker.id, requestKey ?? null, text) ??
      this.#store.get<QuestionRow>(byText, asker.id, text, kind, offered);
    if (known) return known;
    if (this.#openOf(asker.id).length >= QUESTIONS_MAX) {
      throw new RoostError("limit", `This session has ${QUESTIONS_MAX} open questions. Wait for an answer`);
    }
    const id = this.#store.insert(
      "INSERT INTO questions (session, kind, requestKey, task, at, choices, text) VALUES (?, ?, ?, ?, ?, ?, ?)",
      ...[asker.id, kind, requestKey ?? null, task, this.#store.now(), offered, text],
    );
    this.#store.run("DELETE FROM questions WHERE id = ? AND state != 'open'", id - SETTLED_KEPT);
    return this.save(this.byId(id)!, {}, "ask", asker.name, text);
  }

  /** The answer also goes out as a delivery, which {@link collect} cancels if the asker is still waiting for it. */
  answer(actor: Actor, row: QuestionRow, typed: string): QuestionRow {
    this.requireOpen(row);
    const { choices } = toQuestion(row);
    const isPermission = row.kind === "permission" && choices.length > 0;
    const { choice, reason } = isPermission ? reasonedChoiceOf(choices, typed) : { choice: choiceOf(choices, typed) };
    if (isPermission && choice === undefined) {
      const advice = `To give a reason, write "${choices.includes("no") ? "no" : "CHOICE"}: REASON"`;
      throw new RoostError(
        "bad_request",
        `A permission prompt takes one of its choices: ${choices.join(", ")}. ${advice}`,
      );
    }
    const answer = choice ?? typed;
    this.save(row, { state: "answered", answer, answeredBy: actor.name }, "answer", actor.name, answer);
    const asker = this.sessions.byId(row.session)!;
    const note = this.onAnswer(toQuestion(row), actor);
    if (row.kind === "question" && takesMessages(asker)) {
      const text = `Question: ${row.text}\nAnswer: ${answer}`;
      // A worker's agent goes with its attempt, and the next finds an unread answer among the task's notes.
      const entry = asker.kind === "worker" ? note : undefined;
      this.deliveries.enqueue(actor, asker, { kind: "answer", text, task: row.task, question: row.id, entry });
    }
    // No agent's protocol has room for a reason beside the choice.
    if (reason && takesMessages(asker)) {
      const text = `The answer to "${excerpt(row.text, 200)}" is ${answer}: ${reason}`;
      this.deliveries.enqueue(actor, asker, { kind: "message", text });
    }
    return row;
  }

  /** Records that the answer has reached the session. */
  collect(row: QuestionRow): void {
    if (row.state !== "answered") return;
    this.#store.update("questions", row, { state: "collected" });
    this.deliveries.cancelAnswer(row.session, row.id);
  }

  /** Withdraws the session's open questions, or only the one with this text. */
  withdraw(asker: SessionRow, text?: string): void {
    for (const row of this.#openOf(asker.id)) {
      if (text === undefined || row.text === text) {
        this.save(row, { state: "withdrawn" }, "withdraw", asker.name, row.text);
      }
    }
    // A permission is for one act, so one that was granted and never used must not serve a later prompt.
    const unused = "session = ? AND state = 'answered' AND kind = 'permission' AND text = coalesce(?, text)";
    this.#store.run(`UPDATE questions SET state = 'collected' WHERE ${unused}`, asker.id, text ?? null);
  }

  /** Applies `changes` to the store and to `row`, and puts them in the feed. */
  save(row: QuestionRow, changes: Partial<QuestionRow>, why: Why<"question">, who: string, text: string): QuestionRow {
    if (Object.keys(changes).length > 0) this.#store.update("questions", row, changes);
    const { id: session, name: subject, board } = this.sessions.byId(row.session)!;
    this.sessions.feed.append({ kind: "question", why, who, text, session, subject, board, task: row.task });
    this.#store.signal(sessionTopic(session));
    return row;
  }

  count(): number {
    return this.#store.value("SELECT count(*) AS value FROM questions WHERE state = 'open'")!;
  }

  ids(afterId: number, limit: number): number[] {
    const sql = "SELECT id AS value FROM questions WHERE state = 'open' AND id > ? ORDER BY id LIMIT ?";
    return this.#store.column(sql, afterId, limit);
  }

  item(id: number): InboxItem {
    const { kind, at, session, task, text, choices, suggestion } = toQuestion(this.byId(id)!);
    const { name, board, host } = this.sessions.byId(session)!;
    return {
      kind,
      id,
      at,
      subject: oneLine(name),
      text,
      session,
      task,
      pool: null,
      board,
      choices,
      suggestion,
      ...host && { host: oneLine(host) },
    };
  }

  #openOf(session: string): QuestionRow[] {
    return this.#store.all("SELECT * FROM questions WHERE session = ? AND state = 'open'", session);
  }
}

/** The choice that was typed, in any case or by its number. Numbers count only where no choice could be meant by one. */
export function choiceOf(choices: string[], typed: string): string | undefined {
  const wanted = typed.trim();
  const isNumbered = /^\d+$/.test(wanted) && !choices.some((choice) => /^\d/.test(choice));
  return choices.find((choice) => choice === wanted) ??
    choices.find((choice) => choice.toLowerCase() === wanted.toLowerCase()) ??
    (isNumbered ? choices[Number(wanted) - 1] : undefined);
}

/** A choice, which may be followed by a colon and a reason. "no" needs no colon, but "yes, unless…" is no plain yes. */
function reasonedChoiceOf(choices: string[], typed: string): { choice: string | undefined; reason?: string } {
  const whole = choiceOf(choices, typed);
  if (whole !== undefined) return { choice: whole };
  const [, word = "", reason] = /^\s*(no)[\s:,.;!—–-]+([^]*)$/i.exec(typed) ?? /^([^:]+):([^]*)$/.exec(typed) ?? [];
  return { choice: choiceOf(choices, word), reason: reason?.trim() };
}

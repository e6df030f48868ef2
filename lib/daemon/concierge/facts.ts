/** Reads what a digest tells. Every read here is bounded or indexed. */
import type { Phase, Session } from "../../protocol/shapes.ts";
import { countsOf, listTasks } from "../board/lists.ts";
import { entryForAgents } from "../board/unapproved.ts";
import { toQuestion } from "../fleet/questions.ts";
import { toSession } from "../fleet/session_row.ts";
import { answerRefusal } from "./answers.ts";
import { countProposals } from "./approval.ts";
import type { BoardFacts, DigestFacts, Sample } from "./digest.ts";
import type { OpenQuestion } from "./lines.ts";
import { unreadMessages } from "./mail.ts";
import { newsAfter } from "./news.ts";
import type { Orders } from "./orders.ts";
import type { Parts } from "./parts.ts";
import { loadConcierge } from "./settings.ts";

const QUESTIONS_SHOWN = 20;
const SESSIONS_SHOWN = 25;
const BOARDS_SHOWN = 4;
const TASKS_SHOWN: [Phase, number][] = [["claimed", 5], ["review", 3], ["failed", 3], ["ready", 5], ["blocked", 3]];

export function gatherFacts(parts: Parts, orders: Orders): DigestFacts {
  const { store } = parts;
  const { answer, act, cursor, session } = loadConcierge(store);
  const [at, news] = [store.now(), newsAfter(parts, cursor)];
  return {
    at,
    answer,
    act: act === 1,
    news: { ...news, entries: news.entries.map((entry) => entryForAgents(store, entry)) },
    questions: openQuestions(parts),
    sessions: liveSessions(parts),
    boards: busyBoards(parts),
    messages: unreadMessages(store, session),
    due: orders.due(at),
    orders: orders.all(),
  };
}

/** Whether there is anything for a heartbeat to look at. Tasks that it proposed itself do not count. */
export function hasUnfinishedWork({ store, tasks, sessions, questions }: Parts): boolean {
  const { claimed, review, ready, blocked } = countsOf(store, tasks.boards.all());
  return claimed + review + ready + blocked > countProposals(store) || questions.count() > 0 ||
    sessions.live().some(({ role, state }) => !role && state !== "idle");
}

/** Those without a suggestion come first, so that a long queue is worked off over several digests. */
function openQuestions({ store, questions, sessions }: Parts): Sample<OpenQuestion> {
  const sql = "SELECT id AS value FROM questions WHERE state = 'open' ORDER BY suggestion IS NOT NULL, id LIMIT ?";
  const items = store.column<number>(sql, QUESTIONS_SHOWN).map((id) => {
    const question = toQuestion(questions.byId(id)!);
    const asker = sessions.byId(question.session)!;
    return { ...question, asker: asker.name, mayAnswer: !answerRefusal(store, question, asker) };
  });
  return { items, total: questions.count() };
}

function liveSessions({ sessions, questions, moves }: Parts): Sample<Session> {
  const others = sessions.live().filter(({ role }) => !role);
  const busyFirst = others.toSorted((a, b) => Number(a.state === "idle") - Number(b.state === "idle"));
  const items = busyFirst.slice(0, SESSIONS_SHOWN).map((row) =>
    toSession(row, {
      taskSince: null,
      outputAt: null,
      question: questions.oldestOpen(row.id)?.text ?? null,
      task: moves.heldBy(row.id)[0] ?? null,
      queued: 0,
    })
  );
  return { items, total: others.length };
}

/** The boards with anything left to do, those being worked on first. */
function busyBoards({ store, tasks }: Parts): Sample<BoardFacts> {
  const busy = tasks.boards.all().map((id) => ({ id, counts: countsOf(store, [id]) }))
    .filter(({ counts }) => TASKS_SHOWN.some(([phase]) => counts[phase] > 0))
    .sort((a, b) => b.counts.claimed - a.counts.claimed || b.id - a.id);
  const items = busy.slice(0, BOARDS_SHOWN).map(({ id, counts }) => ({
    path: tasks.boards.pathOf(id),
    counts,
    tasks: TASKS_SHOWN.flatMap(([phase, limit]) =>
      listTasks(tasks, { boards: [id], phases: [phase], limit, brief: true, isForAgent: true }).tasks
    ),
  }));
  return { items, total: busy.length };
}

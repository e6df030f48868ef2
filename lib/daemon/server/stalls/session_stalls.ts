/** Sessions that wait for an answer, and agents and workers that have fallen silent. */
import { formatDuration } from "../../../protocol/duration.ts";
import { SILENT_MS } from "../../../protocol/limits.ts";
import { shellLine } from "../../../protocol/shell_line.ts";
import type { Stall } from "../../../protocol/stalls.ts";
import { excerpt, oneLine } from "../../../protocol/text.ts";
import { lastOutputAt } from "../../fleet/last_output.ts";
import type { Subjects } from "../subjects.ts";
import { CAUSE_MAX, type Scope } from "./scope.ts";

/** The sessions that are asked about. */
const IN_SCOPE = "endedAt IS NULL AND sessions.board = ?1 AND (?2 IS NULL OR sessions.pool = ?2)";

export function sessionStalls(subjects: Subjects, { board, pool }: Scope): Stall[] {
  const scope = [subjects.tasks.boards.pathOf(board), pool?.id ?? null] as const;
  return [
    ...oldestQuestion(subjects, ...scope),
    ...troubledHosts(subjects, ...scope),
    ...longestSilence(subjects, ...scope),
  ];
}

function oldestQuestion({ store }: Subjects, path: string, pool: number | null): Stall[] {
  const sql = `SELECT session, name, questions.id AS question, text, count(*) AS open, min(questions.id)
    FROM questions INDEXED BY questions_open CROSS JOIN sessions ON sessions.id = session
    WHERE questions.state = 'open' AND ${IN_SCOPE}`;
  type Row = { session: string; name: string; question: number; text: string; open: number };
  const { session, name, question, text, open } = store.get<Row>(sql, path, pool)!;
  if (open === 0) return [];
  return [{
    kind: "question",
    text: `${open > 1 ? `${open} questions are open. ` : ""}${oneLine(name)} asks: ${excerpt(text, CAUSE_MAX)}`,
    next: `roost reply ${session} TEXT${open > 1 ? ` --question ${question}` : ""}`,
    session,
  }];
}

function troubledHosts({ store }: Subjects, path: string, pool: number | null): Stall[] {
  const sql = `SELECT id AS session, host, trouble FROM sessions INDEXED BY sessions_by_host
    WHERE host IS NOT NULL AND trouble IS NOT NULL AND ${IN_SCOPE} GROUP BY host`;
  return store.all<{ session: string; host: string; trouble: string }>(sql, path, pool).map((row) => ({
    kind: "host",
    text: `${oneLine(row.host)}: ${excerpt(row.trouble, CAUSE_MAX)}`,
    next: `roost doctor --host ${shellLine([oneLine(row.host)])}`,
    session: row.session,
  }));
}

function longestSilence({ store, home, moves }: Subjects, path: string, pool: number | null): Stall[] {
  const sql = `SELECT id, name FROM sessions WHERE ${IN_SCOPE} AND state = 'working' AND kind IN ('agent', 'worker')
    AND id NOT IN (SELECT session FROM questions WHERE state = 'open')`;
  const now = store.now();
  const silent = store.all<{ id: string; name: string }>(sql, path, pool)
    .map((row) => ({ ...row, silentMs: now - (lastOutputAt(home, row.id) ?? now) }))
    .filter(({ silentMs }) => silentMs >= SILENT_MS).sort((a, b) => b.silentMs - a.silentMs);
  if (!silent[0]) return [];
  const { id: session, name, silentMs } = silent[0];
  const [task] = moves.heldBy(session);
  const others = silent.length > 1 ? `, and ${silent.length - 1} more for over ${formatDuration(SILENT_MS)}` : "";
  const text = `${oneLine(name)} has been silent for ${formatDuration(silentMs)}${task ? ` on #${task}` : ""}${others}`;
  return [{ kind: "silent", text, next: `roost logs ${session}`, session, task }];
}

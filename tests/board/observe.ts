import assert from "node:assert/strict";
import { statusOf } from "../../lib/daemon/board/status.ts";

/**
 * All that the test can see of the daemon at one moment: what the protocol shows, and the rows that it does not.
 *
 * @param before The last observation, whose feed this one continues.
 */
export async function observe(cast, before) {
  const { inner, folders: { repository: board } } = cast;
  const answers = await inner.send(
    { op: "task", args: { action: "export", board } },
    { op: "task", args: { action: "list", board, state: "ready", label: "x", order: "id" } },
    { op: "events", args: { after: before?.cursor ?? 0 } },
    { op: "pools" },
  );
  assert.deepEqual(answers.filter(({ ok }) => !ok), []);
  const [{ tasks }, ready, { events, cursor }, { pools }] = answers.map(({ result }) => result);
  const agenda = await cast.agenda();
  const { store } = inner;
  const rows = store.all("SELECT * FROM tasks ORDER BY id");
  const news = events.filter(({ kind }) => kind === "task");
  return {
    tasks: tasks.map((task, index) => ({ ...task, status: statusOf(rows[index]), failures: rows[index].failures })),
    ready,
    cursor,
    news,
    feed: [...before?.feed ?? [], ...news],
    pools,
    agenda,
    attempts: store.all("SELECT session, task FROM running_attempts"),
    work: new Map(store.all("SELECT * FROM work").map((row) => [row.id, { ...row, gate: JSON.parse(row.gate) }])),
    origins: store.column("SELECT id AS value FROM origins"),
    poolsAsText: JSON.stringify(store.all("SELECT * FROM pools")),
    poolRows: store.all("SELECT * FROM pools WHERE endedAt IS NULL"),
  };
}

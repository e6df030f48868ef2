/** What must hold whatever the model says. These checks see only the daemon and what was sent to it. */
import assert from "node:assert/strict";

/** @param operations What was sent between the observations `before` and `now`. */
export function checkInvariants(before, operations, now) {
  doneOncePerOpening(now);
  for (const { why, task } of now.news) if (why === "done") doneOnlyThroughGate(before, operations, now, task);
  oneAttemptAtATime(now);
  agendaHasTheGate(now);
  clerkHearsOfChanges(before, now);
  noOriginOutlivesItsUse(now);
  assert.doesNotMatch(now.poolsAsText, /SECRET/, "A pool's terms hold its environment");
}

function doneOncePerOpening({ feed, tasks }) {
  const done = new Set();
  for (const { task, why, text } of feed) {
    if (why === "done") {
      assert.ok(!done.has(task), `Task ${task} is recorded done twice`);
      done.add(task);
    } else if (why === "reopen" || text === "by import") done.delete(task);
  }
  const shown = tasks.filter(({ state }) => state === "done").map(({ id }) => id);
  assert.deepEqual(done, new Set(shown), "The feed and the board differ on what is done");
}

function doneOnlyThroughGate(before, operations, now, id) {
  const sent = operations.filter((operation) => operation.id === id);
  if (sent.some(({ force, by }) => force && by === "user")) return;
  const { status, labels } = before.tasks[id - 1] ?? now.tasks[id - 1];
  const work = before.work.get(id);
  if (sent.some((operation) => ["tick", "setState"].includes(operation.do))) {
    return assert.equal(work?.presence ?? "none", "none", `An import has finished task ${id}, which has a checkout`);
  }
  const hasVerdict = (wanted) => sent.some(({ kind }) => kind === wanted);
  // Whoever merges a pull request decides as the user does with `--force`.
  if (hasVerdict("merged")) return;
  if (hasVerdict("landed")) return assert.match(status.stage, /queued|landing/);
  if (hasVerdict("passed")) {
    // A change that passes is done only once it has landed, so this one must be empty or have been made in place.
    return assert.deepEqual([status.stage, status.then], ["checking", "done"]);
  }
  const skipped = `Task ${id} is done without the check of`;
  assert.ok(!now.work.get(id)?.gate.checks.some(({ kind }) => kind === "command"), `${skipped} its gate`);
  // An attempt, and a passage through the gate, keep the gate that they began with. An edit may have changed the labels.
  if (!["open", "held", "taken"].includes(status?.stage) || sent.some((operation) => operation.do === "edit")) return;
  const covering = before.poolRows.filter(({ gate, label }) =>
    JSON.parse(gate)?.verify && (label === null || labels.includes(label))
  );
  if (before.tasks[id - 1]) assert.deepEqual(covering, [], `${skipped} a live pool`);
}

function oneAttemptAtATime({ tasks, attempts }) {
  for (const { id, status: { stage, holder } } of tasks) {
    const sessions = attempts.filter(({ task }) => task === id).map(({ session }) => session);
    if (stage === "working" || stage === "recalled") assert.deepEqual(sessions, [holder.id]);
    // A worker's processes may outlast the end of its task, but nobody else may get the task until they are gone.
    else assert.ok(sessions.length <= Number(/done|failed|dropped/.test(stage)), `Task ${id} is ${stage}, and running`);
  }
}

function agendaHasTheGate({ tasks, agenda }) {
  const tickets = agenda?.tickets ?? [];
  const atGate = tasks.filter(({ holder }) => holder === "merge queue").map(({ id }) => id);
  assert.deepEqual(tickets.map(({ task }) => task).sort((a, b) => a - b), atGate);
  tickets.forEach(({ turn }, index) => assert.ok(turn > (tickets[index - 1]?.turn ?? 0), "The turns are in order"));
}

/** A clerk sleeps until the version of its agenda changes. */
function clerkHearsOfChanges({ agenda: before }, { agenda: now }) {
  if (!before || before.version !== now?.version) return;
  const dutiesOf = ({ tickets, chores, expectsMore }) => [
    tickets.map(({ turn, step }) => [turn, step.kind]),
    chores.map(({ task, round }) => [task, round]),
    expectsMore,
  ];
  assert.deepEqual(dutiesOf(now), dutiesOf(before), "The agenda has changed, and its version has not");
}

function noOriginOutlivesItsUse({ origins, poolRows, work, tasks }) {
  const isOver = ({ id, presence }) => presence === "none" && /done|dropped/.test(tasks[id - 1].state);
  const users = [...poolRows, ...work.values().filter((row) => !isOver(row))];
  const used = users.flatMap(({ origin }) => origin ?? []);
  assert.deepEqual(new Set(origins), new Set(used), "The stored environments are not those that are in use");
}

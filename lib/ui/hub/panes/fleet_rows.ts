/** The kinds of row in the pane of sessions. Each says how it is drawn, what its detail is and which keys it has. */
import type { PoolStatus } from "../../../protocol/ops/pools.ts";
import { resumeCommand } from "../../../protocol/pool_resume.ts";
import { hasEnded, type Session, type SessionState } from "../../../protocol/shapes.ts";
import { counted, excerpt, oneLine } from "../../../protocol/text.ts";
import { poolLoad, poolSpend, poolTerms } from "../../text/facts.ts";
import { doingOf } from "../../text/fleet.ts";
import { bold, cyan, dim, type Paint, paintState, plain, red, STATE_PAINT, yellow } from "../../text/style.ts";
import { countsLine } from "../../text/tasks.ts";
import { clock, dollars } from "../../text/text.ts";
import { bind, type Binding } from "../actions/action.ts";
import { POOL_ACTIONS, WHOLE_POOL_ACTIONS } from "../actions/pools.ts";
import { SESSION_ACTIONS } from "../actions/sessions.ts";
import type { Subject } from "../detail.ts";
import type { Hub } from "../hub.ts";
import { grouped } from "../view/cells.ts";

export type Cell = [text: string, Paint];

export interface FleetRow {
  key: string;
  session?: Session;
  state: Cell;
  name: Cell;
  doing: Cell;
  task?: number | null;
  cost?: string;
  /** What its age is counted from. */
  since?: number;
  /** What a filter finds it by, besides its cells. */
  words: unknown[];
  subject(): Subject;
  bindings(hub: Hub): Binding[];
}

const MARKS: Record<SessionState, string> = {
  working: "●",
  waiting: "?",
  idle: "○",
  done: "✓",
  failed: "✗",
  stopped: "■",
};

/** @param status Its pool, if it is a worker. */
export function sessionRow(session: Session, status: PoolStatus | undefined): FleetRow {
  const { id, name, state, pinned, task, costUsd, agent, host } = session;
  const isOver = hasEnded(session);
  return {
    key: id,
    session,
    state: [`${MARKS[state]} ${state}`, STATE_PAINT[state]],
    name: [pinned ? `* ${name}` : name, isOver ? dim : bold],
    doing: [
      `${host ? `${host} · ` : ""}${doingIn(session, status)}`,
      session.question || session.trouble ? yellow : isOver ? dim : plain,
    ],
    task,
    cost: costUsd ? dollars(costUsd) : "",
    since: session.taskSince ?? session.startedAt,
    words: [id, `#${task}`, agent],
    subject: () => sessionSubject(session),
    bindings: (hub) => [
      ...bind(SESSION_ACTIONS, session, hub),
      ...status && !isOver ? bind(WHOLE_POOL_ACTIONS, status.pool, hub) : [],
    ],
  };
}

/** A worker that says nothing itself is shown with its task's title. */
function doingIn(session: Session, status: PoolStatus | undefined): string {
  if (session.pool === null || session.question || session.trouble || session.reason || hasEnded(session)) {
    return doingOf(session);
  }
  const job = status?.workers.find(({ id }) => id === session.id)?.job;
  if (!job) return status?.pool.paused ? `waits for pool ${status.pool.id}` : "waits for a task";
  return job.isChecking ? `checking: ${job.title}` : session.agent && session.summary || job.title;
}

function sessionSubject(session: Session): Subject {
  const { id, name, state, agent, task, tokens, restarts, queued, pid, question, reason, kind } = session;
  const facts = [
    agent ?? excerpt(session.command ?? kind, 60),
    session.host,
    task && `on #${task}`,
    tokens > 0 && `${grouped(tokens)} tokens`,
    restarts > 0 && `${restarts} restarts`,
    queued > 0 && `${queued} queued`,
    !hasEnded(session) && pid && `pid ${pid}`,
    id,
  ];
  const head = [`${paintState(state)} ${dim(oneLine(["", ...facts.filter(Boolean)].join(" · ")))}`];
  if (question || session.trouble || reason) {
    head.push((question || session.trouble ? yellow : plain)(oneLine(doingOf(session))));
  }
  return { kind: "log", key: `log ${id}`, title: oneLine(name), head, session: id, isAgent: agent !== null };
}

/** @param repository Its repository's name, if that is not the hub's. */
export function poolRow(status: PoolStatus, repository: string | undefined): FleetRow {
  const { pool } = status;
  const { id, state, paused, reason, label, runs, endedAt } = pool;
  const isOver = endedAt !== null;
  const facts = [
    repository,
    !isOver && `${poolLoad(status)} busy`,
    paused ?? reason,
    label && `label ${label}`,
    runs,
  ];
  return {
    key: `pool ${id}`,
    state: [`≡ ${paused ? "paused" : state}`, paused ? yellow : state === "halted" ? red : isOver ? dim : cyan],
    name: [`pool ${id}`, isOver ? dim : bold],
    doing: [facts.filter(Boolean).join(" · "), paused ? yellow : isOver ? dim : plain],
    cost: pool.costUsd ? dollars(pool.costUsd) : "",
    since: endedAt ?? pool.startedAt,
    words: [],
    subject() {
      const lines = poolLines(status);
      return { kind: "text", key: `pool ${id}`, version: lines.join(), title: `Pool ${id}`, lines: () => lines };
    },
    bindings: (hub) => bind(POOL_ACTIONS, pool, hub),
  };
}

function poolLines({ pool, counts }: PoolStatus): string[] {
  const { state, paused, reason, label, watch, done, failed, endedAt } = pool;
  const facts = {
    "State": paused ? `paused: ${paused}` : reason ? `${state}: ${reason}` : state,
    "Next": state !== "running" && resumeCommand(pool),
    "Runs": pool.runs,
    "Has": poolTerms(pool),
    "Takes": `${label ? `tasks with the label ${label}` : "any task"}${watch ? ", and waits for more" : ""}`,
    "Tasks": countsLine(counts) || "none",
    "Finished": `${counted(done, "task")}${failed > 0 ? `, ${failed} failed` : ""}`,
    "Spent": poolSpend(pool),
    "Board": pool.board,
    "Started": clock(pool.startedAt),
    "Ended": endedAt && clock(endedAt),
  };
  return Object.entries(facts).flatMap(([name, value]) => value ? `${dim(name.padEnd(8))} ${oneLine(value)}` : []);
}

/** The row that stands for the workers that have ended. */
export function foldRow(workers: Session[], isOpen: boolean, toggle: () => void): FleetRow {
  const states = [...Map.groupBy(workers, ({ state }) => state)].map(([state, { length }]) => `${length} ${state}`);
  const costUsd = workers.reduce((sum, worker) => sum + worker.costUsd, 0);
  const lines = [`${states.join(", ")}.`, "", `Press enter to ${isOpen ? "fold them away" : "list them"}.`];
  return {
    key: "fold",
    state: [`${isOpen ? "−" : "+"} ended`, dim],
    name: [counted(workers.length, "worker"), dim],
    doing: [states.join(", "), dim],
    cost: costUsd ? dollars(costUsd) : "",
    words: [],
    subject: () => ({ kind: "text", key: "fold", version: lines.join(), title: "Ended workers", lines: () => lines }),
    bindings: () => [{ key: "enter", label: isOpen ? "fold" : "unfold", run: toggle }],
  };
}

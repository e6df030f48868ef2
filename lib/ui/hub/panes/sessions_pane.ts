import { type FeedEntry, hasEnded, type Session, type SessionState } from "../../../protocol/shapes.ts";
import { excerpt, oneLine } from "../../../protocol/text.ts";
import { doingOf } from "../../text/fleet.ts";
import { bold, cyan, dim, paintState, plain, STATE_PAINT, yellow } from "../../text/style.ts";
import type { Column } from "../../text/table.ts";
import { dollars } from "../../text/text.ts";
import { bind, type Binding } from "../actions/action.ts";
import { SESSION_ACTIONS } from "../actions/sessions.ts";
import type { Subject } from "../detail.ts";
import type { Hub } from "../hub.ts";
import { Selection } from "../model/selection.ts";
import { grouped, roughAge } from "../view/cells.ts";
import { Pane } from "./pane.ts";

const MARKS: Record<SessionState, string> = {
  working: "●",
  waiting: "?",
  idle: "○",
  done: "✓",
  failed: "✗",
  stopped: "■",
};

/** Pinned sessions, then live ones, then ended ones. A session is reordered only within its group. */
export function groupOf(session: Session): number {
  return session.pinned ? 0 : hasEnded(session) ? 2 : 1;
}

export class SessionsPane extends Pane<Session> {
  readonly title = "Sessions";
  readonly list: Selection<Session> = new Selection(({ id }) => id);
  protected readonly emptyText = "No sessions. w starts workers, n starts one session";
  protected readonly columns: Column<Session>[] = [
    { text: ({ state }) => `${MARKS[state]} ${state}`, paint: ({ state }) => STATE_PAINT[state] },
    {
      text: ({ name, pinned }) => pinned ? `* ${name}` : name,
      paint: (session) => hasEnded(session) ? dim : bold,
      share: 0.22,
    },
    { text: ({ task }) => task ? `#${task}` : "", paint: () => cyan, align: "right" },
    {
      text: (session) => this.#doing(session),
      fills: true,
      paint: (session) => session.question ? yellow : hasEnded(session) ? dim : plain,
    },
    { text: ({ costUsd }) => costUsd ? dollars(costUsd) : "", align: "right" },
    { text: ({ startedAt }) => roughAge(startedAt), paint: () => dim, align: "right" },
  ];
  readonly #query = this.live.fleetQuery(() => this.refilter());

  reload(): Promise<void> {
    return this.#query.now();
  }

  hear({ kind, why }: FeedEntry): void {
    if (kind !== "task" || (why !== "add" && why !== "note")) this.#query.soon();
  }

  subjectOf(session: Session): Subject {
    const { id, name, state, agent, task, tokens, restarts, queued, pid, question, reason, kind } = session;
    const facts = [
      agent ?? excerpt(session.command ?? kind, 60),
      task && `on #${task}`,
      tokens > 0 && `${grouped(tokens)} tokens`,
      restarts > 0 && `${restarts} restarts`,
      queued > 0 && `${queued} queued`,
      !hasEnded(session) && pid && `pid ${pid}`,
      id,
    ];
    const head = [`${paintState(state)} ${dim(oneLine(["", ...facts.filter(Boolean)].join(" · ")))}`];
    if (question || reason) head.push((question ? yellow : plain)(oneLine(doingOf(session))));
    return { kind: "log", key: `log ${id}`, title: oneLine(name), head, session: id, isAgent: agent !== null };
  }

  bindingsOf(session: Session, hub: Hub): Binding[] {
    return bind(SESSION_ACTIONS, session, hub);
  }

  protected note(): string {
    return dim(this.position(this.list.items.length));
  }

  override refilter(): void {
    const shown = this.live.sessions.filter((session) =>
      this.matches(
        () => [session.id, session.name, session.state, `#${session.task}`, session.agent, this.#doing(session)],
      )
    );
    this.list.replace(shown.sort((a, b) => groupOf(a) - groupOf(b)));
  }

  /** A worker that says nothing itself is shown with its task's title. */
  #doing(session: Session): string {
    if (session.pool === null || session.question || session.reason || hasEnded(session)) return doingOf(session);
    const status = this.live.pools.find(({ pool }) => pool.id === session.pool);
    const job = status?.workers.find(({ id }) => id === session.id)?.job;
    if (!job) return status?.pool.paused ?? "waits for a task";
    return job.isChecking ? `checking: ${job.title}` : session.agent && session.summary || job.title;
  }
}

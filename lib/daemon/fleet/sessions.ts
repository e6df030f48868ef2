import { RoostError } from "../../protocol/errors.ts";
import type { Why } from "../../protocol/feed_events.ts";
import { isService } from "../../protocol/launch.ts";
import type { SessionState } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Actor } from "../feed/actor.ts";
import type { Feed } from "../feed/feed.ts";
import type { Store } from "../store/store.ts";
import { requireFreeName } from "./names.ts";
import { capabilitiesOf, type SessionRow } from "./session_row.ts";

/** As SQL: the sessions that users see. A clerk is roost's own business. */
export const SHOWN = "kind NOT IN ('clerk', 'envoy')";

/** Signalled by every change to the session that the feed shows, and by its questions. */
export const sessionTopic = (id: string): string => `session:${id}`;

/** What other subjects are told of the sessions. Each call runs inside the change. */
export interface SessionHooks {
  /** The session's processes are gone, though it may yet be restarted. */
  runEnded(row: SessionRow, cause: string): void;
  /** The session has ended, and stays so unless it is respawned. */
  ended(row: SessionRow): void;
  /** What the host is to run has changed. */
  hostChanged(host: string): void;
  idle(row: SessionRow): void;
  renamed(row: SessionRow): void;
  spent(row: SessionRow, costUsd: number): void;
  removed(row: SessionRow): void;
}

export interface Report {
  state?: SessionState;
  summary?: string;
  usage?: { tokens: number; costUsd: number };
  agent?: string;
  capabilities?: string[];
}

/** Finds sessions and keeps what they and the user say about them. Their lives are in `Runs`. */
export class Sessions {
  readonly #awaited = new WeakMap<object, string>();

  constructor(readonly store: Store, readonly feed: Feed, readonly hooks: SessionHooks) {}

  byId(id: string): SessionRow | undefined {
    return this.store.get("SELECT * FROM sessions WHERE id = ?", id);
  }

  /** By id or by name. A name means the live session that has it, else the last one that had it. */
  find(idOrName: string): SessionRow {
    const byName = "SELECT * FROM sessions WHERE name = ? ORDER BY endedAt IS NOT NULL, number DESC LIMIT 1";
    const row = this.byId(idOrName) ?? this.store.get<SessionRow>(byName, idOrName);
    if (!row || isService(row.kind)) {
      const hint = /^\d+$/.test(idOrName) ? `. In \`roost send\`, task ${idOrName} is '#${idOrName}', in quotes` : "";
      throw new RoostError("not_found", `There is no session "${idOrName}". \`roost ps\` lists them${hint}`);
    }
    return row;
  }

  /** Like {@link find}, for a request that may park. Each later try gets the same session, whoever has the name by then. */
  findAwaited(args: { session: string }): SessionRow {
    const row = this.find(this.#awaited.get(args) ?? args.session);
    this.#awaited.set(args, row.id);
    return row;
  }

  live(): SessionRow[] {
    return this.liveWithClerks().filter(({ kind }) => !isService(kind));
  }

  liveWithClerks(): SessionRow[] {
    return this.store.all("SELECT * FROM sessions WHERE endedAt IS NULL ORDER BY number");
  }

  /** Ids as the user arranged them: pinned first, then any order given, then oldest first. */
  arranged(): string[] {
    return this.store.column(
      `SELECT id AS value FROM sessions WHERE ${SHOWN} ORDER BY pinned DESC, position NULLS LAST, number`,
    );
  }

  counts(): Record<SessionState, number> {
    const counts = { working: 0, idle: 0, waiting: 0, done: 0, failed: 0, stopped: 0 };
    const rows = this.store.all<{ shown: SessionState; count: number }>(
      `SELECT CASE WHEN id IN (SELECT session FROM questions WHERE state = 'open') THEN 'waiting' ELSE state END AS shown,
       count(*) AS count FROM sessions WHERE ${SHOWN} GROUP BY shown`,
    );
    for (const { shown, count } of rows) counts[shown] = count;
    return counts;
  }

  /** Applies `changes` to the store and to `row`, and puts them in the feed. */
  save(
    row: SessionRow,
    changes: Partial<SessionRow>,
    why: Why<"session">,
    who: string,
    text?: string | null,
  ): SessionRow {
    if (Object.keys(changes).length > 0) this.store.update("sessions", row, changes);
    if (!isService(row.kind)) {
      this.feed.append({ kind: "session", why, who, text, session: row.id, subject: row.name, board: row.board });
    }
    this.store.signal(sessionTopic(row.id));
    return row;
  }

  /** Writes nothing if the report says nothing new, as that of a CLI call inside a session does. */
  report(row: SessionRow, { state, summary, usage, agent, capabilities = [] }: Report): void {
    const changes: Partial<SessionRow> = {};
    if (state && state !== row.state) changes.state = state;
    if (summary !== undefined && summary !== row.summary) changes.summary = summary;
    if (agent && !row.agent) changes.agent = agent;
    const declared = [...new Set([...capabilitiesOf(row), ...capabilities])].slice(0, 32).join("\n");
    if (declared !== row.capabilities) changes.capabilities = declared;
    if (usage) Object.assign(changes, { tokens: row.tokens + usage.tokens, costUsd: row.costUsd + usage.costUsd });
    if (Object.keys(changes).length === 0) return;
    this.save(row, changes, changes.state ?? "report", row.name, summary);
    if (usage?.costUsd) this.#spend(row, usage.costUsd);
    if (changes.state === "idle") this.hooks.idle(row);
  }

  /** Points the sessions of a repository that has moved at its new place. */
  repositoryMoved(from: string, to: string): void {
    this.store.run("UPDATE sessions SET board = ? WHERE board = ?", to, from);
  }

  rename(actor: Actor, row: SessionRow, name: string): SessionRow {
    if (row.role) throw new RoostError("conflict", `The ${row.role} keeps its name`);
    requireFreeName(this.store, name, row.id);
    this.save(row, { name }, "rename", actor.name, `was ${oneLine(row.name)}`);
    this.hooks.renamed(row);
    return row;
  }

  /** Moves `rows` to the front and leaves the others in their order. Returns all ids as now arranged. */
  reorder(actor: Actor, rows: SessionRow[]): string[] {
    [...new Set([...rows.map(({ id }) => id), ...this.arranged()])].forEach((id, position) =>
      this.store.run("UPDATE sessions SET position = ? WHERE id = ?", position, id)
    );
    this.feed.append({ kind: "session", why: "reorder", who: actor.name });
    return this.arranged();
  }

  spendTodayUsd(): number {
    return this.store.value<number>("SELECT costUsd AS value FROM spend WHERE day = ?", this.today()) ?? 0;
  }

  /** The local date, which is when a day's spend starts again. */
  today(): string {
    const now = new Date(this.store.now());
    return `${now.getFullYear()}-${now.getMonth() + 1}-${now.getDate()}`;
  }

  addToToday(costUsd: number): void {
    const sql = "INSERT INTO spend VALUES (?, ?) ON CONFLICT DO UPDATE SET costUsd = costUsd + excluded.costUsd";
    this.store.run(sql, this.today(), costUsd);
  }

  #spend(row: SessionRow, costUsd: number): void {
    this.addToToday(costUsd);
    this.hooks.spent(row, costUsd);
  }
}

import { RoostError } from "../../protocol/errors.ts";
import { resumeCommand } from "../../protocol/pool_resume.ts";
import type { InboxItem } from "../../protocol/shapes.ts";
import { oneLine } from "../../protocol/text.ts";
import { type Actor, ROOST } from "../feed/actor.ts";
import type { Feed } from "../feed/feed.ts";
import type { Store } from "../store/store.ts";
import type { SessionRow } from "./session_row.ts";

const NOTICES_MAX = 200;
const DEATH_LEAD = "The session ";
const REST_TAIL = " lets it go on";
/** As SQL: the repository of whatever a notice is about. It is not stored, since a repository can move. */
const BOARD_OF_NOTICE = `
  (SELECT path FROM tasks JOIN boards ON boards.id = tasks.board WHERE tasks.id = notices.task),
  (SELECT path FROM pools JOIN boards ON boards.id = pools.board WHERE pools.id = notices.pool),
  (SELECT board FROM sessions WHERE sessions.id = notices.session AND role IS NULL)`;

export interface NewNotice {
  text: string;
  session?: string | null;
  task?: number | null;
  pool?: number | null;
}

/** Things that the user should know and that need no answer. They stay in the inbox until dismissed. */
export class Notices {
  constructor(private readonly store: Store, private readonly feed: Feed) {}

  /** Does nothing if the same notice is still in the inbox. */
  add(author: Actor, { text, session = null, task = null, pool = null }: NewNotice): void {
    if (this.store.get("SELECT 1 FROM notices WHERE author = ? AND text = ?", author.name, text)) return;
    const sql = "INSERT INTO notices (at, author, session, task, pool, text) VALUES (?, ?, ?, ?, ?, ?)";
    const id = this.store.insert(sql, this.store.now(), author.name, session, task, pool, text);
    this.store.run("DELETE FROM notices WHERE id <= ?", id - NOTICES_MAX);
    const { board } = this.item(id);
    this.feed.append({ kind: "notice", why: "tell", who: author.name, session, task, text, board });
  }

  /** Without an id, dismisses all. Returns how many went. */
  dismiss(actor: Actor, id?: number): number {
    const count = this.store.run("DELETE FROM notices WHERE id = coalesce(?, id)", id ?? null);
    if (count === 0 && id !== undefined) throw new RoostError("not_found", `There is no notice ${id} in the inbox`);
    if (count > 0) this.feed.append({ kind: "notice", why: "dismiss", who: actor.name });
    return count;
  }

  /** Dismisses what roost itself has said about a task. */
  dismissAbout(task: number): void {
    this.#dismissOwn("task = ?", task);
  }

  dismissAboutPool(pool: number): void {
    this.#dismissOwn("pool = ?", pool);
  }

  /** Tells that a pool has stopped or paused, in the place of what was last told of that. */
  tellOfRest(pool: Parameters<typeof resumeCommand>[0], what: string): void {
    this.dismissRestOf(pool.id);
    this.add(ROOST, { pool: pool.id, text: `Pool ${pool.id} ${what}\n\`${resumeCommand(pool)}\`${REST_TAIL}` });
  }

  dismissRestOf(pool: number): void {
    this.#dismissOwn("pool = ? AND text LIKE ?", pool, `%${REST_TAIL}`);
  }

  /** Call it when a new pool starts, which takes the place of those that had stopped on its tasks. */
  dismissRestOfReplaced(board: number, label: string | null): void {
    const isReplaced = `(SELECT board = ? AND label IS coalesce(?, label) AND state != 'running'
      FROM pools WHERE pools.id = notices.pool)`;
    this.#dismissOwn(`${isReplaced} AND text LIKE ?`, board, label, `%${REST_TAIL}`);
  }

  /** Tells of a session that has ended in failure. The concierge tells of its own. */
  tellOfDeath({ id, name, state, role, reason }: SessionRow): void {
    if (state !== "failed" || role !== null) return;
    const advice = `\`roost logs ${id}\` shows its output, and \`roost respawn ${id}\` starts it again`;
    this.add(ROOST, { session: id, text: `${DEATH_LEAD}${oneLine(name)} (${id}) died: ${reason}\n${advice}` });
  }

  /** Call it once the session has been removed or started again. */
  dismissDeathOf({ id }: SessionRow): void {
    this.#dismissOwn("session = ? AND text LIKE ?", id, `${DEATH_LEAD}%) died: %`);
  }

  count(): number {
    return this.store.value("SELECT count(*) AS value FROM notices")!;
  }

  ids(afterId: number, limit: number): number[] {
    return this.store.column("SELECT id AS value FROM notices WHERE id > ? ORDER BY id LIMIT ?", afterId, limit);
  }

  item(id: number): InboxItem {
    type Row = Pick<InboxItem, "at" | "session" | "task" | "pool" | "board" | "text"> & { author: string };
    const { author, ...rest } = this.store.get<Row>(
      `SELECT at, author, session, task, pool, text, coalesce(${BOARD_OF_NOTICE}, '') AS board FROM notices WHERE id = ?`,
      id,
    )!;
    return { kind: "notice", id, subject: oneLine(author), ...rest, choices: [], suggestion: null };
  }

  #dismissOwn(condition: string, ...values: (string | number | null)[]): void {
    const sql = `SELECT id AS value FROM notices WHERE ${condition} AND author = ?`;
    for (const id of this.store.column<number>(sql, ...values, ROOST.name)) this.dismiss(ROOST, id);
  }
}

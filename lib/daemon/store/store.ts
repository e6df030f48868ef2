import { statSync } from "node:fs";
import type { DatabaseSync, StatementSync } from "node:sqlite";
import { setImmediate } from "node:timers";
import { flushDriveCache } from "../../platform/drive_cache.ts";
import { messageOf, OUTCOME_UNKNOWN, RoostError } from "../../protocol/errors.ts";
import { type Lane, WritesHeld } from "./lane.ts";
import { isDamage, openDatabase, RESTORE_ADVICE } from "./open.ts";
import { TopicVersions } from "./topic_versions.ts";

export type Value = string | number | null;

export interface StoreOptions {
  path: string;
  migrations: readonly string[];
  log(message: string): void;
  /** The wall clock, replaceable in tests. */
  now?: () => number;
}

interface UpdateTree {
  next: Map<string, UpdateTree>;
  sql?: string;
}

function branch({ next }: UpdateTree, name: string): UpdateTree {
  return next.get(name) ?? next.set(name, { next: new Map() }).get(name)!;
}

const BACKGROUND_RETRY_MS = 1000;
/** The most time that the requests which a long change has held up are given to be taken. */
const CATCH_UP_MAX_MS = 1000;
const SQLITE_IOERR_WRITE = 778;

/** A commit that could not even be written is certainly lost. After any other I/O error it may be in the log. */
function mayHaveReachedDisk(error: unknown): boolean {
  const { errcode, errno } = error as { errcode?: number; errno?: number };
  return /I\/O/.test(messageOf(error)) && (errcode ?? errno) !== SQLITE_IOERR_WRITE;
}

/**
 * SQLite with group commit. All changes between two commits share a transaction and one fsync, and each is a
 * savepoint within it. Rules run synchronously inside {@link change}; whatever the outside may see of them waits for
 * {@link afterCommit} or {@link onOutcome}.
 */
export class Store {
  readonly now: () => number;
  readonly log: (message: string) => void;
  readonly path: string;
  readonly versions = new TopicVersions();
  /** Kept from one `LongChange` for the next, since a new connection would double the time of a small import. */
  spareLane: Lane | undefined;
  /** Called before each commit, to let parked waits see what the transaction changed. */
  beforeCommit: () => void = () => {};
  /** Called when a transaction begins, and must see to it that {@link commit} follows soon. */
  onBegin: () => void = () => void setImmediate(() => this.commit());
  #db: DatabaseSync;
  readonly #inode: number;
  #statements = new Map<string, StatementSync>();
  readonly #updates: UpdateTree = { next: new Map() };
  #topics: string[] = [];
  #effects: (() => void)[] = [];
  #listeners: ((failure?: RoostError) => void)[] = [];
  #isOpen = false;
  #hasWritten = false;
  #heldWriters: Lane["heldWriters"];
  #lastHold = { beganAt: 0, caughtUpAt: -Infinity };
  #isClosed = false;
  /** Set from a commit that may have reached the disk though it failed, until a later one has overwritten it. */
  #isInDoubt = false;
  #awaitingCertainty: (() => void)[] = [];

  constructor({ path, migrations, log, now = Date.now }: StoreOptions) {
    this.#db = openDatabase(path, migrations);
    this.#inode = statSync(path).ino;
    this.path = path;
    this.now = now;
    this.log = log;
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.#prepare(sql).get(...values) as Row | undefined;
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#prepare(sql).all(...values) as Row[];
  }

  /** The values of a query whose one column is called `value`. */
  column<Item extends Value>(sql: string, ...values: Value[]): Item[] {
    return this.all<{ value: Item }>(sql, ...values).map(({ value }) => value);
  }

  /** The first value of a query whose one column is called `value`. */
  value<Item extends Value>(sql: string, ...values: Value[]): Item | undefined {
    return this.get<{ value: Item }>(sql, ...values)?.value;
  }

  /** Runs a write, inside {@link change}. Returns how many rows it changed. */
  run(sql: string, ...values: Value[]): number {
    return Number(this.#write(sql, values).changes);
  }

  /** Runs an INSERT, inside {@link change}. Returns the new row's id. */
  insert(sql: string, ...values: Value[]): number {
    return Number(this.#write(sql, values).lastInsertRowid);
  }

  /** Sets columns of the row with this id, in the table and in `row`. Column names come from code, never from input. */
  update<Row extends { id: Value }>(table: string, row: Row, changes: Partial<Row>): void {
    // The SQL is found by the names themselves, which spares joining and hashing them at every update.
    let known = branch(this.#updates, table);
    const values: Value[] = [];
    for (const column in changes) {
      known = branch(known, column);
      values.push(changes[column] as Value);
    }
    known.sql ??= `UPDATE ${table} SET ${Object.keys(changes).join(" = ?, ")} = ? WHERE id = ?`;
    values.push(row.id);
    this.#write(known.sql, values);
    Object.assign(row, changes);
  }

  /** Runs `rule` in the current transaction. If it throws, nothing of it remains. */
  change<Result>(rule: () => Result): Result {
    if (!this.#isOpen) this.#begin();
    const effectsBefore = this.#effects.length;
    this.#prepare("SAVEPOINT change").run();
    try {
      const result = rule();
      this.#prepare("RELEASE change").run();
      return result;
    } catch (error) {
      this.#effects.length = Math.min(effectsBefore, this.#effects.length);
      // On a full disk or an I/O error SQLite may roll back the whole transaction, others' changes included.
      if (this.#db.isTransaction) this.#db.exec("ROLLBACK TO change; RELEASE change");
      else this.#finish(this.explain(error));
      throw error;
    }
  }

  /** Runs `rule` and commits it, or throws. For the daemon's start, when no request shares the transaction. */
  changeNow(rule: () => void): void {
    let failure: RoostError | undefined;
    this.change(rule);
    this.onOutcome((outcome) => failure = outcome);
    this.commit();
    if (failure) throw failure;
  }

  /** A change that no client waits for, such as a timer's. It is tried until it commits, so it must check what it finds. */
  background(what: string, rule: () => void): void {
    if (this.#isClosed) return;
    if (!this.isWritable) return this.whenWritable(() => this.background(what, rule));
    const retry = (error: unknown): void => {
      this.log(`Could not ${what}: ${messageOf(error)}`);
      setTimeout(() => this.background(what, rule), BACKGROUND_RETRY_MS);
    };
    try {
      this.change(rule);
      this.onOutcome((failure) => failure && retry(failure));
    } catch (error) {
      retry(error);
    }
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  /** False while a `LongChange` is the one writer. */
  get isWritable(): boolean {
    return !this.#heldWriters;
  }

  whenWritable(write: () => void): void {
    if (!this.#heldWriters?.push(write)) write();
  }

  /** Allows writes only in other lanes, until the returned function is called. */
  holdWrites(): () => void {
    const writers: (() => void)[] = this.#heldWriters = [];
    const [beganAt, start] = [this.now(), performance.now()];
    return () => {
      const end = performance.now();
      this.#lastHold = { beganAt, caughtUpAt: end + Math.min(end - start, CATCH_UP_MAX_MS) };
      this.#heldWriters = undefined;
      for (const write of writers) this.whenWritable(write);
    };
  }

  /** The time by which to judge a client's silence. It lags while changes that were held up may still be queued. */
  heardUpTo(): number {
    const { beganAt, caughtUpAt } = this.#lastHold;
    return performance.now() < caughtUpAt ? Math.min(beganAt, this.now()) : this.now();
  }

  /** Runs `part` in the transaction of another lane, which stays open. If it throws, that transaction is lost. */
  inLane<Result>(lane: Lane, part: () => Result): Result {
    if (this.#isClosed) throw new RoostError("unreachable", "The daemon is shutting down. Nothing was saved");
    this.commit();
    this.#swapWith(lane);
    try {
      if (!this.#isOpen) this.#begin();
      return part();
    } catch (error) {
      const failure = this.explain(error);
      if (this.#db.isTransaction) this.#db.exec("ROLLBACK");
      this.#finish(failure);
      throw failure;
    } finally {
      this.#swapWith(lane);
    }
  }

  /** Runs `effect` once the current change is durable, and never if it is refused or lost. */
  afterCommit(effect: () => void): void {
    this.#effects.push(effect);
  }

  /** Tells `listener` how the current transaction ended; at once if there is none. */
  onOutcome(listener: (failure?: RoostError) => void): void {
    if (this.#isOpen) this.#listeners.push(listener);
    else listener();
  }

  /** Runs `look` once what the store reads is what a restart would find: no transaction is open, and none is in doubt. */
  whenSettled(look: () => void): void {
    if (this.#isOpen) this.#listeners.push(() => this.whenSettled(look));
    else if (this.#isInDoubt) this.#awaitingCertainty.push(look);
    else look();
  }

  /** Wakes the parked waits on `topic`, which then look for themselves. */
  signal(topic: string): void {
    this.#topics.push(topic);
  }

  /** The topics signalled since the last call. */
  takeSignals(): string[] {
    const topics = this.#topics;
    this.#topics = [];
    this.versions.advance(topics);
    return topics;
  }

  /** Commits until no transaction is open: an effect may begin another. */
  commit(): void {
    while (this.#isOpen) {
      this.beforeCommit();
      if (!this.#isOpen) continue;
      let failure: RoostError | undefined;
      try {
        if (this.#hasWritten && !this.isInPlace()) throw new Error(`${this.path} was deleted or replaced`);
        this.#prepare("COMMIT").run();
      } catch (error) {
        if (mayHaveReachedDisk(error)) this.#doubt();
        failure = this.explain(error);
        if (this.#db.isTransaction) this.#db.exec("ROLLBACK");
      }
      if (!failure && this.#hasWritten) this.#flushLog();
      this.#finish(failure);
    }
  }

  /** The commit stands whatever befalls this, so a failure can only be logged. */
  #flushLog(): void {
    try {
      flushDriveCache(`${this.path}-wal`);
    } catch (error) {
      this.log(`Could not flush the drive's cache: ${messageOf(error)}`);
    }
  }

  /** Whether the store's path still leads to the open file. If not, a commit would be lost with it. */
  isInPlace(): boolean {
    return statSync(this.path, { throwIfNoEntry: false })?.ino === this.#inode;
  }

  /** Commits, then runs a statement that SQLite allows only outside a transaction. */
  runAlone(sql: string, ...values: Value[]): void {
    this.commit();
    this.#db.prepare(sql).run(...values);
  }

  /** Writes the file anew and empties its log, so that nothing that was deleted is left in either. */
  rewrite(): void {
    // SQLite builds the new file in its temporary store, which must not be memory for a store of any size.
    this.runAlone("PRAGMA temp_store = FILE");
    try {
      this.runAlone("VACUUM");
    } finally {
      this.runAlone("PRAGMA temp_store = MEMORY");
    }
    const { busy } = this.get<{ busy: number }>("PRAGMA wal_checkpoint(TRUNCATE)")!;
    if (busy) throw new Error("another program is reading it");
  }

  /** The refusal for anything that a rule or a commit threw. What is not a refusal already is logged. */
  explain(error: unknown): RoostError {
    if (error instanceof RoostError) return error;
    this.log((error as Error).stack ?? String(error));
    // While a commit is in doubt, any request that fails may be the retry of a change in it.
    if (this.#isInDoubt) {
      const remedy = `Check the disk of ${this.path} and its free space. Then look before you repeat the change, ` +
        "or send it again with the same key";
      return new RoostError(
        "internal",
        `${OUTCOME_UNKNOWN}: the disk did not confirm it (${messageOf(error)}). ${remedy}`,
      );
    }
    const advice = isDamage(error) ? `. The store is damaged. ${RESTORE_ADVICE}` : "";
    const disk = /full|I\/O/.test(messageOf(error)) ? `. Check the free space on the disk of ${this.path}` : "";
    return new RoostError("internal", `Nothing was saved: ${messageOf(error)}${advice}${disk}`);
  }

  close(): void {
    this.commit();
    this.#isClosed = true;
    this.spareLane?.db.close();
    this.#db.close();
  }

  /**
   * A commit whose fsync failed is whole in the log, where a restart would find it, although this connection has rolled it
   * back. The next commit overwrites it, so one is made as soon as the disk allows.
   */
  #doubt(): void {
    const settle = (): void => {
      this.run("INSERT OR REPLACE INTO meta VALUES ('settled', ?)", crypto.randomUUID());
      this.afterCommit(() => {
        this.#isInDoubt = false;
        for (const look of this.#awaitingCertainty.splice(0)) this.whenSettled(look);
      });
    };
    if (!this.#isInDoubt) setImmediate(() => this.background("settle a commit that failed", settle));
    this.#isInDoubt = true;
  }

  #swapWith(lane: Lane): void {
    [this.#db, lane.db] = [lane.db, this.#db];
    [this.#statements, lane.statements] = [lane.statements, this.#statements];
    [this.#topics, lane.topics] = [lane.topics, this.#topics];
    [this.#effects, lane.effects] = [lane.effects, this.#effects];
    [this.#listeners, lane.listeners] = [lane.listeners, this.#listeners];
    [this.#isOpen, lane.isOpen] = [lane.isOpen, this.#isOpen];
    [this.#hasWritten, lane.hasWritten] = [lane.hasWritten, this.#hasWritten];
    [this.#heldWriters, lane.heldWriters] = [lane.heldWriters, this.#heldWriters];
  }

  #begin(): void {
    this.#prepare("BEGIN").run();
    this.#isOpen = true;
    this.#hasWritten = false;
    this.onBegin();
  }

  #finish(failure?: RoostError): void {
    const effects = failure ? [] : this.#effects;
    const listeners = this.#listeners;
    this.#isOpen = false;
    this.#effects = [];
    this.#listeners = [];
    for (const listener of listeners) listener(failure);
    for (const effect of effects) {
      try {
        effect();
      } catch (error) {
        this.log((error as Error).stack ?? String(error));
      }
    }
  }

  #write(sql: string, values: Value[]): ReturnType<StatementSync["run"]> {
    if (!this.#isOpen) throw new Error(`A write outside a change: ${sql}`);
    if (this.#heldWriters) throw new WritesHeld();
    this.#hasWritten = true;
    return this.#prepare(sql).run(...values);
  }

  #prepare(sql: string): StatementSync {
    let statement = this.#statements.get(sql);
    // SQLite plans a statement again at each run if a bare parameter could decide on a partial index or is its LIMIT.
    if (!statement) this.#statements.set(sql, statement = this.#db.prepare(sql.replaceAll("?", "+?")));
    return statement;
  }
}

import type { Link } from "../platform/connect.ts";
import { delay } from "../platform/delay.ts";
import { mayAutostart } from "../platform/environment.ts";
import type { Home } from "../platform/home.ts";
import { type DaemonLine, encodeRequest, mismatchMessage, PROTOCOL, VERSIONLESS_OPS } from "../protocol/envelope.ts";
import { OUTCOME_UNKNOWN, RoostError } from "../protocol/errors.ts";
import { LINE_MAX_REQUEST } from "../protocol/limits.ts";
import { LineReader } from "../protocol/line_reader.ts";
import type { ArgsOf, OpName, ResultOf } from "../protocol/ops/mod.ts";
import type { Push } from "../protocol/shapes.ts";
import { dial } from "./dial.ts";
import type { SessionIdentity } from "./identity.ts";
import { olderDaemonAdvice } from "./older_daemon.ts";

/** How long a client that is not persistent waits for a daemon that is on its way or has crashed. */
const PATIENCE_MS = 30_000;
/** Connections in a row that may close before the daemon has said a word. */
const SILENT_CLOSES_MAX = 8;
/** Times that a call is sent again, with its key, to settle a commit that the disk did not confirm. */
const SETTLING_TRIES_MAX = 2;

export interface ClientOptions {
  home: Home;
  /** Proved on every connection. Without it, or a `hello`, the client is the hub. */
  identity?: SessionIdentity;
  /** Said on every connection. */
  hello?: ArgsOf<"hello">;
  /** The default follows `ROOST_AUTOSTART`. */
  autostart?: boolean;
  /** Reconnects by itself, and for as long as it takes, even through a shutdown. */
  persistent?: boolean;
  /** Never starts a daemon that was shut down, not even for the first call. */
  revivesOnly?: boolean;
}

/** Any number of listeners may follow these. */
export interface ClientEvents {
  push(push: Push): void;
  /** A connection is up, and the identity has been sent. Calls made here go out before those that are retried. */
  connect(): void;
  /** @param unanswered Requests that will be sent again. */
  disconnect(unanswered: number): void;
  /** The client has given up, or its identity was refused. Every open call fails with the same error. */
  failure(error: RoostError): void;
}

interface OpenCall {
  name: OpName;
  line: string;
  /** The line for a retry, with what is left of its wait. */
  retryLine(): string;
  /** Part of a connection's greeting, and so not retried on the next. */
  isGreeting: boolean;
  settlingTries: number;
  resolve(result: unknown): void;
  reject(error: RoostError): void;
}

/** Typed calls to the daemon. A call survives a lost connection: it is sent again with the same key. */
export class Client {
  /** May be changed at any time; it holds from the next connection. */
  readonly options: ClientOptions;
  /** Counts the daemon's answers and pushes. */
  linesHeard = 0;
  /** What to tell the user while the daemon is of an earlier release. It is known before the first answer. */
  upgradeAdvice: string | undefined;
  readonly #listeners: { [Name in keyof ClientEvents]: Set<ClientEvents[Name]> } = {
    push: new Set(),
    connect: new Set(),
    disconnect: new Set(),
    failure: new Set(),
  };
  readonly #calls = new Map<number, OpenCall>();
  readonly #name = crypto.randomUUID().slice(-12);
  #lastId = 0;
  #link: Link | undefined;
  #unsent = "";
  #isDialling = false;
  #isClosed = false;
  #silentCloses = 0;
  #closingError: RoostError | undefined;

  constructor(options: ClientOptions) {
    this.options = { ...options };
  }

  get isConnected(): boolean {
    return this.#link !== undefined;
  }

  get socketFd(): number | undefined {
    return this.#link?.fd();
  }

  /** Returns the function that stops listening. */
  on<Name extends keyof ClientEvents>(name: Name, listener: ClientEvents[Name]): () => void {
    this.#listeners[name].add(listener);
    return () => void this.#listeners[name].delete(listener);
  }

  /**
   * @param key For a call that is passed on for someone who may repeat it. By default each call gets its own.
   * @throws {RoostError} The daemon's refusal, or `unreachable`.
   */
  call<Name extends OpName>(name: Name, args: ArgsOf<Name>, key?: string): Promise<ResultOf<Name>> {
    if (this.#isClosed) return Promise.reject(new RoostError("unreachable", "The client was closed"));
    const result = this.#request(name, args, false, undefined, key);
    this.open();
    return result;
  }

  /** Like {@link call}, for a `connect` listener: it is not retried, and a refusal is the client's failure. */
  greet<Name extends OpName>(name: Name, args: ArgsOf<Name>, onResult?: (result: ResultOf<Name>) => void): void {
    this.#request(name, args, true, onResult);
  }

  /** Connects now, for a client that only listens. */
  open(): void {
    if (!this.#link) this.#connect(this.options.revivesOnly ?? false);
  }

  /** Open calls fail as `unreachable`. */
  close(): void {
    this.#isClosed = true;
    this.#abandon(new RoostError("unreachable", "The client was closed"));
  }

  #request<Name extends OpName>(
    name: Name,
    args: ArgsOf<Name>,
    isGreeting: boolean,
    onResult?: (result: ResultOf<Name>) => void,
    givenKey?: string,
  ): Promise<ResultOf<Name>> {
    const id = ++this.#lastId;
    // A key begins with the time, so that those of one commit share a page of the daemon's index. A greeting changes
    // nothing, and a key would make the daemon store its answer.
    const key = isGreeting ? undefined : givenKey ?? `${Date.now().toString(36)}-${this.#name}-${id}`;
    const line = encodeRequest(id, name, args, key);
    if (line.length * 3 > LINE_MAX_REQUEST && new TextEncoder().encode(line).length > LINE_MAX_REQUEST) {
      return Promise.reject(new RoostError("limit", `The request is larger than ${LINE_MAX_REQUEST / 2 ** 20} MiB`));
    }
    const { waitMs } = args as { waitMs?: number };
    const deadline = performance.now() + (waitMs ?? 0);
    const retryLine = (): string =>
      waitMs
        ? encodeRequest(id, name, { ...args, waitMs: Math.max(0, Math.ceil(deadline - performance.now())) }, key)
        : line;
    return new Promise((resolve, reject) => {
      // A greeting is settled synchronously, so that it takes effect before the answers behind it.
      const settlers = isGreeting
        ? { resolve: onResult ?? (() => {}), reject: (error: RoostError) => this.#fail(error) }
        : { resolve, reject };
      this.#calls.set(id, { name, line, retryLine, isGreeting, settlingTries: 0, ...settlers } as OpenCall);
      if (this.#link) this.#write(line);
    });
  }

  /** Requests made in one tick leave in one write, and so share one commit. */
  #write(line: string): void {
    if (this.#unsent === "") {
      queueMicrotask(() => {
        const text = this.#unsent;
        this.#unsent = "";
        if (text) this.#link?.write(text);
      });
    }
    this.#unsent += line;
  }

  async #connect(isRedial: boolean): Promise<void> {
    if (this.#isDialling || this.#isClosed) return;
    this.#isDialling = true;
    const { options } = this;
    const socket = options.home.socketOfSession();
    // A daemon that a session started would have that session's environment, and its sandbox.
    const mayStart = (): boolean => !socket && (options.autostart ?? mayAutostart());
    // A session's calls wait out a daemon's crash; a person at a terminal is told at once.
    const expectsDaemon = isRedial || mayStart() || options.identity !== undefined || socket !== undefined;
    const patienceMs = options.persistent && expectsDaemon ? Infinity : expectsDaemon ? PATIENCE_MS : 0;
    const reader = new LineReader();
    let link: Link | undefined;
    let isLost = false;
    try {
      if (this.#silentCloses > 0) await delay(Math.min(10 * 2 ** this.#silentCloses, 2000));
      link = await dial(options.home, {
        onData: (chunk) => reader.push(chunk, (line) => (!link || this.#link === link) && this.#onLine(line)),
        onClose: () => link ? this.#link === link && this.#onLost() : isLost = true,
      }, { socket, mayStart, isRedial, patienceMs, isAbandoned: () => this.#isClosed });
    } catch (error) {
      this.#isDialling = false;
      return this.#fail(error instanceof RoostError ? error : new RoostError("unreachable", String(error)));
    }
    this.#isDialling = false;
    if (this.#isClosed) return link.close();
    this.#begin(link, isRedial);
    if (isLost) this.#onLost();
  }

  #begin(link: Link, isRedial: boolean): void {
    const waiting = [...this.#calls.values()];
    const { hello, identity } = this.options;
    this.#link = link;
    this.#silentCloses++;
    const isLeaving = waiting.some(({ name }) => VERSIONLESS_OPS.has(name));
    this.greet("ping", {}, ({ protocol, version }) => {
      this.#silentCloses = 0;
      this.upgradeAdvice = olderDaemonAdvice(version);
      if (protocol !== PROTOCOL && !isLeaving) {
        this.#fail(new RoostError("unreachable", mismatchMessage(PROTOCOL, protocol)));
      }
    });
    if (hello) this.greet("hello", hello);
    if (identity) this.greet("report", identity);
    for (const listener of this.#listeners.connect) listener();
    for (const call of waiting) this.#write(isRedial ? call.retryLine() : call.line);
  }

  #onLine(line: string): void {
    const message = JSON.parse(line) as DaemonLine;
    this.linesHeard++;
    if ("event" in message) {
      if (message.event === "closing") this.#closingError = new RoostError(message.code, message.error);
      for (const listener of this.#listeners.push) listener(message);
      return;
    }
    const call = this.#calls.get(message.id);
    const isUnsettled = !message.ok && message.code === "internal" && message.error.startsWith(OUTCOME_UNKNOWN);
    if (call && isUnsettled && call.settlingTries++ < SETTLING_TRIES_MAX) return this.#write(call.retryLine());
    this.#calls.delete(message.id);
    if (message.ok) return call?.resolve(message.result);
    // These are the codes with which a daemon refuses an op or an argument that it does not know yet.
    const advice = (message.code === "unsupported" || message.code === "bad_request") && this.upgradeAdvice;
    call?.reject(new RoostError(message.code, advice ? `${message.error}. ${advice}` : message.error));
  }

  #onLost(): void {
    const closingError = this.#closingError;
    this.#link = this.#closingError = undefined;
    this.#unsent = "";
    for (const [id, call] of this.#calls) if (call.isGreeting) this.#calls.delete(id);
    for (const listener of this.#listeners.disconnect) listener(this.#calls.size);
    if (this.#silentCloses >= SILENT_CLOSES_MAX && !this.options.persistent) {
      this.#fail(closingError ?? new RoostError("unreachable", "The daemon keeps closing the connection"));
    } else if (this.#calls.size > 0 || this.options.persistent || this.#listeners.push.size > 0) this.#connect(true);
  }

  #fail(error: RoostError): void {
    this.#silentCloses = 0;
    this.#abandon(error);
    if (!this.#isClosed) { for (const listener of this.#listeners.failure) listener(error); }
  }

  #abandon(error: RoostError): void {
    const [link, calls] = [this.#link, [...this.#calls.values()]];
    this.#link = undefined;
    this.#unsent = "";
    this.#calls.clear();
    link?.close();
    for (const call of calls) if (!call.isGreeting) call.reject(error);
  }
}

import { decodeRequest, encodeRefusal, encodeSuccess } from "../../protocol/envelope.ts";
import { RoostError } from "../../protocol/errors.ts";
import type { Bound } from "../../protocol/ops/daemon.ts";
import { WritesHeld } from "../store/lane.ts";
import { LongChange } from "../store/long_change.ts";
import { type KeyedRequest, keyedRequest } from "../store/request_keys.ts";
import type { Binder } from "./binder.ts";
import { actorFor } from "./caller.ts";
import type { Connection } from "./connection.ts";
import type { Call, Handlers } from "./handler.ts";
import { Later } from "./later.ts";
import { type CheckedRequest, checkRequest } from "./request.ts";
import type { Subjects } from "./subjects.ts";
import { Wait } from "./wait.ts";
import type { Waiters } from "./waiters.ts";

/** A result's JSON, or a promise of the result, or "not yet". */
type Outcome = string | Promise<unknown> | Wait<unknown> | Later<unknown>;

export interface DispatcherParts {
  subjects: Subjects;
  handlers: Handlers;
  binder: Binder;
  waiters: Waiters;
  countBound(bound: Bound): void;
}

/** The one way that a request travels: line → caller check → schema → key → rule → commit → answer. */
export class Dispatcher {
  constructor(private readonly parts: DispatcherParts) {}

  handle(connection: Connection, line: string): void {
    const request = decodeRequest(line);
    if (!request) return;
    const { id } = request;
    connection.hasRequested = true;
    let checked: CheckedRequest;
    try {
      checked = checkRequest(request, connection.identity);
    } catch (error) {
      return this.#refuse(connection, id, error);
    }
    const wait = this.#attempt(connection, id, checked, connection.isHalfClosed);
    if (wait) this.#park(connection, id, checked, wait, line.length);
    // Before the next request, which could otherwise take what an earlier one has been waiting for.
    this.wakeWaiters();
  }

  /** Runs the request and answers it, unless it has to wait. */
  #attempt(connection: Connection, id: number, request: CheckedRequest, isLastTry: boolean): Wait<unknown> | undefined {
    try {
      // Any other request waits only if it comes to a write. A session must say who it is even to read.
      if (request.op.changes && !request.op.identifies && !this.parts.subjects.store.isWritable) throw new WritesHeld();
      const outcome = this.parts.subjects.store.change(() => this.#run(connection, request));
      if (outcome instanceof Promise) this.#answerLater(connection, id, outcome);
      else if (outcome instanceof Later) this.#finishLater(connection, id, request, outcome);
      else if (!(outcome instanceof Wait)) this.#answer(connection, id, encodeSuccess(id, outcome));
      else if (outcome.waitMs > 0 && !isLastTry) return outcome;
      else this.#answerEmpty(connection, id, outcome);
    } catch (error) {
      if (error instanceof WritesHeld) this.#attemptWhenWritable(connection, id, request, isLastTry);
      else this.#refuse(connection, id, error);
    }
  }

  #attemptWhenWritable(connection: Connection, id: number, request: CheckedRequest, isLastTry: boolean): void {
    const goOn = connection.holdUp();
    this.parts.subjects.store.whenWritable(() => {
      goOn();
      if (connection.isClosed && !request.finish) return;
      const wait = this.#attempt(connection, id, request, isLastTry || connection.isHalfClosed);
      if (wait) this.#park(connection, id, request, wait, JSON.stringify(request.args).length);
      this.wakeWaiters();
    });
  }

  /** The key is remembered in the change's own transaction, and the connection's later requests wait for it. */
  #runLong(connection: Connection, change: LongChange<unknown>, keyed: KeyedRequest | undefined): Promise<unknown> {
    const { store, keys } = this.parts.subjects;
    return change.followedBy((result) => {
      if (keyed && !change.isReadOnly) keys.remember(keyed, JSON.stringify(result));
      return result;
    }).run(store).finally(connection.holdUp());
  }

  #run(connection: Connection, { name, op, args, key, finish }: CheckedRequest): Outcome {
    const { subjects: { sessions, keys }, handlers, binder } = this.parts;
    if (name === "report") binder.bind(connection, args.session as string, args.token as string);
    const session = op.changes || !op.callers.includes("stranger") ? connection.identity.session(sessions) : undefined;
    const caller = name === "peer_register" ? "peer" : session?.id ?? "hub";
    const keyed = op.changes && key !== undefined ? keyedRequest(caller, key, name, args) : undefined;
    let answer = keyed && keys.recall(keyed);
    if (answer === undefined) {
      const handler = handlers[name] as (args: unknown, call: Call) => unknown;
      const result = finish ? finish() : handler(args, { actor: actorFor(session), session, connection, key });
      if (result instanceof Wait || result instanceof Promise || result instanceof Later) return result;
      if (result instanceof LongChange) return this.#runLong(connection, result, keyed);
      answer = JSON.stringify(result);
      if (keyed) keys.remember(keyed, answer);
    }
    // Here and not in the handler, since a repeat that is answered from its key must bind too.
    if (name === "peer_register") {
      const peer = JSON.parse(answer);
      if (args.capabilities) connection.identity.declared.capabilities = args.capabilities as string[];
      binder.bind(connection, peer.id, peer.token);
    }
    return answer;
  }

  #park(connection: Connection, id: number, request: CheckedRequest, wait: Wait<unknown>, bytes: number): void {
    const { waiters, subjects: { store } } = this.parts;
    const refusal = waiters.refusalFor(connection);
    if (refusal) {
      this.parts.countBound("waiters");
      return this.#refuse(connection, id, refusal);
    }
    let lost: RoostError | undefined;
    let latest = wait;
    const retry = (isLastTry: boolean): Wait<unknown> | undefined => {
      if (lost) return void this.#refuse(connection, id, lost);
      // Nothing changes while writes are held, and a wait that is over must not take what the long change then brings.
      if (isLastTry && request.op.changes && !store.isWritable) return void this.#answerEmpty(connection, id, latest);
      const next = this.#attempt(connection, id, request, isLastTry);
      latest = next ?? latest;
      return next;
    };
    connection.parkedBytes += bytes;
    const finish = waiters.park(connection, wait, retry, () => connection.parkedBytes -= bytes);
    // What it wrote before it parked, such as a question, may be lost with the commit. It must not wait on that.
    store.onOutcome((failure) => {
      lost = request.op.changes ? failure : undefined;
      if (lost) queueMicrotask(finish);
    });
  }

  wakeWaiters(): void {
    const { subjects: { store }, waiters } = this.parts;
    for (let topics = store.takeSignals(); topics.length > 0; topics = store.takeSignals()) {
      if (waiters.count > 0) new Set(topics).forEach((topic) => waiters.wake(topic));
    }
  }

  #refuse(connection: Connection, id: number, error: unknown): void {
    const { code, message } = this.parts.subjects.store.explain(error);
    this.#answer(connection, id, encodeRefusal(id, code, message));
  }

  #answerEmpty(connection: Connection, id: number, { empty }: Wait<unknown>): void {
    if (empty instanceof RoostError) this.#refuse(connection, id, empty);
    else this.#answer(connection, id, encodeSuccess(id, JSON.stringify(empty)));
  }

  /** Even a read or a refusal waits for the commit, since it may rest on a change that is not yet durable. */
  #answer(connection: Connection, id: number, line: string): void {
    connection.inFlight++;
    connection.comingBytes += line.length;
    this.parts.subjects.store.onOutcome((failure) => {
      connection.inFlight--;
      connection.comingBytes -= line.length;
      connection.send(failure ? encodeRefusal(id, failure.code, failure.message) : line);
    });
  }

  #finishLater(connection: Connection, id: number, request: CheckedRequest, later: Later<unknown>): void {
    connection.inFlight++;
    later.finish.then(
      (finish) => this.#attempt(connection, id, { ...request, finish }, true),
      (error) => this.#refuse(connection, id, error),
    ).finally(() => connection.inFlight--);
  }

  #answerLater(connection: Connection, id: number, result: Promise<unknown>): void {
    connection.inFlight++;
    result.then(
      (value) => this.#answer(connection, id, encodeSuccess(id, JSON.stringify(value))),
      (error) => this.#refuse(connection, id, error),
    ).finally(() => connection.inFlight--);
  }
}

import type { Caller } from "../../../../client/caller.ts";
import { RoostError } from "../../../../protocol/errors.ts";
import { LINE_MAX_REQUEST } from "../../../../protocol/limits.ts";
import type { ArgsOf, OpName, ResultOf } from "../../../../protocol/ops/mod.ts";
import type { News } from "../../../app/live/news.ts";
import {
  CHECK_PATH,
  type FlowArgs,
  type Flows,
  HEARTBEAT_MS,
  type ServerMessage,
  SOCKET_PATH,
  SUBPROTOCOL,
} from "../../wire.ts";
import { recall, remember } from "./storage.ts";

const RETRY_MIN_MS = 100;
const RETRY_MAX_MS = 3000;

/** `refused`: the page has no token that `roost web` knows. */
export type LinkState = "up" | "no daemon" | "no server" | "refused";

interface LinkListener {
  onWelcome(board: string): void;
  /** Null if anything may have changed. */
  onNews(entries: News[] | null): void;
  onState(): void;
}

/** The way to `roost web`. A request survives a lost connection: it is sent again with the same key. */
export class Link implements Caller {
  state: LinkState = "no server";
  readonly #calls = new Map<number, { text: string; resolve(result: never): void; reject(error: Error): void }>();
  /** `randomUUID` is missing from a page that has no TLS and is not on loopback. */
  readonly #name = crypto.getRandomValues(new BigUint64Array(1))[0]!.toString(36);
  #lastId = 0;
  #socket: WebSocket | undefined;
  #isWelcome = false;
  #hasMissedNews = false;
  /** From the address. It replaces the stored token only once it has proved good, since it may be from an old link. */
  #offered: string | undefined;
  #retryMs = RETRY_MIN_MS;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly listener: LinkListener) {}

  call<Name extends OpName>(name: Name, args: ArgsOf<Name>): Promise<ResultOf<Name>> {
    return this.#request(name, args);
  }

  flow<Name extends keyof Flows>(name: Name, args: FlowArgs<Name>): Promise<ReturnType<Flows[Name]>> {
    return this.#request(name, args);
  }

  /** Connects now, unless it is connected or on its way. */
  open(offered?: string): void {
    if (offered) this.#offered = offered;
    if (this.#socket) return;
    const secret = this.#offered ?? recall<string>("token");
    if (!secret) return this.#become("refused");
    const socket = this.#socket = new WebSocket(location.origin.replace("http", "ws") + SOCKET_PATH, [
      SUBPROTOCOL,
      secret,
    ]);
    const onLost = (): void => {
      socket.onmessage = socket.onclose = null;
      socket.close();
      this.#onLost(secret);
    };
    socket.onclose = onLost;
    socket.onmessage = ({ data }) => {
      this.#after(2.5 * HEARTBEAT_MS, onLost);
      this.#hear(JSON.parse(data));
    };
    this.#after(HEARTBEAT_MS, onLost);
  }

  #request<Result>(name: string, args: object): Promise<Result> {
    const id = ++this.#lastId;
    const text = JSON.stringify({ id, name, args, key: `${Date.now().toString(36)}-${this.#name}-${id}` });
    if (new TextEncoder().encode(text).length > LINE_MAX_REQUEST) {
      return Promise.reject(new RoostError("limit", `That is larger than ${LINE_MAX_REQUEST / 2 ** 20} MiB`));
    }
    if (this.#isWelcome) this.#socket!.send(text);
    return new Promise((resolve, reject) => this.#calls.set(id, { text, resolve, reject }));
  }

  #hear(message: ServerMessage): void {
    if ("id" in message) {
      const call = this.#calls.get(message.id);
      this.#calls.delete(message.id);
      if ("error" in message) call?.reject(new RoostError(message.code, message.error));
      else call?.resolve(message.result as never);
    } else if (message.event === "welcome") {
      remember("token", message.token);
      this.#offered = undefined;
      this.#isWelcome = true;
      for (const { text } of this.#calls.values()) this.#socket!.send(text);
      this.#become("no daemon");
      this.listener.onWelcome(message.board);
    } else if (message.event === "daemon") {
      if (message.isUp && this.#hasMissedNews) this.listener.onNews(null);
      this.#hasMissedNews = true;
      this.#retryMs = RETRY_MIN_MS;
      this.#become(message.isUp ? "up" : "no daemon");
    } else if (message.entries?.length !== 0) this.listener.onNews(message.entries);
  }

  async #onLost(secret: string): Promise<void> {
    this.#socket = undefined;
    this.#isWelcome = false;
    this.#become("no server");
    this.#after(this.#retryMs, () => this.open());
    this.#retryMs = Math.min(2 * this.#retryMs, RETRY_MAX_MS);
    const check = await fetch(CHECK_PATH, { headers: { Authorization: `Bearer ${secret}` } }).catch(() => undefined);
    if (check?.status !== 401) return;
    if (this.#offered === secret) this.#offered = undefined;
    if (recall("token") === secret) remember("token", undefined);
  }

  #after(ms: number, action: () => void): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, ms);
  }

  #become(state: LinkState): void {
    this.state = state;
    this.listener.onState();
  }
}

import type { WebSocket } from "ws";
import { Client, type ClientOptions } from "../../client/client.ts";
import { followFeed } from "../../client/feed.ts";
import { messageOf, RoostError } from "../../protocol/errors.ts";
import { INFLIGHT_MAX, LINE_MAX_REQUEST, SEND_BACKLOG_MAX } from "../../protocol/limits.ts";
import { excerpt } from "../../protocol/text.ts";
import type { News } from "../app/live/news.ts";
import { flowsOf } from "./flows.ts";
import { HEARTBEAT_MS, PAGE_OPS, type PageRequest, type ServerMessage } from "./wire.ts";

/** The first change goes out at once, and those behind it are gathered for this long. */
const GATHER_MS = 20;
const NEWS_MAX = 200;

function parseRequest(text: string): PageRequest | undefined {
  try {
    const request = JSON.parse(text);
    const { id, name, args, key } = request;
    const isWhole = typeof id === "number" && typeof name === "string" && typeof key === "string";
    return isWhole && args && typeof args === "object" ? request : undefined;
  } catch {
    return undefined;
  }
}

/** Serves one page that has shown its secret. It has a connection of its own to the daemon, so its waits end with it. */
export function servePage(socket: WebSocket, options: ClientOptions, welcome: { token: string; board: string }): void {
  const client = new Client({ ...options, persistent: true, revivesOnly: true });
  const flows = flowsOf(client, welcome.board);
  let [unanswered, isAlive] = [0, true];
  let news: News[] | null = [];
  let gathering: ReturnType<typeof setTimeout> | undefined;

  const send = (message: ServerMessage): void => {
    if (socket.bufferedAmount > SEND_BACKLOG_MAX) socket.terminate();
    else if (socket.readyState === socket.OPEN) socket.send(JSON.stringify(message));
  };
  const tell = (): void => {
    gathering = undefined;
    if (news?.length === 0) return;
    send({ event: "news", entries: news });
    news = [];
    gathering = setTimeout(tell, GATHER_MS);
  };
  const hear = (entry: News | null): void => {
    if (entry && news && news.length < NEWS_MAX) news.push(entry);
    else news = null;
    if (gathering === undefined) tell();
  };
  const perform = async ({ name, args, key }: PageRequest): Promise<unknown> => {
    if (unanswered > INFLIGHT_MAX) throw new RoostError("limit", "The page has too many requests under way");
    if (Object.hasOwn(flows, name)) return await flows[name as keyof typeof flows](args as never, key);
    const op = PAGE_OPS.find((op) => op === name);
    if (!op) throw new RoostError("unsupported", `"${excerpt(name, 40)}" is not open to the page`);
    return await client.call(op, args as never, key);
  };

  socket.on("message", (data) => {
    const text = String(data);
    const request = text.length <= LINE_MAX_REQUEST ? parseRequest(text) : undefined;
    if (!request) return socket.close(1008, "That is no request");
    const { id } = request;
    unanswered++;
    perform(request).then(
      (result) => send({ id, result }),
      (error) => send({ id, code: error instanceof RoostError ? error.code : "internal", error: messageOf(error) }),
    ).finally(() => unanswered--);
  });
  // A phone that has left the network closes nothing, so each side listens for the other's heartbeat.
  const heartbeat = setInterval(() => {
    if (!isAlive) return socket.terminate();
    isAlive = false;
    socket.ping();
    send({ event: "news", entries: [] });
  }, HEARTBEAT_MS);
  socket.on("pong", () => isAlive = true).on("error", () => socket.terminate()).on("close", () => {
    clearInterval(heartbeat);
    clearTimeout(gathering);
    client.close();
  });

  send({ event: "welcome", ...welcome });
  followFeed(client, {
    onEntry: ({ kind, why, task, session }) => hear({ kind, why, task, session }),
    onGap: () => hear(null),
  });
  client.on("connect", () => send({ event: "daemon", isUp: true }));
  client.on("disconnect", () => send({ event: "daemon", isUp: false }));
  client.on("failure", () => socket.close(1011, "The daemon cannot be reached"));
}

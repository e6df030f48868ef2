import { createServer, type IncomingMessage, type Server, type ServerResponse, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import { LINE_MAX_REQUEST } from "../../protocol/limits.ts";
import type { Guard } from "./guard.ts";
import type { PageFile } from "./page_files.ts";
import { CHECK_PATH, SOCKET_PATH, SUBPROTOCOL } from "./wire.ts";

/** Open pages. */
export const PAGES_MAX = 32;
/** Connections that have shown no secret. Past it, the oldest makes room, so that idle ones cannot shut the user out. */
export const STRANGERS_MAX = 128;
const IDLE_MS = 10_000;

const SAFETY_HEADERS = {
  "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
    "connect-src 'self'; worker-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
    "require-trusted-types-for 'script'; trusted-types 'none'",
  "Referrer-Policy": "no-referrer",
  "X-Content-Type-Options": "nosniff",
  "X-Frame-Options": "DENY",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
};

const pathOf = ({ url = "" }: IncomingMessage): string => url.split("?", 1)[0]!;

function answer(request: IncomingMessage, response: ServerResponse, guard: Guard, files: Map<string, PageFile>): void {
  const { headers, method } = request;
  const end = (status: number, text: string): void => {
    const own = { "Content-Type": "text/plain; charset=utf-8", "Cache-Control": "no-store", "Connection": "close" };
    response.writeHead(status, { ...SAFETY_HEADERS, ...own }).end(`${text}\n`);
  };
  if (!guard.knowsHost(headers)) return end(403, "roost web does not go by this name. Start it with --origin URL");
  if (headers.origin !== undefined && !guard.knowsOrigin(headers)) return end(403, "Only roost's own page may call");
  const file = files.get(pathOf(request));
  if (!file && !guard.accepts(headers.authorization?.replace(/^Bearer /, "") ?? "")) {
    return end(401, "Open the link that roost web has printed");
  }
  if (headers["transfer-encoding"] || Number(headers["content-length"] ?? 0) > 0) return end(413, "It takes no body");
  if (method !== "GET" && method !== "HEAD") return end(405, "It takes only GET");
  if (!file) return pathOf(request) === CHECK_PATH ? end(200, "The token is good") : end(404, "There is no such file");
  const isZipped = /\bgzip\b/.test(String(headers["accept-encoding"]));
  response.writeHead(200, { ...SAFETY_HEADERS, ...file.headers, ...isZipped && { "Content-Encoding": "gzip" } });
  response.end(isZipped ? file.zipped : file.text);
}

/** Serves the static files to anyone who uses the right name, and hands `onPage` each socket that shows a secret. */
export function createWebServer(
  guard: Guard,
  files: Map<string, PageFile>,
  onPage: (socket: WebSocket) => void,
): Server {
  const server = createServer((request, response) => answer(request, response, guard, files));
  server.headersTimeout = server.requestTimeout = IDLE_MS;
  const sockets = new WebSocketServer({
    noServer: true,
    maxPayload: LINE_MAX_REQUEST,
    handleProtocols: () => SUBPROTOCOL,
  });
  const strangers = new Set<Duplex>();
  let pages = 0;

  server.on("connection", (connection) => {
    strangers.add(connection.once("close", () => strangers.delete(connection)));
    if (strangers.size <= STRANGERS_MAX) return;
    const [oldest] = strangers;
    strangers.delete(oldest!);
    oldest!.destroy();
  });

  const refusalOf = (request: IncomingMessage): number | undefined => {
    const { headers } = request;
    if (!guard.knowsHost(headers) || !guard.knowsOrigin(headers)) return 403;
    if (pages >= PAGES_MAX) return 503;
    const [protocol, secret = ""] = headers["sec-websocket-protocol"]?.split(/\s*,\s*/) ?? [];
    return pathOf(request) === SOCKET_PATH && protocol === SUBPROTOCOL && guard.admits(secret) ? undefined : 401;
  };
  server.on("upgrade", (request, connection, head) => {
    connection.on("error", () => connection.destroy());
    const status = refusalOf(request);
    if (status) {
      connection.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`);
      return;
    }
    strangers.delete(connection);
    sockets.handleUpgrade(request, connection, head, (socket) => {
      pages++;
      onPage(socket.once("close", () => pages--));
    });
  });
  return server;
}

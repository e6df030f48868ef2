/**
 * A link is HTTP/2 on a carrier's stdin and stdout. The outpost is the client, since it is the end that opens streams.
 * A stream begins with a head, which is a line of JSON, and may go on with bytes.
 */
import { Buffer } from "node:buffer";
import http2 from "node:http2";
import type { Socket } from "node:net";
import { Duplex, type Readable, type Writable } from "node:stream";
import { type ErrorCode, messageOf, RoostError } from "../../protocol/errors.ts";

const STREAM_WINDOW_BYTES = 1024 * 1024;
const LINK_WINDOW_BYTES = 16 * STREAM_WINDOW_BYTES;
const HEAD_MAX_BYTES = 64 * 1024 * 1024;
/** Fewer than the daemon has connections, so that one host cannot take them all. */
const STREAMS_MAX = 768;
/** The memory is in MB. */
const OPTIONS = { settings: { initialWindowSize: STREAM_WINDOW_BYTES }, maxSessionMemory: 256 };

export type Channel = "control" | "daemon" | "lend" | "take";

export function joinPipes(input: Readable, output: Writable): Duplex {
  const joined: Duplex = new Duplex({
    read: () => void input.resume(),
    write: (chunk, _, done) => void output.write(chunk, done),
    final: (done) => void output.end(done),
  });
  input.on("data", (chunk) => joined.push(chunk) || input.pause()).on("end", () => joined.destroy());
  for (const pipe of [input, output]) pipe.on("error", () => joined.destroy());
  return joined.on("error", () => {});
}

/** The outpost's end. Gives the function that opens a stream, which throws `unreachable` once the link has closed. */
export function openLink(pipes: Duplex): (channel: Channel) => Duplex {
  const client = http2.connect("http://link", { ...OPTIONS, createConnection: () => pipes as Socket });
  client.on("connect", () => client.setLocalWindowSize(LINK_WINDOW_BYTES)).on("error", () => {});
  client.on("close", () => pipes.destroy());
  pipes.on("close", () => client.destroy());
  return (channel) => {
    if (pipes.destroyed || client.closed || client.destroyed) throw linkClosed();
    return client.request({ ":method": "POST", ":path": `/${channel}` }).on("error", () => {});
  };
}

/** The envoy's end. */
export function acceptLink(pipes: Duplex, onStream: (channel: string, stream: Duplex) => void): void {
  const settings = { ...OPTIONS.settings, maxConcurrentStreams: STREAMS_MAX };
  const server = http2.createServer({ ...OPTIONS, settings });
  server.on("session", (session) => {
    session.setLocalWindowSize(LINK_WINDOW_BYTES);
    session.on("error", () => {}).on("close", () => pipes.destroy());
    pipes.on("close", () => session.destroy());
  });
  server.on("stream", (stream: http2.ServerHttp2Stream, headers) => {
    stream.on("error", () => {}).respond({ ":status": 200 });
    onStream(String(headers[":path"]).slice(1), stream);
  });
  server.emit("connection", pipes);
}

export function linkClosed(): RoostError {
  return new RoostError("unreachable", "The link has closed");
}

export function writeHead(stream: Writable, head: object): void {
  stream.write(`${JSON.stringify(head)}\n`);
}

/** Answers a stream with a refusal, which {@link readAnswer} throws at the other end. */
export function refuse(stream: Duplex, error: unknown): void {
  const code = error instanceof RoostError ? error.code : "internal";
  if (stream.writable) stream.end(`${JSON.stringify({ error: { code, message: messageOf(error) } })}\n`);
  stream.resume();
}

/** Reads one line, and leaves the stream paused with all that follows it. */
export function readLine(stream: Readable): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const stop = (): void => void stream.pause().off("data", onData).off("end", onEnd).off("close", onEnd);
    const onEnd = (): void => {
      stop();
      reject(linkClosed());
    };
    const onData = (chunk: Buffer): void => {
      const end = chunk.indexOf("\n");
      chunks.push(end < 0 ? chunk : chunk.subarray(0, end));
      if (end < 0) return (bytes += chunk.length) > HEAD_MAX_BYTES ? onEnd() : undefined;
      stop();
      if (end + 1 < chunk.length) stream.unshift(chunk.subarray(end + 1));
      resolve(Buffer.concat(chunks).toString());
    };
    if (stream.destroyed || stream.readableEnded) return onEnd();
    stream.on("data", onData).on("end", onEnd).on("close", onEnd).resume();
  });
}

export async function readAnswer<Answer>(stream: Readable): Promise<Answer> {
  const answer: Answer & { error?: { code: ErrorCode; message: string } } = JSON.parse(await readLine(stream));
  if (!answer.error) return answer;
  stream.resume();
  throw new RoostError(answer.error.code, answer.error.message);
}

/** Joins a connection to a stream of a link. The stream is ended rather than cancelled: many cancellations end a link. */
export function splice(connection: Duplex, stream: Duplex): void {
  connection.on("error", () => {}).pipe(stream).pipe(connection);
  connection.on("close", () => {
    stream.unpipe(connection).resume();
    stream.end();
  });
  stream.on("close", () => stream.readableEnded ? connection.end() : connection.destroy());
}

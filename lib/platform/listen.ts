import { createServer } from "node:net";
import { Duplex } from "node:stream";
import { delay } from "./delay.ts";
import { bun } from "./runtime.ts";

const BACKLOG = 4096;
const READ_BYTES = 64 * 1024;

export interface ListenOptions {
  path: string;
  /** Each stream stays writable after its client has half-closed. */
  accept(stream: Duplex): void;
  /** Listening goes on: a shortage of descriptors, say, passes when clients leave. */
  onError(error: unknown): void;
}

/**
 * Listens on a unix socket. Under Deno that is not left to `node:net`, whose listener children inherit there: a keeper
 * would keep a dead daemon's socket open, and clients would wait on it for ever.
 */
export async function listen(options: ListenOptions): Promise<{ close(): void }> {
  if (!bun) return listenUnderDeno(options);
  const { path, accept, onError } = options;
  const server = createServer({ allowHalfOpen: true }, accept);
  await new Promise<void>((resolve, reject) =>
    server.once("error", reject).listen({ path, backlog: BACKLOG }, resolve)
  );
  return server.on("error", onError);
}

function listenUnderDeno({ path, accept, onError }: ListenOptions): { close(): void } {
  const listener = Deno.listen({ transport: "unix", path });
  let isOpen = true;
  (async () => {
    while (isOpen) {
      await listener.accept().then(
        (conn) => accept(duplexOf(conn)),
        (error) => isOpen ? (onError(error), delay(100)) : undefined,
      );
    }
  })();
  return { close: () => (isOpen = false, listener.close()) };
}

function duplexOf(conn: Deno.Conn): Duplex {
  const buffer = new Uint8Array(READ_BYTES);
  const writeAll = async (bytes: Uint8Array): Promise<void> => {
    for (let offset = 0; offset < bytes.length;) offset += await conn.write(bytes.subarray(offset));
  };
  return new Duplex({
    read() {
      conn.read(buffer).then(
        (length) => this.push(length === null ? null : buffer.slice(0, length)),
        (error) => this.destroy(error),
      );
    },
    write: (bytes, _encoding, done) => void writeAll(bytes).then(() => done(), done),
    destroy(error, done) {
      conn.close();
      done(error);
    },
  });
}

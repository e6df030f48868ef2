import { delay } from "./delay.ts";
import { bun } from "./runtime.ts";

const SLICE_BYTES = 64 * 1024;

/** One end of a duplex byte stream. It buffers next to nothing, so its owner knows what its peer has left unread. */
export interface ByteStream {
  /** Returns how many bytes were taken. If not all, `onDrain` follows when more may be. */
  write(bytes: Uint8Array): number;
  pause(): void;
  resume(): void;
  /** Lets the peer read what was written. */
  close(): void;
  /** Closes without waiting for a peer that does not read. */
  abort(): void;
}

export interface StreamListener {
  /** The chunk is valid only during the call. */
  onData(chunk: Uint8Array): void;
  /** The peer has sent all that it will. The stream can still be written. */
  onEnd(): void;
  onDrain(): void;
  onClose(): void;
}

export interface ListenOptions {
  path: string;
  /** Returns nothing if it has closed the stream. */
  accept(stream: ByteStream): StreamListener | undefined;
  /** Listening goes on: a shortage of descriptors, say, passes when clients leave. */
  onError(error: unknown): void;
}

/**
 * Listens on a unix socket, by each runtime's own call. In the binary `node:net` would add half again to the cost of a
 * request. Under Deno children inherit its listener, so a keeper would hold a dead daemon's socket open.
 */
export function listen(options: ListenOptions): { close(): void } {
  return bun ? listenUnderBun(options) : listenUnderDeno(options);
}

function listenUnderBun({ path, accept }: ListenOptions): { close(): void } {
  const server = bun!.listen<StreamListener>({
    unix: path,
    allowHalfOpen: true,
    socket: {
      open(socket) {
        socket.data = accept({
          write: (bytes) => {
            const written = socket.write(bytes);
            if (written < 0) queueMicrotask(() => socket.close());
            return Math.max(0, written);
          },
          pause: () => socket.pause(),
          resume: () => socket.resume(),
          close: () => socket.close(),
          // With unread bytes in both directions, `close` keeps the descriptor open for over ten seconds.
          abort: () => socket.terminate(),
        });
      },
      data: (socket, chunk) => socket.data?.onData(chunk),
      end: (socket) => socket.data?.onEnd(),
      drain: (socket) => socket.data?.onDrain(),
      close: (socket) => socket.data?.onClose(),
      error: (socket) => socket.close(),
    },
  });
  return { close: () => server.stop() };
}

function listenUnderDeno({ path, accept, onError }: ListenOptions): { close(): void } {
  const listener = Deno.listen({ transport: "unix", path });
  let isOpen = true;
  const onFailure = (error: unknown): Promise<void> | undefined => {
    if (!isOpen) return undefined;
    onError(error);
    return delay(100);
  };
  (async () => {
    while (isOpen) await listener.accept().then((conn) => void serveConn(conn, accept), onFailure);
  })();
  return {
    close: () => {
      isOpen = false;
      listener.close();
    },
  };
}

async function serveConn(conn: Deno.Conn, accept: ListenOptions["accept"]): Promise<void> {
  let writing: Promise<void> | undefined;
  let paused: PromiseWithResolvers<void> | undefined;
  let isClosed = false;
  const close = (): void => {
    if (isClosed) return;
    isClosed = true;
    // A write here is asynchronous, and the last one gets a moment to finish.
    Promise.race([writing, delay(1000)]).then(() => conn.close());
    paused?.resolve();
    queueMicrotask(() => listener?.onClose());
  };
  const writeAll = async (bytes: Uint8Array): Promise<void> => {
    for (let offset = 0; offset < bytes.length;) offset += await conn.write(bytes.subarray(offset));
  };
  const listener: StreamListener | undefined = accept({
    write(bytes) {
      if (writing || isClosed) return 0;
      const slice = bytes.subarray(0, SLICE_BYTES);
      writing = writeAll(slice).then(() => {
        writing = undefined;
        listener?.onDrain();
      }, close);
      return slice.length;
    },
    pause: () => void (paused ??= Promise.withResolvers()),
    resume: () => {
      paused?.resolve();
      paused = undefined;
    },
    close,
    abort: close,
  });
  const buffer = new Uint8Array(SLICE_BYTES);
  while (!isClosed) {
    const length = await conn.read(buffer).catch(close);
    if (length === null) return listener?.onEnd();
    if (length && !isClosed) listener?.onData(buffer.subarray(0, length));
    await paused?.promise;
  }
}

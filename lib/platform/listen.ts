import { closeOnExec, peerOf } from "./libc.ts";
import { bun, fdOf } from "./runtime.ts";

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
  /** The process at the other end, as {@link peerOf} gives it. */
  peerPid(): number | undefined;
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

/** Listens on a unix socket. The binary uses Bun's own call, since `node:net` would add half again to the cost of a request. */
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
          peerPid: () => peerOf(socket.fd),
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
  const { createServer } = process.getBuiltinModule("node:net");
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    closeOnExec(fdOf(socket));
    const listener = accept({
      write(bytes) {
        if (socket.writableNeedDrain || !socket.writable) return 0;
        // The socket keeps the bytes until it has sent them, and the caller may reuse its own.
        const slice = Uint8Array.from(bytes.subarray(0, SLICE_BYTES));
        socket.write(slice, () => listener?.onDrain());
        return slice.length;
      },
      pause: () => socket.pause(),
      resume: () => socket.resume(),
      close: () => socket.destroySoon(),
      abort: () => socket.destroy(),
      peerPid: () => peerOf(fdOf(socket)),
    });
    socket.on("error", () => {}).on("data", (chunk: Uint8Array) => listener?.onData(chunk))
      .on("end", () => listener?.onEnd()).on("drain", () => listener?.onDrain()).on("close", () => listener?.onClose());
  });
  server.on("error", onError).listen(path);
  // A keeper would otherwise hold a dead daemon's socket open.
  closeOnExec(fdOf(server));
  return { close: () => void server.close() };
}

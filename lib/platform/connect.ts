import { bun, type BunSocket, fdOf } from "./runtime.ts";

/** The writing half of a duplex byte stream. */
export interface Link {
  write(text: string): void;
  close(): void;
  /** Undefined once the socket is closed. */
  fd(): number | undefined;
}

/** The reading half. A chunk is valid only during the call. */
export interface LinkListener {
  onData(chunk: Uint8Array): void;
  onClose(): void;
}

/** Connects to a unix socket. The binary uses Bun's own call, since loading `node:net` takes longer than a request. */
export function connect(path: string, listener: LinkListener): Promise<Link> {
  return bun ? connectNatively(path, listener) : connectThroughNode(path, listener);
}

async function connectNatively(path: string, { onData, onClose }: LinkListener): Promise<Link> {
  const encoder = new TextEncoder();
  // Bun's sockets do not buffer: what the kernel does not take waits here for `drain`.
  const unsent: Uint8Array[] = [];
  const flush = (socket: BunSocket): void => {
    for (let bytes = unsent[0]; bytes; bytes = unsent[0]) {
      const written = Math.max(0, socket.write(bytes));
      if (written < bytes.length) return void (unsent[0] = bytes.subarray(written));
      unsent.shift();
    }
  };
  const socket = await bun!.connect({
    unix: path,
    socket: { data: (_, chunk) => onData(chunk), drain: flush, close: onClose, error: () => {} },
  });
  return {
    write: (text) => void (unsent.push(encoder.encode(text)) === 1 && flush(socket)),
    close: () => socket.end(),
    fd: () => socket.fd,
  };
}

async function connectThroughNode(path: string, { onData, onClose }: LinkListener): Promise<Link> {
  const socket = (await import("node:net")).connect(path);
  await new Promise((resolve, reject) => socket.once("connect", resolve).on("error", reject));
  socket.on("data", onData).on("close", onClose);
  return {
    write: (text) => void socket.write(text),
    close: () => void socket.destroy(),
    fd: () => socket.destroyed ? undefined : fdOf(socket),
  };
}

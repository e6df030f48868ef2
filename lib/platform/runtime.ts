/** The few parts of Bun's global that roost uses, declared here so that no Bun package is needed to check types. */

const ONE_SHOT_MS = 20;

export interface BunSocket {
  fd: number;
  write(bytes: Uint8Array): number;
  end(): void;
}

interface BunServerSocket<Data> extends BunSocket {
  data: Data | undefined;
  pause(): void;
  resume(): void;
  close(): void;
  terminate(): void;
}

interface BunGlobal {
  listen<Data>(options: {
    unix: string;
    allowHalfOpen: boolean;
    socket:
      & Record<"open" | "end" | "drain" | "close" | "error", (socket: BunServerSocket<Data>) => void>
      & { data(socket: BunServerSocket<Data>, chunk: Uint8Array): void };
  }): { stop(): void };
  main: string;
  /** The files that were compiled into the binary. */
  embeddedFiles: (Blob & { name: string })[];
  build(options: object): Promise<{ outputs: (Blob & { path: string; kind: string })[] }>;
  gc(isSynchronous: boolean): void;
  unsafe: { setJITPolicy(scale: number): void };
  connect(options: {
    unix: string;
    socket: {
      data(socket: BunSocket, chunk: Uint8Array): void;
      drain(socket: BunSocket): void;
      close(): void;
      error(): void;
    };
  }): Promise<BunSocket>;
  file(pathOrFd: string | number): { stream(): ReadableStream<Uint8Array>; stat(): Promise<{ uid: number }> };
}

/** Set in the compiled binary; undefined under Deno. */
export const bun: BunGlobal | undefined = (globalThis as { Bun?: BunGlobal }).Bun;

/** Only `node:net` shows a socket's descriptor under Deno, in a field that it does not document. */
export function fdOf(owner: object): number {
  return (owner as { _handle: { fd: number } })._handle.fd;
}

/** Frees what is unreachable, now. Deno has no call for this, and keeps its own pace. */
export function collectGarbage(): void {
  bun?.gc(true);
}

/** Gives the JIT, which the binary starts with held back, its usual thresholds if the process outlasts a one-shot call. */
export function releaseJitSoon(): void {
  if (bun) setTimeout(bun.unsafe.setJITPolicy, ONE_SHOT_MS, 1);
}

import { bun } from "./runtime.ts";

/** The few system calls that neither runtime offers. Only Linux has `prctl`, and only macOS needs the last three. */
export interface Libc {
  prctl(option: number, value: number, a: number, b: number, c: number): number;
  waitpid(pid: number, status: null, options: number): number;
  getsockopt(fd: number, level: number, option: number, value: Int32Array, length: Int32Array): number;
  sigaction(signal: number, action: null, previous: Int32Array): number;
  /** These two take a variable number of arguments, of which only the fixed ones can be passed on every processor. */
  ioctl(fd: number, request: number): number;
  fcntl(fd: number, command: number): number;
  getsid(pid: number): number;
  pipe(fds: Int32Array): number;
}

const IS_LINUX = process.platform === "linux";
const SIGNATURES = {
  ...IS_LINUX && { prctl: ["i32", "u32", "u32", "u32", "u32"] },
  waitpid: ["i32", "pointer", "i32"],
  getsockopt: ["i32", "i32", "i32", bun ? "pointer" : "buffer", bun ? "pointer" : "buffer"],
  ioctl: ["i32", "u32"],
  sigaction: ["i32", "pointer", bun ? "pointer" : "buffer"],
  ...!IS_LINUX && { fcntl: ["i32", "i32"], getsid: ["i32"], pipe: [bun ? "pointer" : "buffer"] },
};
const LIBRARY = IS_LINUX ? "libc.so.6" : "/usr/lib/libSystem.B.dylib";

let loaded: Libc | undefined;

export function libc(): Libc {
  const table = (declare: (types: readonly string[]) => object): never =>
    Object.fromEntries(Object.entries(SIGNATURES).map(([name, types]) => [name, declare(types)])) as never;
  if (loaded) return loaded;
  if (!bun) {
    const { symbols } = Deno.dlopen(LIBRARY, table((parameters) => ({ parameters, result: "i32" })));
    return loaded = symbols as unknown as Libc;
  }
  const { dlopen } = process.getBuiltinModule("bun:ffi") as { dlopen(name: string, table: never): { symbols: Libc } };
  return loaded = dlopen(LIBRARY, table((args) => ({ args, returns: "i32" }))).symbols;
}

/** The process that connected to a unix socket. 0 if it is in another namespace, and undefined if nobody can tell. */
export function peerOf(fd: number): number | undefined {
  // Linux gives the pid, the uid and the gid for SO_PEERCRED, and macOS the pid for LOCAL_PEERPID.
  const [level, option, value] = IS_LINUX ? [1, 17, new Int32Array(3)] : [0, 2, new Int32Array(1)];
  return libc().getsockopt(fd, level, option, value, Int32Array.of(value.byteLength)) === 0 ? value[0] : undefined;
}

/** Keeps the programs that this process starts from inheriting a descriptor. */
export function closeOnExec(fd: number): void {
  libc().ioctl(fd, IS_LINUX ? 0x5451 : 0x20006601);
}

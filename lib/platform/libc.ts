import process from "node:process";
import { bun } from "./runtime.ts";

/** The few system calls that neither runtime offers. Linux only. */
export interface Libc {
  prctl(option: number, value: number, a: number, b: number, c: number): number;
  waitpid(pid: number, status: null, options: number): number;
}

const SIGNATURES = {
  prctl: ["i32", "u32", "u32", "u32", "u32"],
  waitpid: ["i32", "pointer", "i32"],
} as const;

let loaded: Libc | undefined;

export function libc(): Libc {
  const table = (declare: (types: readonly string[]) => object): never =>
    Object.fromEntries(Object.entries(SIGNATURES).map(([name, types]) => [name, declare(types)])) as never;
  if (loaded) return loaded;
  if (!bun) {
    const { symbols } = Deno.dlopen("libc.so.6", table((parameters) => ({ parameters, result: "i32" })));
    return loaded = symbols as unknown as Libc;
  }
  const { dlopen } = process.getBuiltinModule("bun:ffi") as { dlopen(name: string, table: never): { symbols: Libc } };
  return loaded = dlopen("libc.so.6", table((args) => ({ args, returns: "i32" }))).symbols;
}

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { errnoOf } from "../protocol/errors.ts";
import { psTable } from "./ps_table.ts";

/** A process, told from any later one that gets its pid. */
export interface ProcessId {
  pid: number;
  start: string;
}

export interface ProcessEntry extends ProcessId {
  /** The name of its program, without a folder. */
  name: string;
  parent: number;
  /** The leader of its session. */
  leader: number;
}

export interface ProcessTable {
  /** Undefined for a process that is gone or only waits to be reaped. */
  read(pid: number): ProcessEntry | undefined;
  readAll(): ProcessEntry[];
  /** All processes, each with whether it was started with this `NAME=value`. */
  readMarked(mark: string): (ProcessEntry & { isMarked: boolean })[];
  /** Its children, those that only wait to be reaped included where the system tells of them. */
  childrenOf(pid: number): number[];
  /** Whether the process was started with this `NAME=value`. */
  carries(pid: number, mark: string): boolean;
}

let bootId: string | undefined;
let hasChildrenFiles: boolean | undefined;

/** Throws on a shortage, such as of descriptors, which must not be taken for the process's death. */
function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch (error) {
    if (["EMFILE", "ENFILE", "ENOMEM"].includes(errnoOf(error) ?? "")) throw error;
    return "";
  }
}

/** What `read` finds under `/proc`, or nothing if the process has ended or has closed the file meanwhile. */
export function orNothing<Item>(read: () => Item[]): Item[] {
  try {
    return read();
  } catch {
    return [];
  }
}

const procTable: ProcessTable = {
  read(pid) {
    const stat = readProc(pid, "stat");
    // The name in brackets may hold anything, so the fields are counted from its end.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    // A process shows as a zombie from when its first thread has ended, while its others may still run.
    if (!stat || (/[ZX]/.test(fields[0]!) && Number(fields[17]) <= 1)) return undefined;
    bootId ??= readFileSync("/proc/sys/kernel/random/boot_id", "latin1").slice(0, 8);
    const name = stat.slice(stat.indexOf("(") + 1, stat.lastIndexOf(")"));
    return { pid, name, parent: Number(fields[1]), leader: Number(fields[3]), start: `${bootId}:${fields[19]}` };
  },
  readAll: () => readdirSync("/proc").flatMap((name) => (Number(name) && procTable.read(Number(name))) || []),
  readMarked: (mark) =>
    procTable.readAll().map((entry) => ({ ...entry, isMarked: procTable.carries(entry.pid, mark) })),
  childrenOf(pid) {
    // A kernel may be built without these files.
    if (!(hasChildrenFiles ??= existsSync("/proc/thread-self/children"))) {
      return procTable.readAll().filter(({ parent }) => parent === pid).map((child) => child.pid);
    }
    return orNothing(() => readdirSync(`/proc/${pid}/task`))
      .flatMap((thread) => readProc(pid, `task/${thread}/children`).split(" ").filter(Boolean).map(Number));
  },
  carries: (pid, mark) => `\0${readProc(pid, "environ")}`.includes(`\0${mark}\0`),
};

export const processTable: ProcessTable = process.platform === "linux" ? procTable : psTable;

/** The live process with this pid, if any. */
export function identify(pid: number): ProcessId | undefined {
  const entry = processTable.read(pid);
  return entry && { pid, start: entry.start };
}

export function isAlive({ pid, start }: ProcessId): boolean {
  return processTable.read(pid)?.start === start;
}

/** Signals the process unless it is gone, or its pid now belongs to another. */
export function signal(target: ProcessId, name: NodeJS.Signals): void {
  if (isAlive(target)) trySignal(target.pid, name);
}

/** Whether the signal reached a process. Signal 0 only asks; a negative pid names a group. */
export function trySignal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

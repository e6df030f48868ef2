/** The process table of macOS, which has no `/proc`. */
import { errnoOf } from "../protocol/errors.ts";
import { libc } from "./libc.ts";
import type { ProcessEntry, ProcessTable } from "./processes.ts";

/** With every process's environment, the table is far larger than the 1 MiB that a child may print by default. */
const OUTPUT_MAX_BYTES = 256 * 1024 * 1024;
/** A start time is five words. */
const ROW = /^ *(\d+) +(\d+) +(\d+) +([^Z\s]\S*) +(\S+) +((?:\S+ +){4}\d{4}) +(.*)$/gm;

export interface PsEntry extends ProcessEntry {
  hasTerminal: boolean;
  /** The last column that was asked for. */
  text: string;
}

function readRows(selection: string[], lastColumn: "ucomm" | "command"): PsEntry[] {
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const args = [...selection, "-o", `pid=,ppid=,pgid=,state=,tty=,lstart=,${lastColumn}=`];
  const env = { LC_ALL: "C", TZ: "UTC" };
  const { stdout, error } = spawnSync("/bin/ps", args, { encoding: "latin1", env, maxBuffer: OUTPUT_MAX_BYTES });
  // `ps` is setuid, so no sandbox may run it. Any other failure must not be taken for the processes' death.
  if (errnoOf(error) === "EPERM") return [];
  if (error) throw error;
  return [...stdout.matchAll(ROW)].map(([, pid, parent, group, _state, terminal, start, text]) => {
    const session = libc().getsid(Number(pid));
    return {
      pid: Number(pid),
      parent: Number(parent),
      leader: session > 0 ? session : Number(group),
      start: start!.replace(/ +/g, " "),
      name: lastColumn === "ucomm" ? text!.trim() : text!.split(" ", 1)[0]!.split("/").at(-1)!,
      hasTerminal: !terminal!.startsWith("?"),
      text: text!,
    };
  });
}

/** Every process, with its command line and then its environment as `text`. The system's own programs hide the latter. */
export function readWithEnvironments(): PsEntry[] {
  return readRows(["-axEww"], "command");
}

const shows = ({ text }: PsEntry, mark: string): boolean => `${text} `.includes(` ${mark} `);

export const psTable: ProcessTable = {
  read: (pid) => readRows(["-p", String(pid)], "ucomm")[0],
  readAll: () => readRows(["-ax"], "ucomm"),
  readMarked: (mark) => readWithEnvironments().map((entry) => ({ ...entry, isMarked: shows(entry, mark) })),
  childrenOf: (pid) => psTable.readAll().filter(({ parent }) => parent === pid).map((child) => child.pid),
  carries: (pid, mark) => readRows(["-Eww", "-p", String(pid)], "command").some((entry) => shows(entry, mark)),
};

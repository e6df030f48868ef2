/** Which TCP ports the descendants of a process listen on. */
import { execFile } from "node:child_process";
import { readdirSync, readlinkSync } from "node:fs";
import { readFile } from "node:fs/promises";
import process from "node:process";
import { readIfPresent } from "./files.ts";
import { membersOf } from "./process_tree.ts";
import { identify, orNothing, processTable } from "./processes.ts";

export interface ListenerFinder {
  /** How long to rest between looks, given what one costs. */
  pauseMs: number;
  /** For each process, the ports that its descendants listen on. A port that an earlier look gave may be left out. */
  look(roots: number[]): Promise<number[][]>;
  /** Whether the system might have chosen this port, for a program that asked for any. */
  isEphemeral(port: number): boolean;
}

export function listenerFinder(): ListenerFinder {
  return process.platform === "linux" ? new ProcFinder() : lsofFinder;
}

/** A socket may be caught between its making and its `listen`, so it is looked up more than once. */
const LOOKUPS = 2;

class ProcFinder implements ListenerFinder {
  readonly pauseMs = 50;
  /** How often each socket has been looked up. The kernel's table takes 10 ms to read, so it is read only for new ones. */
  #lookups = new Map<string, number>();

  async look(roots: number[]): Promise<number[][]> {
    const sockets = roots.map((root) => descendantsOf(root).flatMap(socketsOf));
    this.#lookups = new Map(sockets.flat().map((socket) => [socket, (this.#lookups.get(socket) ?? 0) + 1]));
    const ports = this.#lookups.values().some((count) => count <= LOOKUPS) ? await readListeningSockets() : undefined;
    return sockets.map((own) => own.flatMap((socket) => ports?.get(socket) ?? []));
  }

  isEphemeral(port: number): boolean {
    const [low = 0, high = 0] = (readIfPresent("/proc/sys/net/ipv4/ip_local_port_range") ?? "").split(/\s+/).map(
      Number,
    );
    return port >= low && port <= high;
  }
}

function descendantsOf(pid: number): number[] {
  return processTable.childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child)]);
}

function socketsOf(pid: number): string[] {
  const folder = `/proc/${pid}/fd`;
  return orNothing(() => readdirSync(folder)).flatMap((fd) => orNothing(() => [readlinkSync(`${folder}/${fd}`)]))
    .filter((target) => target.startsWith("socket:"));
}

async function readListeningSockets(): Promise<Map<string, number>> {
  // A kernel without IPv6 lacks the second file.
  const tables = await Promise.all(
    ["tcp", "tcp6"].map((name) => readFile(`/proc/net/${name}`, "latin1").catch(() => "")),
  );
  // The columns are the local address, the remote one, the state (0A is LISTEN), five more and the inode.
  const rows = tables.join("").matchAll(/^ *\d+: \w+:(\w{4}) \S+ 0A(?: +\S+){5} +(\d+)/gm);
  return new Map(rows.map(([, port, inode]) => [`socket:[${inode}]`, parseInt(port!, 16)]));
}

const lsofFinder: ListenerFinder = {
  pauseMs: 500,
  async look(roots) {
    const output = await new Promise<string>((resolve) =>
      // lsof exits 1 when it finds nothing, so only its output counts.
      execFile("/usr/sbin/lsof", ["-wnP", "-iTCP", "-sTCP:LISTEN", "-Fpn"], (_error, output) => resolve(output))
    );
    const portsByPid = new Map(
      output.split(/^p/m).map((
        fields,
      ) => [parseInt(fields), [...fields.matchAll(/^n.*:(\d+)$/gm)].map(([, port]) => Number(port))]),
    );
    return roots.map((root) =>
      membersOf({ roots: [identify(root) ?? []].flat() }).flatMap(({ pid }) => portsByPid.get(pid) ?? [])
    );
  },
  isEphemeral: (port) => port >= 49_152,
};

/** Which TCP ports the descendants of a process listen on. */
import { readlinkSync } from "node:fs";
import { readIfPresent } from "./files.ts";
import { membersOf } from "./process_tree.ts";
import { identify, orNothing, processTable } from "./processes.ts";
import { readTcpTable, socketsOf } from "./tcp_table.ts";

export interface ListenerFinder {
  /** How long to rest between looks, given what one costs. */
  pauseMs: number;
  /** For each process, the ports that its descendants listen on. A port that an earlier look gave may be left out. */
  look(roots: number[]): Promise<number[][]>;
}

/** Whether the system might have chosen this port, for a program that asked for any. */
export function isEphemeral(port: number): boolean {
  if (process.platform !== "linux") return port >= 49_152;
  const [low = 0, high = 0] = (readIfPresent("/proc/sys/net/ipv4/ip_local_port_range") ?? "").split(/\s+/).map(Number);
  return port >= low && port <= high;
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
    const families = roots.map(descendantsOf);
    const sockets = families.map((pids) => pids.flatMap(socketsOf));
    this.#lookups = new Map(sockets.flat().map((socket) => [socket, (this.#lookups.get(socket) ?? 0) + 1]));
    const ports = this.#lookups.values().some((count) => count <= LOOKUPS)
      ? await readListeningSockets(families.flat())
      : undefined;
    return sockets.map((own) => own.flatMap((socket) => ports?.get(socket) ?? []));
  }
}

function descendantsOf(pid: number): number[] {
  return processTable.childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child)]);
}

/** By socket, the ports that listen in the networks of `pids`. A check may have a network of its own. */
async function readListeningSockets(pids: number[]): Promise<Map<string, number>> {
  const networks = new Map(
    pids.flatMap((pid) => orNothing(() => [[readlinkSync(`/proc/${pid}/ns/net`), pid] as const])),
  );
  // The process may end before its table is read, unlike this one.
  networks.set(readlinkSync("/proc/self/ns/net"), process.pid);
  const tables = await Promise.all(networks.values().map(readTcpTable));
  return new Map(tables.flatMap(({ listeners }) => listeners.map(({ socket, port }) => [socket, port])));
}

const lsofFinder: ListenerFinder = {
  pauseMs: 500,
  async look(roots) {
    const byPid = Map.groupBy((await readTcpTable()).listeners, ({ pid }) => pid);
    return roots.map((root) =>
      membersOf({ roots: [identify(root) ?? []].flat() }).flatMap(({ pid }) => byPid.get(pid) ?? []).map(({ port }) =>
        port
      )
    );
  },
};

/** The machine's TCP servers, and which of them have had clients. */
import { execFile } from "node:child_process";
import { readdirSync, readlinkSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { readIfPresent } from "./files.ts";
import { orNothing } from "./processes.ts";

export interface Listener {
  /** Tells it from a later one on the same port. On Linux it is what {@link socketsOf} gives. */
  socket: string;
  port: number;
  /** Only macOS tells. */
  pid?: number;
}

export interface TcpTable {
  listeners: Listener[];
  /**
   * The ports at the other end of the connections to `port` that are open, or were closed lately: the system remembers
   * one for 30 to 60 s. Undefined if it does not tell.
   */
  clientsOf(port: number): Promise<number[] | undefined>;
}

/** @param pid On Linux, a process of the network to read, if that is not this one's. */
export function readTcpTable(pid?: number): Promise<TcpTable> {
  return process.platform === "linux" ? tableFromProc(pid) : tableFromLsof();
}

async function tableFromProc(pid: number | "self" = "self"): Promise<TcpTable> {
  // A kernel without IPv6 lacks the second file.
  const files = ["tcp", "tcp6"].map((name) => readFile(`/proc/${pid}/net/${name}`, "latin1").catch(() => ""));
  // The columns are the local address, the remote one, the state (0A is LISTEN), five more and the inode.
  const rows = (await Promise.all(files)).join("").matchAll(
    /^ *\d+: \w+:(\w{4}) \w+:(\w{4}) (\w\w)(?: +\S+){5} +(\d+)/gm,
  );
  const [listeners, connected] = [[] as Listener[], [] as Connection[]];
  for (const [, local, remote, state, inode] of rows) {
    if (state === "0A") listeners.push({ socket: `socket:[${inode}]`, port: parseInt(local!, 16) });
    else connected.push([parseInt(local!, 16), parseInt(remote!, 16)]);
  }
  return { listeners, clientsOf: (port) => Promise.resolve(peersOf(port, connected)) };
}

/** The ports at its two ends. */
type Connection = [number, number];

function peersOf(port: number, connections: Connection[]): number[] {
  return connections.filter((ends) => ends.includes(port)).map(([local, remote]) => local === port ? remote : local);
}

async function tableFromLsof(): Promise<TcpTable> {
  const output = await outputOf("/usr/sbin/lsof", ["-wnP", "-iTCP", "-sTCP:LISTEN", "-Fpn"]);
  const listeners = output.split(/^p/m).flatMap((fields) => {
    const pid = parseInt(fields);
    return [...fields.matchAll(/^n.*:(\d+)$/gm)].map(([, port]) => ({
      socket: `${pid} ${port}`,
      port: Number(port),
      pid,
    }));
  });
  let connections: Promise<string> | undefined;
  const clientsOf = async (port: number): Promise<number[] | undefined> => {
    const rows = await (connections ??= outputOf("/usr/sbin/netstat", ["-anp", "tcp"]));
    if (!/^tcp/m.test(rows)) return undefined;
    // An address is written as 127.0.0.1.3000, and a listener's other end as *.*.
    const ends = [...rows.matchAll(/^tcp.* \S+\.(\d+) +\S+\.(\d+) /gm)];
    return peersOf(port, ends.map(([, local, remote]) => [Number(local), Number(remote)]));
  };
  return { listeners, clientsOf };
}

/** lsof exits 1 when it finds nothing, so only the output counts. */
function outputOf(program: string, args: string[]): Promise<string> {
  return new Promise((resolve) => execFile(program, args, { maxBuffer: 1 << 26 }, (_error, output) => resolve(output)));
}

/** How many connections all servers of the machine have accepted. Only Linux tells, in a hundredth of the table's time. */
export function countAccepted(): number | undefined {
  if (process.platform !== "linux") return undefined;
  const [names, values] = (readIfPresent("/proc/net/snmp")?.match(/^Tcp:.*/gm) ?? []).map((row) => row.split(" "));
  const count = values?.[names!.indexOf("PassiveOpens")];
  return count === undefined ? undefined : Number(count);
}

/** The sockets that a process has open, on Linux. */
export function socketsOf(pid: number): string[] {
  const folder = `/proc/${pid}/fd`;
  return orNothing(() => readdirSync(folder)).flatMap((fd) => orNothing(() => [readlinkSync(`${folder}/${fd}`)]))
    .filter((target) => target.startsWith("socket:"));
}

/** By socket, which of `pids` holds each listener. */
export function holdersOf(listeners: Listener[], pids: number[]): Map<string, number> {
  if (process.platform === "linux") {
    return new Map(pids.flatMap((pid) => socketsOf(pid).map((socket) => [socket, pid])));
  }
  return new Map(listeners.flatMap(({ socket, pid }) => pids.includes(pid!) ? [[socket, pid!]] : []));
}

/** Notices the servers of workers, setups and reviewers, which could answer a check or have the port that it needs. */
import { usersOfFolder } from "../../platform/folder_user.ts";
import type { Home } from "../../platform/home.ts";
import { guardOf } from "../../platform/port_block.ts";
import { membersOf } from "../../platform/process_tree.ts";
import type { ProcessEntry } from "../../platform/processes.ts";
import { countAccepted, holdersOf, type Listener, readTcpTable, type TcpTable } from "../../platform/tcp_table.ts";
import type { ClientLog } from "./client_log.ts";
import type { Run } from "./port_watch.ts";

/** While no server of the machine accepts a connection, none can have answered a check, and looks can be rare. */
const QUIET_PAUSE_MS = 500;
/** After a look comes a rest of this many times its length. */
const REST_FACTOR = 4;

/** A server that is not a check's own. */
export interface Rival extends Listener {
  /** Whether it had one that may have come while the check ran. */
  hadClient: boolean;
  /** Whether it belongs to roost, and so ends with an attempt or a review. */
  isRoosts: boolean;
}

/** A process of roost's, with the check that it is a part of, if it is of this clerk's. */
type Owner = { pid: number; check?: Run } | "an outsider";

export class RivalWatch {
  /** By socket. */
  #owners = new Map<string, Owner>();
  #last = { accepted: undefined as number | undefined, at: 0, tookMs: 0 };

  /** @param runs Those that are under way. */
  constructor(
    private readonly home: Home,
    private readonly clients: ClientLog,
    private readonly runs: ReadonlySet<Run>,
  ) {}

  async lookIfDue(): Promise<void> {
    const { accepted, at, tookMs } = this.#last;
    const pauseMs = accepted !== undefined && accepted === countAccepted() ? QUIET_PAUSE_MS : tookMs * REST_FACTOR;
    if (performance.now() - at >= Math.min(pauseMs, QUIET_PAUSE_MS)) await this.look([...this.runs]);
  }

  /** Adds roost's servers to the rivals of `runs`, and the outsiders' to those of a run that has ended. */
  async look(runs: Run[]): Promise<void> {
    const [accepted, startedAt] = [countAccepted(), performance.now()];
    const table = await readTcpTable();
    for (const [listener, owner] of await this.#ownersIn(table)) {
      const isRoosts = owner !== "an outsider";
      for (const run of runs) {
        // The checks of one pool are kept from each other's ports by taking turns.
        if (isRoosts && owner.check?.ticket.pool === run.ticket.pool) continue;
        if (!isRoosts && (this.runs.has(run) || !run.saysAddressIsInUse)) continue;
        const hadClient = run.rivals.get(listener.socket)?.hadClient ||
          await this.clients.latestOf(table, listener) >= run.startedAt;
        run.rivals.set(listener.socket, { ...listener, ...isRoosts && { pid: owner.pid }, isRoosts, hadClient });
      }
    }
    this.#last = { accepted, at: performance.now(), tookMs: performance.now() - startedAt };
  }

  async #ownersIn({ listeners }: TcpTable): Promise<[Listener, Owner][]> {
    const ports = new Set(listeners.map(({ port }) => port));
    // A block's ports are its holder's alone.
    const open = listeners.filter(({ port }) => !ports.has(guardOf(port) ?? 0));
    const known = this.#owners;
    const unknown = open.filter(({ socket }) => !known.has(socket));
    const found = unknown.length > 0 ? await this.#identify(unknown, listeners) : known;
    const owned = open.map((listener): [Listener, Owner] => [
      listener,
      known.get(listener.socket) ?? found.get(listener.socket)!,
    ]);
    this.#owners = new Map(owned.map(([{ socket }, owner]) => [socket, owner]));
    return owned;
  }

  async #identify(unknown: Listener[], all: Listener[]): Promise<Map<string, Owner>> {
    const members = new Map(
      membersOf({ roots: [], mark: `ROOST_HOME=${this.home.folder}` }).map((one) => [one.pid, one]),
    );
    const holders = holdersOf(all, [...members.keys()]);
    const checks = new Map([...this.runs].map((run) => [run.pid, run]));
    // A worker's keeper is known by its block of ports, and on Linux it adopts whatever the worker leaves behind.
    const keepers = new Set(all.filter(({ port }) => guardOf(port) === port).map(({ socket }) => holders.get(socket)));
    const ownerOf = async (pid: number): Promise<Owner> => {
      for (let at: ProcessEntry | undefined = members.get(pid); at; at = members.get(at.parent)) {
        const check = checks.get(at.pid) ?? checks.get(at.leader);
        if (check || keepers.has(at.pid) || at.parent === process.pid) return { pid, check };
      }
      return (await usersOfFolder(this.home.checkouts, undefined, [pid])).length > 0 ? { pid } : "an outsider";
    };
    const owners = new Map<string, Owner>();
    for (const { socket } of unknown) {
      owners.set(socket, holders.has(socket) ? await ownerOf(holders.get(socket)!) : "an outsider");
    }
    return owners;
  }
}

/** Those of `rivals` whose processes run in `folder`. */
export async function servingFrom(folder: string, rivals: Rival[]): Promise<Rival[]> {
  if (rivals.length === 0) return [];
  const holders = holdersOf(rivals, (await usersOfFolder(folder)).map(({ pid }) => pid));
  return rivals.filter(({ socket }) => holders.has(socket));
}

import type { Listener, TcpTable } from "../../platform/tcp_table.ts";

/** Remembers when each server's connections were first seen. One that was there before a check began is not the check's. */
export class ClientLog {
  /** By the server's socket, and then by the client's port. */
  readonly #firstSeen = new Map<string, Map<number, number>>();

  /** When the newest of the server's connections in `table` was first seen, by `performance.now()`. */
  async latestOf(table: TcpTable, { socket, port }: Listener): Promise<number> {
    const clients = await table.clientsOf(port);
    const now = performance.now();
    if (!clients) return now;
    const before = this.#firstSeen.get(socket);
    if (!before) this.#forgetEnded(table);
    const seen = new Map(clients.map((client) => [client, before?.get(client) ?? now]));
    this.#firstSeen.set(socket, seen);
    return seen.values().reduce((latest, at) => Math.max(latest, at), -Infinity);
  }

  #forgetEnded({ listeners }: TcpTable): void {
    const open = new Set(listeners.map(({ socket }) => socket));
    for (const socket of this.#firstSeen.keys()) if (!open.has(socket)) this.#firstSeen.delete(socket);
  }
}

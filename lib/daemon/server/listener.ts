import { chmodSync, lstatSync, renameSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { type Home, makePrivateFolder } from "../../platform/home.ts";
import { listen, type ListenOptions } from "../../platform/listen.ts";
import { messageOf } from "../../protocol/errors.ts";

/** One of the home's sockets. Only the holder of the daemon's lock may have one. */
export class Listener {
  #server: { close(): void } | undefined;
  #inode: number | undefined;

  constructor(
    private readonly home: Home,
    private readonly socket: string,
    private readonly accept: ListenOptions["accept"],
    private readonly log: (message: string) => void,
  ) {}

  /** Whether the socket's path still leads here. */
  get isReachable(): boolean {
    return lstatSync(this.socket, { throwIfNoEntry: false })?.ino === this.#inode;
  }

  /** Listens, in place of any stale socket. It is bound under another name, so it never shows with a wider mode. */
  open(): void {
    const { socket } = this;
    const found = lstatSync(socket, { throwIfNoEntry: false });
    if (found && !found.isSocket()) throw new Error(`${socket} is in the way: it is not a socket. Move it elsewhere`);
    this.home.prepare();
    makePrivateFolder(dirname(socket));
    this.#server?.close();
    const draft = `${dirname(socket)}/${crypto.randomUUID().slice(0, 6)}`;
    const onError = (error: unknown): void => this.log(`Could not accept a connection: ${messageOf(error)}`);
    this.#server = listen({ path: draft, accept: this.accept, onError });
    chmodSync(draft, 0o600);
    renameSync(draft, socket);
    this.#inode = lstatSync(socket).ino;
  }

  /** Takes the socket away, so that no new client connects. */
  unlink(): void {
    if (this.isReachable) rmSync(this.socket);
  }
}

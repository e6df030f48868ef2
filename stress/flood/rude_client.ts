import { connect, type Socket } from "node:net";
import type { DaemonLine } from "../../lib/protocol/envelope.ts";
import { errnoOf } from "../../lib/protocol/errors.ts";
import { LineReader } from "../../lib/protocol/line_reader.ts";
import type { Rig } from "../rig.ts";

/** A bare connection to the rig's daemon. It sends what it is given, and reads nothing until it is told to. */
export class RudeClient {
  /** Ended by either side. A client that does not read learns of it only when it writes. */
  isClosed = false;
  /** Bytes that the kernel has taken. */
  sentBytes = 0;
  readonly #socket: Socket;
  readonly #closed = Promise.withResolvers<void>();

  private constructor(socket: Socket) {
    this.#socket = socket.pause().on("error", () => this.close()).on("close", () => this.close());
  }

  /** Waits, as a blocking connect would, while the kernel's queue of connections to accept is full. */
  static open(rig: Rig): Promise<RudeClient> {
    return rig.until(() =>
      new Promise<RudeClient | undefined>((resolve, reject) => {
        const socket = connect(rig.home.socket);
        const client = new RudeClient(socket);
        socket.once("connect", () => resolve(client));
        socket.once("error", (error) => errnoOf(error) === "EAGAIN" ? resolve(undefined) : reject(error));
      })
    );
  }

  /** Resolves when the kernel has taken it all, or the connection is gone. */
  async send(data: string | Uint8Array): Promise<void> {
    if (this.isClosed) return;
    const written = new Promise((resolve) => this.#socket.write(data, resolve));
    if (await Promise.race([written, this.#closed.promise])) this.close();
    if (!this.isClosed) this.sentBytes += data.length;
  }

  /** Starts to read. The array grows. */
  read(): DaemonLine[] {
    const [lines, reader] = [[] as DaemonLine[], new LineReader()];
    this.#socket.on("data", (chunk: Uint8Array) => reader.push(chunk, (line) => lines.push(JSON.parse(line)))).resume();
    return lines;
  }

  close(): void {
    this.isClosed = true;
    this.#socket.destroy();
    this.#closed.resolve();
  }
}

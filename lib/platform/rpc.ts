import type { Readable, Writable } from "node:stream";
import { type ErrorCode, messageOf, RoostError } from "../protocol/errors.ts";
import { LineReader } from "../protocol/line_reader.ts";

/** The other end may be confined or far away, and must not be able to fill this process's memory. */
const LINE_MAX_BYTES = 128 * 1024 * 1024;

type Message =
  | { id: number; name: string; args: unknown[] }
  | { id: number; result?: unknown; error?: { code: ErrorCode; message: string } };

/** What one end does for the other. Arguments arrive as JSON, unchecked. */
export type Procedures = Record<string, (...args: never[]) => unknown>;

/** Calls in both directions between two of roost's processes, as lines of JSON. */
export class Rpc<Theirs extends Procedures> {
  /** Resolves once the other end has gone. Calls that are open then fail. */
  readonly closed: Promise<void>;
  readonly #calls = new Map<number, PromiseWithResolvers<unknown>>();
  #lastId = 0;
  #isClosed = false;

  /** @param lastWords Why the other end has gone, for the calls that fail over it. */
  constructor(
    input: Readable,
    private readonly output: Writable,
    private readonly own: Procedures,
    private readonly lastWords: () => Promise<string>,
  ) {
    const reader = new LineReader(LINE_MAX_BYTES);
    output.on("error", () => {});
    input.on("error", () => {}).on("data", (chunk: Uint8Array) => {
      try {
        reader.push(chunk, (line) => this.#receive(JSON.parse(line)));
      } catch {
        input.destroy();
      }
    });
    this.closed = new Promise((resolve) => input.once("close", resolve).once("end", resolve));
    this.closed.then(() => {
      this.#isClosed = true;
      for (const answer of this.#calls.values()) this.#fail(answer);
    });
  }

  async call<Name extends keyof Theirs & string>(
    name: Name,
    ...args: Parameters<Theirs[Name]>
  ): Promise<Awaited<ReturnType<Theirs[Name]>>> {
    const [id, answer] = [++this.#lastId, Promise.withResolvers<unknown>()];
    this.#calls.set(id, answer);
    this.#send({ id, name, args });
    if (this.#isClosed) this.#fail(answer);
    return await answer.promise.finally(() => this.#calls.delete(id)) as Awaited<ReturnType<Theirs[Name]>>;
  }

  #fail({ reject }: PromiseWithResolvers<unknown>): void {
    this.lastWords().then((cause) => reject(new RoostError("unreachable", cause)), reject);
  }

  #receive(message: Message): void {
    const { id } = message;
    if ("name" in message) {
      const run = async (): Promise<unknown> => {
        if (!Object.hasOwn(this.own, message.name)) throw new Error(`There is no procedure ${message.name}`);
        return await this.own[message.name]!(...message.args as never[]);
      };
      run().then((result) => this.#send({ id, result }), (error) => {
        this.#send({
          id,
          error: { code: error instanceof RoostError ? error.code : "internal", message: messageOf(error) },
        });
      });
    } else if (message.error) this.#calls.get(id)?.reject(new RoostError(message.error.code, message.error.message));
    else this.#calls.get(id)?.resolve(message.result);
  }

  #send(message: Message): void {
    if (this.output.writable) this.output.write(`${JSON.stringify(message)}\n`);
  }
}

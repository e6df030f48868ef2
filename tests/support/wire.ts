import assert from "node:assert/strict";
import { connect } from "node:net";
import { LineReader } from "../../lib/protocol/line_reader.ts";
import { until } from "./until.ts";

/** A bare connection with no retries and no greeting, to test what is on the wire. */
export class Wire {
  /** Every answer and every push, as they came. */
  answers = [];
  pushes = [];
  isClosed = false;
  #lastId = 0;
  #awaited = new Map();

  static async open(path) {
    const socket = connect({ path, allowHalfOpen: true });
    await new Promise((resolve, reject) => socket.once("connect", resolve).on("error", reject));
    return new Wire(socket);
  }

  constructor(socket) {
    this.socket = socket;
    const reader = new LineReader();
    socket.on("data", (chunk) =>
      reader.push(chunk, (line) => {
        const message = JSON.parse(line);
        (message.event ? this.pushes : this.answers).push(message);
        this.#awaited.get(message.id)?.resolve(message);
      }));
    const onClose = () => {
      this.isClosed = true;
      for (const { reject } of this.#awaited.values()) reject(new Error("The connection closed"));
    };
    socket.on("end", onClose).on("close", onClose);
  }

  /** Resolves to the whole answer, refusal or not. */
  request(op, args, key) {
    const id = ++this.#lastId;
    const answer = Promise.withResolvers();
    // A test may leave a parked request behind.
    answer.promise.catch(() => {});
    if (this.isClosed) answer.reject(new Error("The connection closed"));
    this.#awaited.set(id, answer);
    this.socket.write(`${JSON.stringify({ id, op, args, key })}\n`);
    return answer.promise;
  }

  /** Resolves to the result, and fails the test on a refusal. */
  async call(op, args, key) {
    const answer = await this.request(op, args, key);
    assert.ok(answer.ok, `${op} ${args?.action ?? ""} was refused: ${answer.code}: ${answer.error}`);
    return answer.result;
  }

  task(action, args, key) {
    return this.call("task", { action, ...args }, key);
  }

  /** Resolves to the refusal's code, or to "ok". */
  async code(op, args, key) {
    return (await this.request(op, args, key)).code ?? "ok";
  }

  closed() {
    return until("the connection closes", () => this.isClosed);
  }

  close() {
    this.socket.destroy();
  }
}

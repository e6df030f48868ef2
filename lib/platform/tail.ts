import { Buffer } from "node:buffer";
import { plainText } from "../protocol/text.ts";

/** Keeps the end of a stream of output. */
export class Tail {
  #bytes: Uint8Array = new Uint8Array(0);
  #isCut = false;

  constructor(private readonly maxBytes: number) {}

  add(chunk: Uint8Array): void {
    this.#isCut ||= this.#bytes.length + chunk.length > this.maxBytes;
    this.#bytes = Buffer.concat([this.#bytes, chunk.subarray(-this.maxBytes)]).subarray(-this.maxBytes);
  }

  /** As plain text. If the start was cut off, it begins with an ellipsis and, where it can, with a whole line. */
  text(): string {
    const text = plainText(new TextDecoder().decode(this.#bytes)).trimEnd().replace(/^\n+/, "");
    return this.#isCut ? `…${text.slice(Math.max(0, text.indexOf("\n")))}` : text;
  }
}

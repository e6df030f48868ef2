/**
 * opencode waits out a provider's `retry-after`, be it hours, and tells ACP neither of that, nor of an error's status, nor
 * of any tokens but those of a turn's last reply. The HTTP server that it runs beside ACP does tell, so roost gives that a
 * known port and a password, and asks it.
 */
import { Buffer } from "node:buffer";
import { Agent, get } from "node:http";
import { json } from "node:stream/consumers";
import { delay } from "../../../platform/delay.ts";
import type { Environment } from "../../../platform/environment.ts";
import { type PortBlock, takePortBlock } from "../../../platform/port_block.ts";

const POLL_MS = 2000;
const PATIENCE_MS = 10_000;
const USER = "opencode";

export interface Retry {
  message: string;
  /** When opencode will try again. */
  next: number;
}

export class OpencodeServer {
  readonly args: string[];
  readonly env: Environment;
  readonly #password = crypto.randomUUID();

  private constructor(private readonly ports: PortBlock) {
    this.args = ["--hostname", "127.0.0.1", "--port", String(ports.first)];
    this.env = { OPENCODE_SERVER_USERNAME: USER, OPENCODE_SERVER_PASSWORD: this.#password };
  }

  static async create(): Promise<OpencodeServer> {
    return new OpencodeServer(await takePortBlock());
  }

  /** Tells of each wait of the conversation once, until `over`. */
  async watchRetries(
    conversation: string,
    cwd: string,
    over: AbortSignal,
    onRetry: (retry: Retry) => void,
  ): Promise<void> {
    for (let told = 0;;) {
      await delay(POLL_MS);
      if (over.aborted) return;
      const status = (await this.#get<Record<string, Retry & { type: string }>>("status", cwd))?.[conversation];
      if (over.aborted || status?.type !== "retry" || status.next === told) continue;
      told = status.next;
      onRetry(status);
    }
  }

  /** The HTTP status with which the provider ended the conversation's last turn. */
  async lastStatus(conversation: string, cwd: string): Promise<number | undefined> {
    type Message = { info?: { error?: { data?: { statusCode?: number } } } };
    const messages = await this.#get<Message[]>(`${conversation}/message`, cwd);
    return messages?.[0]?.info?.error?.data?.statusCode;
  }

  /** All the tokens that the conversation has used, in this process and in earlier ones. */
  async totalTokens(conversation: string, cwd: string): Promise<number | undefined> {
    type Tokens = { input: number; output: number; reasoning: number; cache?: { read: number; write: number } };
    const { input, output, reasoning, cache } = (await this.#get<{ tokens?: Tokens }>(conversation, cwd))?.tokens ?? {};
    return cache && input! + output! + reasoning! + cache.read + cache.write;
  }

  close(): void {
    this.ports.release();
  }

  /** Undefined if the server does not answer, which only leaves roost with what ACP tells. */
  #get<Body>(path: string, directory: string): Promise<Body | undefined> {
    const url = `http://127.0.0.1:${this.ports.first}/session/${path}?${new URLSearchParams({
      directory,
      limit: "1",
    })}`;
    const headers = { authorization: `Basic ${Buffer.from(`${USER}:${this.#password}`).toString("base64")}` };
    // An agent of its own keeps the request from going to a proxy that the environment names.
    const options = { headers, signal: AbortSignal.timeout(PATIENCE_MS), agent: new Agent() };
    return new Promise<Body>((resolve, reject) =>
      get(url, options, (response) => resolve(json(response) as Promise<Body>)).on("error", reject)
    ).catch(() => undefined);
  }
}

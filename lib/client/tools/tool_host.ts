import { writeFileSync } from "node:fs";
import type { Home } from "../../platform/home.ts";
import { onAbort } from "../../platform/on_abort.ts";
import type { ArgsOf, OpName, ResultOf } from "../../protocol/ops/mod.ts";
import { Client } from "../client.ts";
import { inheritedIdentity, type SessionIdentity } from "../identity.ts";
import type { ToolResult, ToolSet } from "./tool.ts";
import { toolSetNamed } from "./tool_sets.ts";

export interface ToolListing {
  name: string;
  description: string;
  readOnly: boolean;
  parameters: Record<string, unknown>;
}

/** Runs roost's tools for one agent: as the session that it runs in, or else as a peer. Never as the hub. */
export class ToolHost {
  /** Whether a keeper runs the agent, and so reports for it and brings it its messages. */
  readonly isKept: boolean;
  /** The name to join the fleet under. It may be changed until then. */
  name: string;
  readonly #home: Home;
  readonly #tools: ToolSet;
  readonly #inherited: SessionIdentity | undefined;
  readonly #onJoin: ((client: Client) => void) | undefined;
  #joined: Promise<Client> | undefined;

  /** @param onJoin For an agent that can be told things: it is given each client on which deliveries are pushed. */
  constructor(home: Home, name: string, onJoin?: (client: Client) => void) {
    this.name = name;
    this.#home = home;
    this.#inherited = inheritedIdentity(home);
    this.isKept = this.#inherited !== undefined && process.env.ROOST_TOOL_SET !== undefined;
    this.#tools = toolSetNamed(this.isKept ? process.env.ROOST_TOOL_SET : undefined);
    this.#onJoin = this.isKept ? undefined : onJoin;
  }

  list(): ToolListing[] {
    // This is how a keeper learns that its agent has the tools.
    if (this.isKept && process.env.ROOST_TOOLS_SEEN) writeFileSync(process.env.ROOST_TOOLS_SEEN, "");
    return Object.entries(this.#tools).map(([name, { description, readOnly, parameters }]) => (
      { name, description, readOnly, parameters: parameters() }
    ));
  }

  run(name: string, args: Record<string, unknown>, signal?: AbortSignal): Promise<ToolResult> {
    if (!Object.hasOwn(this.#tools, name)) return Promise.resolve({ text: `No tool is named ${name}`, isError: true });
    const takesMessages = this.isKept || this.#onJoin !== undefined;
    return this.#tools[name]!.run(args, { takesMessages, call: (...call) => this.#call(...call) }, signal);
  }

  /** Joins the fleet, unless it has. If that fails, or the peer is removed later, the next call tries again. */
  join(): Promise<Client> {
    return this.#joined ??= this.#connect().catch((error) => {
      this.#joined = undefined;
      throw error;
    });
  }

  async #connect(): Promise<Client> {
    const hello = { capabilities: this.#onJoin ? ["messages"] : [] };
    const client = new Client({ home: this.#home, identity: this.#inherited, hello });
    if (!this.#inherited) {
      const peer = { name: this.name, pid: process.pid, cwd: process.cwd(), ...hello };
      const { id, token } = await client.call("peer_register", peer).catch((error) => {
        client.close();
        throw error;
      });
      client.options.identity = { session: id, token };
    }
    client.options.persistent = this.#onJoin !== undefined;
    client.on("failure", ({ code }) => code === "unauthorized" && (this.#joined = undefined));
    this.#onJoin?.(client);
    return client;
  }

  async #call<Name extends OpName>(op: Name, args: ArgsOf<Name>, signal?: AbortSignal): Promise<ResultOf<Name>> {
    const client = await this.join();
    if (!signal || !("waitMs" in args)) return client.call(op, args);
    // A wait ends only with its connection, and one that the agent has given up must take no task and no answer.
    const waiter = new Client({ home: this.#home, identity: client.options.identity });
    const stopListening = onAbort(signal, () => waiter.close());
    return waiter.call(op, args).finally(() => {
      stopListening();
      waiter.close();
    });
  }
}

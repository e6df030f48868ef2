import { hash } from "node:crypto";
import { linkSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import type { Duplex } from "node:stream";
import { readConfig } from "../../platform/config.ts";
import { exists, type Home } from "../../platform/home.ts";
import { hostNamed, type HostTerms } from "../../platform/hosts.ts";
import { unlessAborted } from "../../platform/on_abort.ts";
import { Rpc } from "../../platform/rpc.ts";
import { errnoOf } from "../../protocol/errors.ts";
import type { Approach, Carrier } from "../carriers/carrier.ts";
import { carrierOf } from "../carriers/carrier_of.ts";
import { type Dialled, dialOutpost } from "../carriers/dial_outpost.ts";
import { acceptLink, linkClosed, refuse } from "../link/multiplexer.ts";
import type { EnvoyForOutpost, OutpostForEnvoy } from "../link/procedures.ts";

/** One connection to an outpost. It lasts until its approach is aborted, or its carrier ends. */
export interface Connection extends Dialled {
  outpost: Rpc<OutpostForEnvoy>;
}

/** What the outpost may ask. Its arguments are unchecked. */
export interface Reception {
  procedures: Partial<EnvoyForOutpost>;
  onStream(channel: string, stream: Duplex): Promise<void>;
}

/** How this home reaches one host. */
export class Way {
  readonly carrier: Carrier;
  readonly #terms: HostTerms;
  readonly #owner: string;

  /** @param purpose Gives it an outpost and places apart from those of the host's workers. */
  constructor(private readonly home: Home, readonly host: string, purpose: string = "") {
    this.#terms = hostNamed(home, host);
    this.#owner = hash("sha256", JSON.stringify([secretOf(home), home.folder, host, purpose])).slice(0, 12);
    this.carrier = carrierOf(this.#terms, this.#owner);
  }

  async connect(approach: Approach, { procedures, onStream }: Reception): Promise<Connection> {
    const { home, host, carrier } = this;
    const { env, signal } = approach;
    const { agents, sandbox } = readConfig(home);
    const words = await carrier.shellAt(approach);
    const { pipes, lastWords } = await dialOutpost(words, { home, host: this.#terms, owner: this.#owner, env, signal });
    const control = Promise.withResolvers<Duplex>();
    pipes.on("close", () => control.reject(linkClosed()));
    signal.addEventListener("abort", () => pipes.destroy());
    acceptLink(pipes, (channel, stream) => {
      if (channel === "control") control.resolve(stream);
      else onStream(channel, stream).catch((error) => refuse(stream, error));
    });
    const stream = await unlessAborted(signal, control.promise);
    const outpost = new Rpc<OutpostForEnvoy>(stream, stream, procedures, () => Promise.resolve(linkClosed().message));
    // An agent's `env` is a place for keys, so it stays here.
    const sent = Object.fromEntries(
      Object.entries(agents).map(([name, agent]) => [name, { ...agent, env: undefined }]),
    );
    outpost.call("brief", { host, config: { agents: sent, sandbox } }).catch(() => {});
    return { pipes, lastWords, outpost };
  }
}

/** A home that is made anew counts its sessions from one again, and must not meet what its predecessor left on a host. */
function secretOf(home: Home): string {
  const path = `${home.folder}/hosts.id`;
  if (!exists(path)) {
    const id = crypto.randomUUID();
    writeFileSync(`${path}.${id}`, id, { flush: true, mode: 0o600 });
    try {
      linkSync(`${path}.${id}`, path);
    } catch (error) {
      if (errnoOf(error) !== "EEXIST") throw error;
    } finally {
      rmSync(`${path}.${id}`);
    }
  }
  return readFileSync(path, "utf8");
}

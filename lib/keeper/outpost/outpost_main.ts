import { writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { findAgent } from "../../client/agents/find_agent.ts";
import { PRESETS } from "../../client/agents/presets.ts";
import { git } from "../../git/run_git.ts";
import { readConfig } from "../../platform/config.ts";
import { delay, within } from "../../platform/delay.ts";
import type { Environment } from "../../platform/environment.ts";
import { replaceFile } from "../../platform/files.ts";
import { exists, Home } from "../../platform/home.ts";
import { machineClockMs } from "../../platform/machine_clock.ts";
import { orNothing } from "../../platform/processes.ts";
import { Rpc } from "../../platform/rpc.ts";
import { sandboxFault } from "../../platform/sandbox_tool.ts";
import { writeAll } from "../../platform/stdio.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { HostFacts } from "../../protocol/hosts.ts";
import { VERSION } from "../../protocol/version.ts";
import { type Channel, joinPipes, linkClosed, openLink, splice } from "../link/multiplexer.ts";
import { ALIVE_FILE, LEAVING_FILE } from "../link/pod_files.ts";
import type { EnvoyForOutpost, KeeperForOutpost, OutpostForEnvoy, OutpostForKeeper } from "../link/procedures.ts";
import { listenAt, rpcOn } from "../link/socket_rpc.ts";
import { Checks } from "./checks.ts";
import { ENCLOSED_VARIABLE } from "./local_terms.ts";
import { Mirrors } from "./mirrors.ts";
import { hostEnvironment, settleIn } from "./settle_in.ts";
import { Wards } from "./wards.ts";

const TEND_MS = 500;
const BEAT_MAX_MS = 1000;
/** No carrier is sure to tell its far end of a cut, so after this long without an answer the link counts as closed. */
const SILENCE_MS = 120_000;

/** `roost outpost HOME MARKER VERSION pod|machine`, which only an envoy runs, with the link on stdin and stdout. */
export async function main([, folder, marker, version, kind]: string[]): Promise<number> {
  try {
    if (!folder || !marker) throw new Error("only roost starts an outpost. To work on a host, use `roost work --host`");
    if (version !== VERSION) throw new Error(`this host has roost ${VERSION}, and needs ${version}`);
    const home = new Home(folder);
    process.chdir("/");
    // Its keepers need their leases enforced and their sockets held after the carrier has gone.
    process.on("SIGHUP", () => {}).on("uncaughtException", () => {}).on("unhandledRejection", () => {});
    await settleIn(home);
    const env = {
      ...hostEnvironment(kind === "pod"),
      ROOST_HOME: home.folder,
      ROOST_SOCKET: home.sessionSocket,
      ...kind === "pod" && { [ENCLOSED_VARIABLE]: "1" },
    };
    writeAll(1, `\n${marker} ready\n`);
    await new Outpost(home, env, joinPipes(process.stdin, process.stdout)).run();
    return 0;
  } catch (error) {
    writeAll(2, `roost: ${messageOf(error)}\n`);
    return 1;
  }
}

/** The far end of a link. It starts the host's keepers, which outlive it, and carries what they say. */
class Outpost {
  readonly #open: (channel: Channel) => Duplex;
  readonly #envoy: Rpc<EnvoyForOutpost>;
  readonly #wards: Wards;
  readonly #mirrors: Mirrors;
  readonly #checks: Checks;
  readonly #keepers = new Map<string, Rpc<KeeperForOutpost>>();
  readonly #isPod: boolean;
  #news = Promise.withResolvers<void>();

  constructor(private readonly home: Home, private readonly env: Environment, private readonly pipes: Duplex) {
    this.#isPod = ENCLOSED_VARIABLE in env;
    this.#open = openLink(pipes);
    const control = this.#open("control");
    const own: OutpostForEnvoy = {
      brief: ({ host, config }) => {
        env.ROOST_HOST = host;
        replaceFile(home.config, JSON.stringify(config));
      },
      assign: (postings) => this.#wards.assign(postings),
      check: (id, order) => this.#overLink(this.#checks.run(id, order)),
      abortCheck: (id) => this.#checks.abort(id),
      saveDraft: async (run) => await this.#keepers.get(run)?.call("saveDraft"),
      examine: () => this.#examine(),
    };
    this.#envoy = new Rpc(control, control, own, () => Promise.resolve(linkClosed().message));
    this.#wards = new Wards(home, env, () => this.#news.resolve());
    this.#mirrors = new Mirrors(home, env, this.#open);
    this.#checks = new Checks(home, env, this.#mirrors, this.#envoy);
  }

  /** Resolves once the link has closed and nothing runs any more. */
  async run(): Promise<void> {
    const { home, pipes } = this;
    // With the link closed, a caller is kept waiting. It calls again when the next outpost has ended this one.
    listenAt(home.sessionSocket, (socket) => pipes.destroyed || splice(socket, this.#open("daemon")), true);
    listenAt(home.outpostSocket, (socket) => this.#serveKeeper(socket));
    this.#keepBeating().catch(() => {}).then(() => {
      pipes.destroy();
      this.#checks.abort();
    });
    do {
      if (this.#isPod && exists(LEAVING_FILE)) this.#wards.leave();
      this.#wards.tend();
      await delay(TEND_MS);
    } while (!pipes.destroyed || this.#wards.beat.running.length + this.#checks.count > 0);
  }

  async #keepBeating(): Promise<void> {
    for (;;) {
      this.#news = Promise.withResolvers();
      const sentAt = machineClockMs();
      const renewed = await within(SILENCE_MS, this.#envoy.call("beat", this.#wards.beat));
      if (!renewed) return;
      this.#wards.renew(renewed, sentAt);
      if (this.#isPod) orNothing(() => [writeFileSync(ALIVE_FILE, "")]);
      await within(Math.min(BEAT_MAX_MS, this.#wards.shortestLeaseMs / 10), this.#news.promise);
    }
  }

  #serveKeeper(socket: Socket): void {
    const own: OutpostForKeeper = {
      join: (run) => {
        this.#keepers.set(run, keeper);
        keeper.closed.then(() => this.#keepers.get(run) === keeper && this.#keepers.delete(run));
      },
      borrow: (...args) => this.#overLink(this.#mirrors.borrow(...args)),
      send: (...args) => this.#overLink(this.#mirrors.send(...args)),
      readRefs: (...args) => this.#envoy.call("readRefs", ...args),
      writeRefs: (...args) => this.#envoy.call("writeRefs", ...args),
      log: (...args) => this.#envoy.call("log", ...args),
    };
    const keeper: Rpc<KeeperForOutpost> = rpcOn(socket, own, "The keeper");
  }

  /** A pack that the link's end has cut short fails in git's words, and must be taken for the link's failure. */
  #overLink<Result>(work: Promise<Result>): Promise<Result> {
    return work.catch((error) => Promise.reject(this.pipes.destroyed ? linkClosed() : error));
  }

  async #examine(): Promise<HostFacts> {
    const { home, env } = this;
    const names = Object.keys({ ...PRESETS, ...readConfig(home).agents });
    return {
      platform: `${process.platform}-${process.arch}`,
      git: await git({ cwd: "/", env }, ["version"]),
      sandboxFault: this.#isPod ? null : sandboxFault(env) ?? null,
      agents: names.flatMap((name) => orNothing(() => [findAgent(home, { name }, { cwd: "/", env }).name])),
    };
  }
}

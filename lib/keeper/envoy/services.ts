import type { Duplex } from "node:stream";
import { refOf, tipOf } from "../../git/repository.ts";
import { isIntact } from "../../git/task_checkout.ts";
import { readTaskRefs } from "../../git/task_refs.ts";
import { fetchBase } from "../../git/upstream.ts";
import { delay } from "../../platform/delay.ts";
import { withoutSession } from "../../platform/environment.ts";
import { makePrivateFolder } from "../../platform/home.ts";
import { LogFile } from "../../platform/log_file.ts";
import { onAbort } from "../../platform/on_abort.ts";
import type { Rpc } from "../../platform/rpc.ts";
import { encodeRequest } from "../../protocol/envelope.ts";
import { messageOf, RoostError } from "../../protocol/errors.ts";
import { type Dossier, upstreamOf } from "../../protocol/gate.ts";
import { type FarAttempt, type Posting, runKey, sentVariables } from "../../protocol/hosts.ts";
import { SESSION_LOG_MAX } from "../../protocol/limits.ts";
import type { Failure } from "../checks/run_step.ts";
import type { Site } from "../checks/site.ts";
import type { KeeperContext } from "../context/keeper_context.ts";
import { bytesOf } from "../link/log_shipper.ts";
import { readLine, splice } from "../link/multiplexer.ts";
import type { CheckOrder, ClerkForEnvoy, LogPiece } from "../link/procedures.ts";
import { connectTo } from "../link/socket_rpc.ts";
import { leaveBehind, vacate } from "../workshop/vacate.ts";
import { Holdings } from "./holdings.ts";
import { lend, writeRefsFor } from "./lending.ts";
import type { Link } from "./link.ts";
import * as schemas from "./schemas.ts";
import type { Reception } from "./way.ts";

const DAEMON_RETRY_MS = 100;

interface Ledger {
  /** The last batch of output that was written. */
  batch: number;
  /** The attempt that it was last seen on. */
  attempt?: FarAttempt | null;
  /** What it asks of the repository is done in order, even across a redial. */
  queue: Promise<unknown>;
}

/** All that an envoy does for its host. Each request is allowed only for a run or a check that the very link was given. */
export class Services {
  readonly #ledgers = new Map<string, Ledger>();
  readonly #checks = new Map<string, { link: Link; order: CheckOrder; clerk: Rpc<ClerkForEnvoy> }>();

  constructor(private readonly context: KeeperContext, private readonly host: string) {}

  receptionOf(link: Link): Reception {
    const clerkOf = (check: string): Rpc<ClerkForEnvoy> | undefined =>
      this.#checks.get(check)?.link === link ? this.#checks.get(check)!.clerk : undefined;
    return {
      procedures: {
        readRefs: (run) => this.#atRepository(link, run, (site, { work }) => readTaskRefs(site, work!.checkout.branch)),
        writeRefs: (run, known, changes) =>
          this.#atRepository(
            link,
            run,
            (site, { work }, holdings) =>
              writeRefsFor(
                site,
                work!.checkout.branch,
                schemas.knownRefs.parse(known),
                schemas.refChanges.parse(changes),
                holdings,
              ),
          ),
        log: (run, batch, pieces) => this.#log(postingOf(link, run), Number(batch), schemas.pieces.parse(pieces)),
        checkSaid: async (check, pieces) => await clerkOf(check)?.call("said", schemas.pieces.parse(pieces)),
        checkCrowded: (check, cause) => void clerkOf(check)?.call("crowded", schemas.text.parse(cause)).catch(() => {}),
      },
      onStream: async (channel, stream) => {
        if (channel === "daemon") return await this.#carryToDaemon(stream);
        const head = JSON.parse(await readLine(stream));
        if (channel === "lend") return await this.#lend(link, stream, head);
        const { run, ...change } = schemas.packHead.parse(head);
        await this.#atRepository(link, run, (_, __, holdings) => holdings.takePack(stream, change));
        stream.end("{}\n");
      },
    };
  }

  /** Forgets the runs that are over. */
  keepOnly(runs: Set<string>): void {
    for (const run of this.#ledgers.keys()) if (!runs.has(run)) this.#ledgers.delete(run);
  }

  async check(link: Link, order: CheckOrder, clerk: Rpc<ClerkForEnvoy>, signal: AbortSignal): Promise<Failure | null> {
    const [id, outpost] = [crypto.randomUUID(), await link.outpost()];
    signal.throwIfAborted();
    this.#checks.set(id, { link, order, clerk });
    const checked = outpost.call("check", id, { ...order, env: sentVariables(order.ticket.gate.far!, order.env) });
    const stopListening = onAbort(signal, () => outpost.call("abortCheck", id).catch(() => {}));
    try {
      return schemas.failure.parse(await checked);
    } finally {
      stopListening();
      this.#checks.delete(id);
    }
  }

  async #lend(link: Link, stream: Duplex, head: unknown): Promise<void> {
    const request = schemas.loanRequest.parse(head);
    const check = this.#checks.get(request.borrower);
    if (check?.link === link) {
      const { ticket, commit, env } = check.order;
      const { repository, base } = ticket.work!.checkout;
      return await lend(stream, { cwd: repository, env: withoutSession(env) }, request, { base, commit });
    }
    await this.#atRepository(link, request.borrower, async (site, dossier, holdings, { pullBranch }) => {
      const [{ checkout }, upstream] = [dossier.work!, upstreamOf(dossier.gate)];
      if (upstream) {
        await fetchBase(site, checkout.base, upstream).catch((error) => site.log(`── ${messageOf(error)}\n`));
      }
      if (isIntact(checkout.path)) await this.#vacate(site, dossier);
      const commit = pullBranch && await tipOf(site, pullBranch);
      await lend(stream, site, request, { ...checkout, commit }, holdings);
    });
  }

  /** The work in the task's checkout here goes along as a draft, after which that checkout would only mislead. */
  async #vacate(site: Site, { task, gate, work }: Dossier): Promise<void> {
    const { kept, saved } = await vacate(this.context.home, site, gate, task, work!.checkout);
    if (saved) site.log(`── ${saved}\n`);
    if (!kept) return;
    const text = `Task ${task} goes on on ${this.host}. Its checkout here is kept as ${
      leaveBehind(work!.checkout.path)
    }, since ${kept}`;
    site.log(`── ${text}\n`);
    await this.context.client.call("keeper-tell", { text });
  }

  /** The daemon is asked each time, so an attempt that is over can neither read nor write. */
  #atRepository<Result>(
    link: Link,
    run: string,
    use: (site: Site, dossier: Dossier, holdings: Holdings, attempt: FarAttempt) => Promise<Result>,
  ): Promise<Result> {
    const { home, session, launch } = this.context;
    const posting = postingOf(link, run);
    const ledger = this.#ledgerOf(posting);
    const result = ledger.queue.then(async () => {
      const attempt = await this.#attemptOf(posting);
      const { dossier, origin } = attempt ?? {};
      if (!dossier?.work) throw new RoostError("conflict", "That attempt is over");
      const site: Site = {
        cwd: dossier.work.checkout.repository,
        env: origin?.env ?? launch.env,
        startedIn: origin?.cwd,
        umask: origin?.umask,
        timeoutMs: dossier.gate.timeoutMs,
        signal: new AbortController().signal,
        scratch: home.sessionFolder(session),
        log: (data) => append(home.attemptLog(dossier.task, dossier.attempt), [data]),
      };
      const holdings = new Holdings(home, posting.session, dossier.task, site, refOf(dossier.work.checkout.base));
      return await use(site, dossier, holdings, attempt!);
    });
    ledger.queue = result.catch(() => {});
    return result;
  }

  async #attemptOf(posting: Posting): Promise<FarAttempt | null> {
    const { session, run } = posting;
    return this.#ledgerOf(posting).attempt = (await this.context.client.call("host-attempt", { session, run })).attempt;
  }

  async #log(posting: Posting, batch: number, pieces: LogPiece[]): Promise<void> {
    const { home } = this.context;
    const ledger = this.#ledgerOf(posting);
    const isCurrent = ({ of }: LogPiece): boolean =>
      of !== undefined && of.task === ledger.attempt?.task && of.attempt === ledger.attempt.attempt;
    if (pieces.some((piece) => piece.of && !isCurrent(piece))) await this.#attemptOf(posting);
    if (!(batch > ledger.batch)) return;
    ledger.batch = batch;
    makePrivateFolder(home.sessionFolder(posting.session));
    append(home.sessionLog(posting.session), pieces.filter(({ of }) => !of).map(bytesOf));
    const { attempt } = ledger;
    if (attempt) append(home.attemptLog(attempt.task, attempt.attempt), pieces.filter(isCurrent).map(bytesOf));
  }

  /** The stream waits out the daemon's absence. No line of the host's passes before the daemon knows whose they are. */
  async #carryToDaemon(stream: Duplex): Promise<void> {
    for (; !stream.destroyed; await delay(DAEMON_RETRY_MS)) {
      const socket = await connectTo(this.context.home.sessionSocket, true).catch(() => undefined);
      if (!socket) continue;
      socket.write(encodeRequest(0, "host-caller", { host: this.host }, undefined));
      const isKnown = await readLine(socket).then((line) => JSON.parse(line).ok, () => false);
      if (isKnown && !stream.destroyed) return splice(socket, stream);
      socket.destroy();
    }
  }

  #ledgerOf(posting: Posting): Ledger {
    const run = runKey(posting);
    if (!this.#ledgers.has(run)) this.#ledgers.set(run, { batch: 0, queue: Promise.resolve() });
    return this.#ledgers.get(run)!;
  }
}

function postingOf(link: Link, run: string): Posting {
  const posting = link.postings.find((posting) => runKey(posting) === run);
  if (!posting) throw new RoostError("conflict", "That run is over");
  return posting;
}

function append(path: string, chunks: (string | Uint8Array)[]): void {
  const log = new LogFile(path, SESSION_LOG_MAX);
  for (const chunk of chunks) log.write(chunk);
  log.close();
}

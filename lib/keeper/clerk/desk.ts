import { delay } from "../../platform/delay.ts";
import { currentEnvironment, withoutSession } from "../../platform/environment.ts";
import { LogFile } from "../../platform/log_file.ts";
import { RoostError } from "../../protocol/errors.ts";
import type { Dossier, Origin, Ticket, Verdict } from "../../protocol/gate.ts";
import { SESSION_LOG_MAX, TEXT_MAX } from "../../protocol/limits.ts";
import type { ArgsOf, OpName, ResultOf } from "../../protocol/ops/mod.ts";
import { type Site, taskVariables } from "../checks/site.ts";
import { type KeeperContext, sessionEnvironment } from "../context/keeper_context.ts";

/** Between tries to tell a daemon that cannot save, as on a full disk. */
const RETRY_MS = 1000;
const NO_ENVIRONMENT = "roost: the environment of this task's pool is no longer kept, so the daemon's is used\n";

/** What every part of a clerk's work needs: the sites of its tasks, and the way to report. */
export class Desk {
  readonly #origins = new Map<number, Promise<Origin | null>>();

  constructor(readonly context: KeeperContext) {}

  /** Where a task's git and commands run: at its repository, with the environment of the pool that it last met. */
  async siteOf(dossier: Dossier, signal: AbortSignal): Promise<Site> {
    const { home, session, env: own } = this.context;
    const origin = await this.#originOf(dossier.origin);
    const log = new LogFile(home.attemptLog(dossier.task, dossier.attempt), SESSION_LOG_MAX);
    if (origin && !origin.env) log.write(NO_ENVIRONMENT);
    log.close();
    const env = sessionEnvironment(
      origin?.env ?? withoutSession(currentEnvironment()),
      home,
      session,
      own.ROOST_TOKEN!,
    );
    return {
      cwd: dossier.work?.checkout.repository ?? "/",
      env: { ...env, ...taskVariables(dossier) },
      startedIn: origin?.cwd,
      umask: origin?.umask,
      timeoutMs: dossier.gate.timeoutMs,
      signal,
      scratch: home.sessionFolder(session),
      log(data) {
        log.write(data);
        log.close();
      },
    };
  }

  /** Forgets the environments that no task on the agenda needs. */
  keepOnly(dossiers: Dossier[]): void {
    const needed = new Set(dossiers.map(({ origin }) => origin));
    for (const id of this.#origins.keys()) if (!needed.has(id)) this.#origins.delete(id);
  }

  /** Returns false if the task has left this passage, so that the verdict counts for nothing. */
  async judge({ task, turn }: Ticket, verdict: Verdict): Promise<boolean> {
    const bounded = "text" in verdict ? { ...verdict, text: verdict.text.slice(0, TEXT_MAX / 4) } : verdict;
    return (await this.report("gate-verdict", { task, turn, verdict: bounded })).accepted;
  }

  /** Makes a call, for as long as it takes the daemon to save it or the clerk to be stopped. */
  async report<Name extends OpName>(name: Name, args: ArgsOf<Name>): Promise<ResultOf<Name>> {
    for (;; await delay(RETRY_MS)) {
      try {
        return await this.context.client.call(name, args);
      } catch (error) {
        if (!(error instanceof RoostError && error.code === "internal") || this.context.stopping.aborted) throw error;
      }
    }
  }

  #originOf(id: number | null): Promise<Origin | null> | null {
    if (id === null) return null;
    if (!this.#origins.has(id)) this.#origins.set(id, this.report("gate-origin", { id }).then(({ origin }) => origin));
    return this.#origins.get(id)!;
  }
}

import { spawn } from "node:child_process";
import { mkdirSync } from "node:fs";
import { currentEnvironment, sessionMark } from "../../platform/environment.ts";
import type { Home } from "../../platform/home.ts";
import { endTree, STOP_GRACE_MS } from "../../platform/process_tree.ts";
import { isAlive, type ProcessId, signal } from "../../platform/processes.ts";
import { readRunFile } from "../../platform/run_files.ts";
import { selfCommand } from "../../platform/self.ts";
import { errnoOf, messageOf } from "../../protocol/errors.ts";
import type { ExitRecord } from "../../protocol/launch.ts";
import type { Runs } from "./runs.ts";
import { isFar, type SessionRow } from "./session_row.ts";
import type { Sessions } from "./sessions.ts";

/** How often a process is looked for when no open connection vouches for it. */
const POLL_MS = 100;
/** A keeper that has not finished stopping after this long is killed, and the daemon ends its child. */
const KEEPER_PATIENCE_MS = STOP_GRACE_MS + 5000;

/** An upgrade can put roost at another path, or leave npm's launcher at this one, while the daemon runs. */
function whyNotSpawned(error: unknown): string {
  if (errnoOf(error) !== "ENOENT" && errnoOf(error) !== "ENOEXEC") return messageOf(error);
  return `roost is no longer at ${selfCommand()[0]}. Run \`roost shutdown --keep-sessions\`, and try again`;
}

/** What this daemon has done about one run. None of it is stored: a new daemon works it out again. */
interface Progress {
  run: number;
  isSpawned?: boolean;
  stopSentAt?: number;
  isEnding?: boolean;
}

/** Makes processes follow the store, and the store follow processes: starts keepers, and notices their end. */
export class Supervisor {
  readonly #progress = new Map<string, Progress>();
  readonly #keeperLinks = new Map<string, number>();
  readonly #polled = new Set<string>();
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly sessions: Sessions, private readonly runs: Runs, private readonly home: Home) {}

  /** Takes over the sessions that an earlier daemon left. */
  adopt(): void {
    for (const { id } of this.sessions.liveWithClerks()) this.check(id);
  }

  /** Counts a connection as proof that the session's keeper lives. Returns what to call when it closes. */
  linkKeeper(session: string): () => void {
    const count = (step: number): void => {
      const links = (this.#keeperLinks.get(session) ?? 0) + step;
      if (links > 0) this.#keeperLinks.set(session, links);
      else this.#keeperLinks.delete(session);
    };
    count(1);
    return () => {
      count(-1);
      this.check(session);
    };
  }

  /** Looks at one session as it is committed, and keeps looking for as long as nothing else would tell of a change. */
  check(session: string): void {
    const { store } = this.sessions;
    store.onOutcome(() =>
      queueMicrotask(() => {
        let needsPolling = true;
        try {
          store.commit();
          needsPolling = this.#follow(session);
        } catch (error) {
          store.log(`Could not check on ${session}: ${messageOf(error)}`);
        }
        if (needsPolling) this.#poll(session);
      })
    );
  }

  #poll(session: string): void {
    this.#polled.add(session);
    this.#timer ??= setTimeout(() => {
      const due = [...this.#polled];
      this.#polled.clear();
      this.#timer = undefined;
      for (const id of due) this.check(id);
    }, POLL_MS);
  }

  /** Returns whether the session must be looked at again. */
  #follow(session: string): boolean {
    const row = this.sessions.byId(session);
    if (!row || row.endedAt !== null || row.restartAt !== null) {
      this.#progress.delete(session);
      return false;
    }
    if (this.#progress.get(session)?.run !== row.run) this.#progress.set(session, { run: row.run });
    const progress = this.#progress.get(session)!;
    if (progress.isEnding) return false;

    if (row.kind === "peer") {
      if (isAlive({ pid: row.pid!, start: row.pidStart! })) return true;
      return this.#end(row, progress, { state: "done", exitCode: null, reason: "its process is gone" });
    }
    if (row.keeperPid === null) {
      if (progress.isSpawned) return false;
      const reason = this.runs.lackOfEnvironment(row);
      if (reason) return this.#end(row, progress, { state: "failed", exitCode: null, reason, unstartable: true });
      if (!isFar(row)) this.#spawnKeeper(row, progress);
      return false;
    }
    // Its envoy tells of its end.
    if (isFar(row)) return false;
    const keeper = { pid: row.keeperPid, start: row.keeperStart! };
    // In this order, since the record is written before the keeper dies.
    const isKeeperAlive = isAlive(keeper);
    const exit = readRunFile(this.home, session, "exit");
    if (exit?.run === row.run) return this.#end(row, progress, exit);
    if (!isKeeperAlive) return this.#endOrphaned(row, progress);
    if (row.stopping) this.#pressStop(keeper, progress);
    return row.stopping !== null || !this.#keeperLinks.has(session);
  }

  #spawnKeeper(row: SessionRow, progress: Progress): void {
    progress.isSpawned = true;
    const giveUp = (cause: string): void =>
      this.sessions.store.background(`end the session ${row.id}`, () => {
        const current = this.#sameRun(row);
        const reason = `its keeper could not start: ${cause}`;
        if (current?.keeperPid === null) this.runs.endRun(current, { state: "failed", exitCode: null, reason });
        this.check(row.id);
      });
    try {
      mkdirSync(this.home.sessionFolder(row.id), { recursive: true });
      const [program, ...args] = selfCommand("keeper", row.id);
      const env = { ...currentEnvironment(), ROOST_HOME: this.home.folder, ROOST_KEEPER_TOKEN: row.keeperToken };
      spawn(program, [...args, String(userUmask)], { cwd: "/", env, detached: true, stdio: "ignore" })
        .on("error", (error) => giveUp(whyNotSpawned(error)))
        .on("exit", (code, signal) => giveUp(signal ?? `exit code ${code}`));
    } catch (error) {
      giveUp(whyNotSpawned(error));
    }
  }

  #pressStop(keeper: ProcessId, progress: Progress): void {
    if (progress.stopSentAt === undefined) {
      progress.stopSentAt = performance.now();
      signal(keeper, "SIGTERM");
    } else if (performance.now() - progress.stopSentAt > KEEPER_PATIENCE_MS) signal(keeper, "SIGKILL");
  }

  /** The keeper died without a word. Its child's tasks may reopen only once that child is gone too. */
  #endOrphaned(row: SessionRow, progress: Progress): false {
    const child = readRunFile(this.home, row.id, "child");
    progress.isEnding = true;
    endTree({ roots: child ? [child] : [], mark: sessionMark(row.token) }, 0).then(
      () => this.#end(row, progress, { state: "failed", exitCode: null, reason: "its keeper died" }),
      () => {
        progress.isEnding = false;
        this.#poll(row.id);
      },
    );
    return false;
  }

  #end(row: SessionRow, progress: Progress, exit: Omit<ExitRecord, "run">): false {
    progress.isEnding = true;
    this.sessions.store.background(`end the session ${row.id}`, () => {
      const current = this.#sameRun(row);
      if (current) this.runs.endRun(current, exit);
      this.check(row.id);
    });
    return false;
  }

  /** The session as it is now, unless that run is over: every end of a run changes the tokens. */
  #sameRun({ id, keeperToken }: SessionRow): SessionRow | undefined {
    const row = this.sessions.byId(id);
    return row?.keeperToken === keeperToken ? row : undefined;
  }
}

/** Read before the daemon narrows its own, so that sessions create files as the user's other programs do. */
const userUmask = process.umask();

import { rm } from "node:fs/promises";
import { basename } from "node:path";
import { repositoryOf } from "../../git/repository_of.ts";
import { readConfig } from "../../platform/config.ts";
import type { Environment } from "../../platform/environment.ts";
import type { Home } from "../../platform/home.ts";
import { identify } from "../../platform/processes.ts";
import { DAY_MS, formatDuration } from "../../protocol/duration.ts";
import { messageOf, RoostError } from "../../protocol/errors.ts";
import type { Why } from "../../protocol/feed_events.ts";
import { MERGE_QUEUE } from "../../protocol/gate.ts";
import { type ExitRecord, isService, type Launch } from "../../protocol/launch.ts";
import { NAME_MAX } from "../../protocol/limits.ts";
import { excerpt } from "../../protocol/text.ts";
import { type Actor, ROOST } from "../feed/actor.ts";
import { Alarm } from "../store/alarm.ts";
import { type Environments, NOT_IN_HOME } from "../store/environments.ts";
import type { Store } from "../store/store.ts";
import { freeName, refuseReservedName, requireFreeName } from "./names.ts";
import { describeLaunch, isFar, type SessionRow } from "./session_row.ts";
import { type Sessions, SHOWN } from "./sessions.ts";

const RESTART_FIRST_DELAY_MS = 250;
const RESTART_MAX_DELAY_MS = 30_000;
/** Only an envoy can end its far workers, so it is started again however often it fails. */
const ENVOY_RESTARTS_MAX = 2 ** 31;

export interface NewSession {
  launch: Launch;
  /** Refused if taken. Without it the session is named after `namePrefix` or its program. */
  name?: string;
  namePrefix?: string;
  restartsMax?: number;
  pool?: number;
  plan?: number;
  host?: string | null;
  role?: "concierge";
}

export interface NewPeer {
  name: string;
  pid: number;
  cwd?: string;
  capabilities?: string[];
}

/** The runs of sessions: how they begin, end and begin again, as rules on the store. The `Supervisor` makes processes follow. */
export class Runs {
  /** Set during a shutdown, when nothing new may start. */
  isClosing = false;
  readonly restarts: Alarm;
  readonly #store: Store;

  /** @param onDue Told, after the commit, of each session whose processes should now be started or stopped. */
  constructor(
    private readonly sessions: Sessions,
    private readonly home: Home,
    private readonly environments: Environments,
    private readonly onDue: (session: string) => void,
  ) {
    this.#store = sessions.store;
    this.restarts = new Alarm(sessions.store, "restart sessions", () => this.#restartDue());
  }

  start(
    actor: Actor,
    { launch, name, namePrefix, restartsMax = 0, pool, plan, host = null, role }: NewSession,
  ): SessionRow {
    const { command, agent, cwd } = launch;
    if (name !== undefined) requireFreeName(this.#store, name);
    const program = agent?.name ?? (excerpt(basename(command![0]!), NAME_MAX) || "command");
    const row = this.#insert({
      name: role ?? name ?? freeName(this.#store, namePrefix ?? program),
      kind: pool ? "worker" : agent ? "agent" : "command",
      role: role ?? null,
      state: pool ? "idle" : "working",
      board: repositoryOf(cwd),
      cwd,
      command: describeLaunch(launch),
      agent: agent?.name ?? null,
      pool: pool ?? null,
      plan: plan ?? null,
      host,
      sandbox: host === null ? launch.sandbox ?? null : null,
      capabilities: agent ? "messages" : "",
      restartsMax,
    });
    this.setLaunch(row.id, launch);
    return this.#saveAndFollow(row, {}, "start", actor.name, row.command);
  }

  /** Starts the clerk of the board at `path`. It counts against no limit, since merges must go on in a full fleet. */
  startClerk(path: string, launch: Launch): SessionRow {
    const fields = { kind: "clerk", state: "working", board: path, capabilities: "", restartsMax: 0 } as const;
    const row = this.#insert({ ...fields, name: freeName(this.#store, MERGE_QUEUE) });
    this.setLaunch(row.id, launch);
    return this.#saveAndFollow(row, {}, "start", ROOST.name);
  }

  startEnvoy(host: string, env: Environment): SessionRow {
    const fields = { kind: "envoy", state: "working", board: "", capabilities: "" } as const;
    const row = this.#insert({ ...fields, name: `link to ${host}`, host, restartsMax: ENVOY_RESTARTS_MAX });
    this.setLaunch(row.id, { cwd: "/", env });
    return this.#saveAndFollow(row, {}, "start", ROOST.name);
  }

  /** Tells the envoy of a far worker that there is news of it. */
  tellHost(row: SessionRow): void {
    if (isFar(row)) this.sessions.hooks.hostChanged(row.host!);
  }

  registerPeer({ name, pid, cwd, capabilities = [] }: NewPeer): SessionRow {
    refuseReservedName(name);
    const process = identify(pid);
    if (!process) throw new RoostError("bad_request", `No process has the pid ${pid}. Give the peer's own`);
    const row = this.#insert({
      name: freeName(this.#store, name),
      kind: "peer",
      state: "idle",
      board: cwd ? repositoryOf(cwd) : "",
      cwd: cwd ?? null,
      capabilities: capabilities.join("\n"),
      restartsMax: 0,
      pid,
      pidStart: process.start,
    });
    return this.#saveAndFollow(row, {}, "join", row.name);
  }

  /** Records what the session's next run is started with. */
  setLaunch(session: string, { env, ...rest }: Launch): void {
    this.#store.run("INSERT OR REPLACE INTO launches VALUES (?, ?)", session, JSON.stringify(rest));
    this.environments.keep("session", session, env);
  }

  /** @throws {RoostError} `conflict` if the session's environment is gone. */
  launchOf(session: string): Launch {
    const env = this.environments.find("session", session);
    if (!env) throw new RoostError("conflict", `The environment of ${session} ${NOT_IN_HOME}`);
    return { ...this.launchWithoutEnvironment(session), env };
  }

  /** Why no further run of the session can start, if its environment is gone. */
  lackOfEnvironment({ id, pool }: SessionRow): string | undefined {
    if (this.environments.has("session", id)) return undefined;
    const remedy = pool === null ? `roost respawn ${id}` : `roost pool resume ${pool}`;
    return `its environment ${NOT_IN_HOME}; \`${remedy}\` gives it yours`;
  }

  /** Call it when the pool has ended. Its workers have no more use for their environments. */
  forgetEnvironmentsOfPool(pool: number): void {
    const workers = this.#store.column<string>("SELECT id AS value FROM sessions WHERE pool = ?", pool);
    for (const id of workers) this.environments.forget("session", id);
  }

  launchWithoutEnvironment(session: string): Omit<Launch, "env"> {
    return JSON.parse(this.#store.value<string>("SELECT launch AS value FROM launches WHERE session = ?", session)!);
  }

  /** Two keepers can be started for one run if a daemon dies at the wrong moment. Only the first may start the child. */
  attachKeeper(row: SessionRow, pid: number): void {
    // No process here has such a start, so none is taken for a far keeper.
    const keeper = isFar(row) ? { start: "far" } : identify(pid);
    if (!keeper || (row.keeperPid !== null && row.keeperPid !== pid)) {
      throw new RoostError("conflict", `The session ${row.id} has a keeper already`);
    }
    this.#store.update("sessions", row, { keeperPid: pid, keeperStart: keeper.start });
    this.tellHost(row);
  }

  /** Asks a session to stop. It ends once its processes are gone. A peer's process is not roost's, and is left alone. */
  stop(actor: Actor, row: SessionRow, reason: string | null = null): SessionRow {
    return row.endedAt === null && row.stopping !== "stop" ? this.#requestStop(actor, row, "stop", reason) : row;
  }

  /** @param env The caller's, which is used only if the session's own is gone. */
  respawn(actor: Actor, row: SessionRow, env?: Environment): SessionRow {
    if (row.kind === "peer") {
      throw new RoostError("unsupported", `roost did not start ${row.name}, so it cannot restart it`);
    }
    const lack = this.lackOfEnvironment(row);
    if (lack && !env) throw new RoostError("conflict", `${row.name} cannot start again: ${lack}`);
    if (lack) this.environments.keep("session", row.id, env!);
    if (row.endedAt === null) return this.#requestStop(actor, row, "respawn", null);
    this.#requireRoom();
    const name = row.role ?? freeName(this.#store, row.name);
    return this.#startRun(row, { name, restarts: 0 }, "respawn", actor.name);
  }

  /** Records that the processes of the session's current run are gone, and decides what follows. */
  endRun(row: SessionRow, exit: Omit<ExitRecord, "run">): void {
    const { stopping, stoppedBy } = row;
    const state = stopping ? "stopped" : exit.state;
    const reason = stopping ? row.reason ?? `stopped by ${stoppedBy}` : exit.reason;
    const who = stoppedBy ?? row.name;
    this.sessions.hooks.runEnded(row, `The session ${row.name} ended: ${reason ?? state}`);
    // New tokens, so that nothing left over from this run can speak for the session.
    const cleared = { stopping: null, stoppedBy: null, restartAt: null, trouble: null };
    const ended = { ...newTokens(), exitCode: exit.exitCode, reason, ...cleared };
    if (stopping === "respawn" && !this.isClosing) {
      this.#startRun(row, { restarts: 0 }, "respawn", who);
    } else if (isFar(row) && state === "stopped" && !stopping) {
      // Its host has failed it, which uses up no restart.
      this.#startRun(row, {}, "restart", ROOST.name, reason);
    } else if (state === "failed" && !exit.unstartable && row.restarts < row.restartsMax) {
      const delayMs = Math.min(RESTART_FIRST_DELAY_MS * 2 ** row.restarts, RESTART_MAX_DELAY_MS);
      const restartAt = this.#store.now() + delayMs;
      const backOff = { state: "idle", pid: null, keeperPid: null, restartAt } as const;
      this.sessions.save(
        row,
        { ...ended, ...backOff },
        "crash",
        who,
        `${reason}; restarts in ${formatDuration(delayMs)}`,
      );
      this.restarts.setFor(restartAt);
    } else {
      const pid = row.pid ?? exit.pid ?? null;
      this.sessions.save(row, { ...ended, state, pid, endedAt: this.#store.now() }, state, who, reason);
      this.sessions.hooks.ended(row);
    }
    this.tellHost(row);
  }

  remove(actor: Actor, row: SessionRow): void {
    if (row.endedAt === null) {
      throw new RoostError("conflict", `The session ${row.name} is running. Run \`roost stop ${row.id}\` first`);
    }
    this.#store.run("DELETE FROM sessions WHERE id = ?", row.id);
    this.#store.run("DELETE FROM launches WHERE session = ?", row.id);
    this.environments.forget("session", row.id);
    this.sessions.hooks.removed(row);
    this.sessions.save(row, {}, "rm", actor.name);
    this.#store.afterCommit(() =>
      rm(this.home.sessionFolder(row.id), { recursive: true, force: true })
        .catch((error) => this.#store.log(`Could not delete the log of ${row.id}: ${messageOf(error)}`))
    );
  }

  /** Removes ended sessions that are too old or too many, unless they are pinned. */
  ageOut(isClockTrusted: boolean = true): void {
    const { keepEndedSessions, keepEndedDays } = readConfig(this.home);
    const oldestKept = isClockTrusted ? this.#store.now() - keepEndedDays * DAY_MS : 0;
    const sql = "SELECT id, endedAt FROM sessions WHERE endedAt IS NOT NULL AND NOT pinned ORDER BY endedAt DESC";
    this.#store.all<{ id: string; endedAt: number }>(sql).forEach(({ id, endedAt }, newer) => {
      if (newer >= keepEndedSessions || endedAt < oldestKept) this.remove(ROOST, this.sessions.byId(id)!);
    });
  }

  #requestStop(actor: Actor, row: SessionRow, stopping: "stop" | "respawn", reason: string | null): SessionRow {
    this.#saveAndFollow(row, { stopping, stoppedBy: actor.name, reason }, "stop", actor.name, reason);
    // With no keeper there is no child, and a keeper still on its way finds its token void.
    if (row.keeperPid === null) this.endRun(row, { state: "stopped", exitCode: row.exitCode, reason });
    return row;
  }

  #startRun(
    row: SessionRow,
    changes: Partial<SessionRow>,
    why: Why<"session">,
    who: string,
    text?: string | null,
  ): SessionRow {
    return this.#saveAndFollow(
      row,
      {
        ...newTokens(),
        run: row.run + 1,
        state: row.kind === "worker" ? "idle" : "working",
        pid: null,
        keeperPid: null,
        stopping: null,
        stoppedBy: null,
        restartAt: null,
        exitCode: null,
        reason: null,
        trouble: null,
        endedAt: null,
        ...changes,
      },
      why,
      who,
      text,
    );
  }

  #restartDue(): number | undefined {
    const due = "SELECT * FROM sessions WHERE endedAt IS NULL AND restartAt <= ?";
    for (const row of this.#store.all<SessionRow>(due, this.#store.now())) {
      this.#startRun(row, { restarts: row.restarts + 1 }, "restart", ROOST.name);
    }
    return this.#store.value("SELECT min(restartAt) AS value FROM sessions WHERE endedAt IS NULL");
  }

  #insert(fields: Partial<SessionRow>): SessionRow {
    if (!isService(fields.kind!)) this.#requireRoom();
    const all = { ...fields, ...newTokens(), startedAt: this.#store.now() };
    const columns = Object.keys(all);
    const sql = `INSERT INTO sessions (${columns}) VALUES (${columns.map(() => "?")})`;
    return this.#store.get("SELECT * FROM sessions WHERE number = ?", this.#store.insert(sql, ...Object.values(all)))!;
  }

  #requireRoom(): void {
    if (this.isClosing) throw new RoostError("conflict", "The daemon is shutting down. Try again in a moment");
    const { maxSessions } = readConfig(this.home);
    if (
      this.#store.value<number>(`SELECT count(*) AS value FROM sessions WHERE endedAt IS NULL AND ${SHOWN}`)! >=
        maxSessions
    ) {
      const advice = `Stop some, or raise maxSessions in ${this.home.config}`;
      throw new RoostError("limit", `At most ${maxSessions} sessions may be live at once. ${advice}`);
    }
  }

  #saveAndFollow(...change: Parameters<Sessions["save"]>): SessionRow {
    const row = this.sessions.save(...change);
    this.#store.afterCommit(() => this.onDue(row.id));
    this.tellHost(row);
    return row;
  }
}

function newTokens(): Pick<SessionRow, "token" | "keeperToken"> {
  return { token: crypto.randomUUID(), keeperToken: crypto.randomUUID() };
}

import type { Stats } from "node:fs";
import { errnoOf, messageOf, RoostError } from "../protocol/errors.ts";
import { fs } from "./lazy_fs.ts";
import { bun } from "./runtime.ts";

/** macOS allows 104 bytes in a socket's path and Linux 108, the final NUL included. */
const SOCKET_PATH_MAX = 103;
const SESSION_SOCKET = "in/sock";
/** This name on the PATH, or in the path that roost was called by, tells that the caller is a session. */
export const SESSION_BIN = "session-bin";
export const GUARDED_BIN = `${SESSION_BIN}/guarded`;

/** Where everything of one daemon lies. */
export class Home {
  /** The folder as it was named. */
  readonly #named: string;
  #folder: string | undefined;

  /** @param folder Need not exist yet. Every spelling of one folder gives the same paths. */
  constructor(folder: string) {
    this.#named = folder.startsWith("/") ? folder : `${process.cwd()}/${folder}`;
  }

  /** The home that the environment names. */
  static current(env: Record<string, string | undefined> = process.env): Home {
    const named = env.ROOST_HOME || sessionsHome(env);
    if (named) return new Home(named);
    if (env.XDG_STATE_HOME?.startsWith("/")) return new Home(`${env.XDG_STATE_HOME}/roost`);
    return new Home(`${env.HOME || process.getBuiltinModule("node:os").homedir()}/.local/state/roost`);
  }

  get folder(): string {
    return this.#folder ??= realPathOf(this.#named);
  }

  get socket(): string {
    // Always /tmp: TMPDIR differs between the user's shells, and all of them must find the same socket.
    return socketIn(this.folder) ?? `/tmp/roost-${process.getuid?.()}-${hashOf(this.folder)}/roost.sock`;
  }

  /** The socket on which no caller is ever the hub. It has a folder to itself, which is all that a sandbox shows. */
  get sessionSocket(): string {
    return `${this.socketFolder}/${SESSION_SOCKET}`;
  }

  /** Where an envoy listens for its machine's clerks. The name is no longer than that of the daemon's socket. */
  envoySocket(session: string): string {
    return `${this.socketFolder}/${session}.e`;
  }

  /** On a host, where the outpost listens for its keepers. */
  get outpostSocket(): string {
    return `${this.socketFolder}/post.sock`;
  }

  /** The session socket, if this process runs in one of the home's sessions, even one that has lost its variables. */
  socketOfSession(env: Record<string, string | undefined> = process.env): string | undefined {
    const { ROOST_SOCKET: socket } = env;
    if (socket === `${this.#named}/${SESSION_SOCKET}`) return socket;
    return sessionsHome(env) === this.#named || (socket && socket === this.sessionSocket)
      ? this.sessionSocket
      : undefined;
  }

  /** Whether `path` is one of this home's sockets, however either is spelled. */
  hasSocket(path: string): boolean {
    return path === `${this.#named}/${SESSION_SOCKET}` || path === this.sessionSocket ||
      path === socketIn(this.#named) || path === this.socket || realPathOf(path) === this.socket;
  }

  /** Where the socket most likely is, if the home is the user's own. It needs no `node:fs`, and may be wrong. */
  async likelySocket(): Promise<string | undefined> {
    const stats = await bun?.file(this.#named).stat().catch(() => undefined);
    return stats?.uid === process.getuid?.() ? socketIn(this.#named) : undefined;
  }

  get socketFolder(): string {
    return this.socket.slice(0, this.socket.lastIndexOf("/"));
  }

  get store(): string {
    return `${this.folder}/roost.db`;
  }

  /** Holds the environments that sessions, pools, schedules and the concierge were given. */
  get secrets(): string {
    return `${this.folder}/secrets`;
  }

  get lock(): string {
    return `${this.folder}/daemon.lock`;
  }

  get daemonLog(): string {
    return `${this.folder}/daemon.log`;
  }

  get config(): string {
    return `${this.folder}/config.json`;
  }

  /** Exists from a shutdown until the next start, and keeps keepers from reviving the daemon. */
  get shutdownMarker(): string {
    return `${this.folder}/shut-down`;
  }

  /** Exists while someone is starting the daemon, so that a crowd of clients starts only one. */
  get startingMarker(): string {
    return `${this.folder}/starting`;
  }

  /** Exists while a service runs the daemon, and holds the shell line that starts that service. */
  get serviceStarter(): string {
    return `${this.folder}/start-service`;
  }

  /** Holds a `roost` for sessions to call by name. */
  get bin(): string {
    return `${this.folder}/${SESSION_BIN}`;
  }

  /** Holds a `roost` that first unsets Bun's variables. It costs a shell, so only a session that has them gets it. */
  get guardedBin(): string {
    return `${this.folder}/${GUARDED_BIN}`;
  }

  /** Holds the tasks' checkouts. */
  get checkouts(): string {
    return `${this.folder}/worktrees`;
  }

  /** Holds the checkouts that are kept for reuse, which have nothing that is not also elsewhere. */
  get spares(): string {
    return `${this.folder}/spare`;
  }

  /** Plans as the user is editing them. */
  get drafts(): string {
    return `${this.folder}/drafts`;
  }

  sparesOf(repository: string): string {
    return `${this.spares}/${hashOf(repository)}`;
  }

  get attempts(): string {
    return `${this.folder}/attempts`;
  }

  attemptLog(task: number, attempt: number): string {
    return `${this.attempts}/${task}-${attempt}.log`;
  }

  /** Holds the ignored files that a task's workers wrote, for as long as their logs are kept. */
  savedFiles(task: number): string {
    return `${this.attempts}/${task}-ignored`;
  }

  /** Holds the conversations of a task's agents that keep none themselves, for as long as the attempts' logs are kept. */
  conversationFolder(task: number): string {
    return `${this.attempts}/${task}-conversation/agent`;
  }

  /** Deleted with the session. */
  sessionFolder(session: string): string {
    return `${this.folder}/sessions/${session}`;
  }

  sessionLog(session: string): string {
    return `${this.sessionFolder(session)}/output.log`;
  }

  /** Creates the home, or makes an existing one private. */
  prepare(): void {
    for (const folder of new Set([this.folder, this.socketFolder])) {
      try {
        makePrivateFolder(folder);
      } catch (error) {
        throw new RoostError("internal", `Cannot use ${folder} as roost's home: ${messageOf(error)}`);
      }
      const { mode } = requireOwnFolder(folder, fs().lstatSync(folder));
      if (mode & 0o077) fs().chmodSync(folder, mode & 0o700);
    }
  }

  /** Refuses a home or a socket folder of another user's, whose daemon would be handed this user's environment. */
  requireOwn(): void {
    for (const folder of new Set([this.folder, this.socketFolder])) {
      const stats = fs().lstatSync(folder, { throwIfNoEntry: false });
      if (stats) requireOwnFolder(folder, stats);
    }
  }
}

/** Keeps the `roost` that sessions call from serving another home, where it would start a daemon and be the user. */
export function requireSessionsOwn(home: Home, env: Record<string, string | undefined> = process.env): void {
  const own = sessionsHome(env);
  if (!own || !env.ROOST_HOME || own === env.ROOST_HOME || realPathOf(own) === home.folder) return;
  const name = env.ROOST_CALLED_AS ?? process.argv0;
  const folder = name.includes("/")
    ? name.replace(/\/roost$/, "")
    : env.PATH?.split(":").find((folder) => exists(`${folder}/${name}`));
  if (folder !== `${own}/${SESSION_BIN}`) return;
  throw new RoostError(
    "unsupported",
    `A session's \`roost\` serves only its own home ${own}, and ROOST_HOME names another`,
  );
}

/** The home whose `roost` for sessions this process was called as, or has on its PATH. */
function sessionsHome(env: Record<string, string | undefined>): string | undefined {
  const folders = [process.argv0.replace(/\/roost$/, ""), ...env.PATH?.split(":") ?? []];
  return folders.find((folder) => folder.endsWith(`/${SESSION_BIN}`))?.slice(0, -SESSION_BIN.length - 1);
}

function socketIn(folder: string): string | undefined {
  const path = `${folder}/roost.sock`;
  return new TextEncoder().encode(path).length <= SOCKET_PATH_MAX ? path : undefined;
}

/** Creates a folder and its parents with mode 0700, whatever the umask. */
export function makePrivateFolder(folder: string): void {
  const umask = process.umask(0o077);
  try {
    fs().mkdirSync(folder, { recursive: true, mode: 0o700 });
  } finally {
    process.umask(umask);
  }
}

export function exists(path: string): boolean {
  try {
    return fs().statSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    if (errnoOf(error) === "ENOTDIR") return false;
    throw error;
  }
}

function requireOwnFolder(folder: string, stats: Stats): Stats {
  const advice = "Set ROOST_HOME to a folder of your own";
  if (!stats.isDirectory()) throw new RoostError("internal", `${folder} is not a folder. ${advice}`);
  if (stats.uid !== process.getuid?.()) {
    throw new RoostError("internal", `${folder} is owned by another user (uid ${stats.uid}). ${advice}`);
  }
  return stats;
}

/** The real path of as much of `path` as exists, followed by the rest. */
export function realPathOf(path: string): string {
  try {
    return fs().realpathSync(path);
  } catch (error) {
    if (errnoOf(error) !== "ENOENT") throw new RoostError("internal", `Cannot reach ${path}: ${messageOf(error)}`);
    const { basename, dirname, join } = process.getBuiltinModule("node:path");
    return join(realPathOf(dirname(path)), basename(path));
  }
}

export function hashOf(text: string): string {
  return process.getBuiltinModule("node:crypto").hash("sha256", text).slice(0, 16);
}

import { mkdirSync, rmSync } from "node:fs";
import { withoutBunVariables } from "../../platform/bun_variables.ts";
import { delay } from "../../platform/delay.ts";
import { currentEnvironment, withoutSession } from "../../platform/environment.ts";
import { furnish } from "../../platform/furnish.ts";
import { onEndingSignal } from "../../platform/hang_up.ts";
import type { Home } from "../../platform/home.ts";
import { tryLock } from "../../platform/lock.ts";
import { LogFile } from "../../platform/log_file.ts";
import { messageOf, RoostError } from "../../protocol/errors.ts";
import { isService } from "../../protocol/launch.ts";
import { DAEMON_LOG_MAX } from "../../protocol/limits.ts";
import { plainText } from "../../protocol/text.ts";
import { VERSION } from "../../protocol/version.ts";
import { USER } from "../feed/actor.ts";
import { isFar, type SessionRow } from "../fleet/session_row.ts";
import { Store } from "../store/store.ts";
import { Daemon } from "./daemon.ts";
import { Listener } from "./listener.ts";
import { MIGRATIONS } from "./migrations.ts";

const LOCK_PATIENCE_MS = 100;
/** How often the daemon makes sure that its socket and its store are still there. */
const SELF_CHECK_MS = 500;
const SHUTDOWN_PATIENCE_MS = 20_000;

/**
 * Runs the daemon. The promise settles when it has stopped, and the caller then ends the process.
 *
 * @param onReady Called once clients can connect.
 * @throws {RoostError} `conflict` if another daemon has this home; any other error if it cannot start or go on.
 */
export async function serve(home: Home, onReady: () => void): Promise<void> {
  forgetStarter();
  home.prepare();
  const lock = tryLock(home.lock, LOCK_PATIENCE_MS);
  if (!lock) throw new RoostError("conflict", `A daemon is already running for ${home.folder}`);
  const logFile = new LogFile(home.daemonLog, DAEMON_LOG_MAX);
  const log = (message: string): void =>
    logFile.write(`${new Date().toISOString()} ${plainText(message).slice(0, 4000)}\n`);
  // No single request or timer may end the daemon. The store undoes a change that throws.
  process.on("uncaughtException", (error) => log(`Unexpected: ${error.stack}`));
  process.on("unhandledRejection", (error) => log(`Unexpected: ${(error as Error)?.stack ?? error}`));
  try {
    await run(home, new Store({ path: home.store, migrations: MIGRATIONS, log }), onReady);
  } catch (error) {
    log(messageOf(error));
    throw error;
  } finally {
    lock.close();
  }
}

async function run(home: Home, store: Store, onReady: () => void): Promise<void> {
  const ending = Promise.withResolvers<{ keepSessions: boolean }>();
  const daemon: Daemon = new Daemon(store, home, (keepSessions) => {
    ending.resolve({ keepSessions });
    return ownSessions().filter(({ kind }) => !isService(kind)).length;
  });
  const { sessions, runs } = daemon.subjects;
  const ownSessions = (): SessionRow[] => sessions.liveWithClerks().filter(({ kind }) => kind !== "peer");
  const listeners = [
    new Listener(home, home.sessionSocket, (stream) => daemon.accept(stream, "sessions"), store.log),
    new Listener(home, home.socket, (stream) => daemon.accept(stream, "user"), store.log),
  ];
  onEndingSignal(() => ending.resolve({ keepSessions: true }));

  furnish(home, store.log);
  rmSync(home.shutdownMarker, { force: true, recursive: true });
  daemon.start();
  for (const listener of listeners) listener.open();
  rmSync(home.startingMarker, { force: true, recursive: true });
  store.log(`Started roost ${VERSION} as pid ${process.pid}`);
  onReady();

  const selfCheck = setInterval(() => {
    if (!store.isInPlace()) {
      return ending.reject(new Error(`The store ${home.store} was deleted or replaced, so the daemon stops`));
    }
    try {
      for (const listener of listeners) if (!listener.isReachable) listener.open();
    } catch (error) {
      store.log(messageOf(error));
    }
  }, SELF_CHECK_MS);
  let ownSessionsLeft = 0;
  try {
    const { keepSessions } = await ending.promise;
    // A folder, since it can be made on a full disk more often than a file can.
    mkdirSync(home.shutdownMarker, { recursive: true });
    runs.isClosing = true;
    if (!keepSessions) {
      store.background(
        "stop the sessions",
        () => ownSessions().forEach(({ id }) => runs.stop(USER, sessions.byId(id)!)),
      );
      // An import may hold that change up, which must not use the time that the sessions have to end.
      await new Promise<void>((resolve) => store.whenWritable(resolve));
      const deadline = performance.now() + SHUTDOWN_PATIENCE_MS;
      // An envoy waits for its far workers, and none of them can be seen to end once it has gone.
      while (!ownSessions().every(isFar) && performance.now() < deadline) await delay(10);
    }
    ownSessionsLeft = ownSessions().length;
  } finally {
    clearInterval(selfCheck);
    for (const listener of listeners) listener.unlink();
    // A sandbox that goes on has the session socket's folder mounted, and would never see another.
    if (home.socketFolder !== home.folder && ownSessionsLeft === 0) {
      rmSync(home.socketFolder, { recursive: true, force: true });
    }
  }
  // Lets the last answers, the one to `shutdown` among them, reach their sockets.
  await delay(5);
  store.close();
  store.log("Shut down");
}

/** The daemon outlives the command that started it, and must not hold that command's folder or session. */
function forgetStarter(): void {
  process.chdir("/");
  process.umask(0o077);
  const kept = withoutBunVariables(withoutSession(currentEnvironment()));
  for (const name of Object.keys(process.env)) if (!(name in kept)) delete process.env[name];
  if (kept.PATH) process.env.PATH = kept.PATH;
}

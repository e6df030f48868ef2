import { connect, type Link, type LinkListener } from "../platform/connect.ts";
import { delay } from "../platform/delay.ts";
import { mayAutostart } from "../platform/environment.ts";
import { exists, type Home } from "../platform/home.ts";
import { errnoOf, RoostError } from "../protocol/errors.ts";

const BACKOFF_FIRST_MS = 5;
const BACKOFF_MAX_MS = 100;
/** Once the daemon has been away for a while, or cannot start. */
const SLOW_BACKOFF_MS = 1000;
const SLOW_AFTER_MS = 10_000;

export interface DialTerms {
  /** The socket to use in the place of the user's. */
  socket?: string;
  /** Whether a missing daemon may be started. Asked at each try. */
  mayStart(): boolean;
  /** Whether the caller was connected before. It then revives a daemon that crashed, but not one that was shut down. */
  isRedial: boolean;
  /** How long to keep trying. With `Infinity`, also through a shutdown and through a daemon that cannot start. */
  patienceMs: number;
  isAbandoned(): boolean;
}

function forbiddenMessage(socket: string): string {
  return `A sandbox, such as Codex's, does not let this command connect to ${socket}. ` +
    "Use roost's tools, such as task_note and task_done, or run the command outside that sandbox";
}

/** Connects to the home's daemon, starting it where that is allowed, and backing off between tries. */
export async function dial(home: Home, listener: LinkListener, terms: DialTerms): Promise<Link> {
  const tryAt = (socket: string): Promise<Link | undefined> =>
    connect(socket, listener).catch((error) => {
      // Waiting cannot help, and a daemon that was started from here would be confined too.
      if (errnoOf(error) === "EPERM") throw new RoostError("unreachable", forbiddenMessage(socket));
      return undefined;
    });
  const tryConnect = (): Promise<Link | undefined> => tryAt(terms.socket ?? home.socket);
  const likelySocket = terms.socket ?? await home.likelySocket();
  const atOnce = likelySocket && await tryAt(likelySocket);
  if (atOnce) return atOnce;
  const startedAt = performance.now();
  const isPersistent = terms.patienceMs === Infinity;
  for (let backoffMs = BACKOFF_FIRST_MS;; backoffMs = Math.min(backoffMs * 2, BACKOFF_MAX_MS)) {
    if (!terms.socket) home.requireOwn();
    let link = await tryConnect();
    if (link) return link;
    if (terms.isAbandoned()) throw new RoostError("unreachable", "The client was closed");
    // A sandbox shows the socket's folder, and not the store.
    const sign = terms.socket?.replace(/\/[^/]*$/, "") ?? home.store;
    if (terms.isRedial && !exists(sign)) throw new RoostError("unreachable", `${home.store} is gone`);
    const isShutDown = terms.isRedial && exists(home.shutdownMarker);
    if (isShutDown && !isPersistent) throw new RoostError("unreachable", "The daemon was shut down");
    let isSlow = performance.now() - startedAt > SLOW_AFTER_MS;
    if (terms.mayStart() && !isShutDown) {
      const { startDaemon, takeTurn } = await import("./start_daemon.ts");
      const giveUpTurn = takeTurn(home);
      try {
        // The one who had the turn before may have just finished.
        if (giveUpTurn) link = await tryConnect() ?? await startDaemon(home).then(tryConnect);
      } catch (error) {
        if (!isPersistent || !terms.isRedial) throw error;
        isSlow = true;
      } finally {
        giveUpTurn?.();
      }
      if (link) return link;
    }
    if (performance.now() - startedAt >= terms.patienceMs) {
      const starter = mayAutostart() && !terms.socket ? "`roost ps`, or any command that needs it" : "`roost serve`";
      const advice = terms.mayStart() ? `See ${home.daemonLog}` : `Start it with ${starter}`;
      throw new RoostError(
        "unreachable",
        `The daemon is not running: nothing answers on ${terms.socket ?? home.socket}. ${advice}`,
      );
    }
    await delay((isSlow ? SLOW_BACKOFF_MS : backoffMs) * (0.5 + Math.random()));
  }
}

import type { Client } from "./client.ts";

const TICK_MS = 1500;
/** Silent ticks after which even a daemon that is not known to be suspended is worth a word. It may only be busy. */
const BUSY_TICKS = 6;

/**
 * Tells why a connected daemon does not answer, once for each silence. The calls go on waiting: a request that was sent
 * takes effect when the daemon runs again, so it must not be reported as failed.
 */
export function watchSilence(client: Client, tell: (text: string) => void): void {
  let [heard, silentTicks, isTold] = [0, 0, false];
  setInterval(async () => {
    const fd = client.socketFd;
    if (fd === undefined || client.linesHeard !== heard) {
      [heard, silentTicks, isTold] = [client.linesHeard, 0, false];
      return;
    }
    // A wait is silent by nature, so the daemon is given something to answer.
    if (++silentTicks === 1) return client.greet("ping", {});
    if (isTold) return;
    const pid = (await import("../platform/suspended_peer.ts")).suspendedPeer(fd);
    if (!pid && silentTicks < BUSY_TICKS) return;
    isTold = true;
    tell(
      pid
        ? `The daemon is suspended, so this command waits. \`kill -CONT ${pid}\` lets it go on`
        : "The daemon does not answer: it is busy or suspended, or its disk hangs. This command waits for it",
    );
  }, TICK_MS);
}

import { spawn } from "node:child_process";
import { connect } from "../platform/connect.ts";
import { delay, within } from "../platform/delay.ts";
import { exists, type Home } from "../platform/home.ts";

const PATIENCE_MS = 5000;
const LOOK_EVERY_MS = 10;

/**
 * Asks the service manager for the daemon, if the home has a service. A daemon that a command or a keeper started
 * itself would keep the service's own from running.
 *
 * @returns Whether a daemon now listens.
 */
export async function startThroughService(home: Home, patienceMs: number = PATIENCE_MS): Promise<boolean> {
  if (!exists(home.serviceStarter)) return false;
  const deadline = performance.now() + patienceMs;
  const starter = spawn("/bin/sh", [home.serviceStarter], { cwd: "/", stdio: "ignore" });
  const ended = new Promise((resolve) => starter.on("error", resolve).on("exit", resolve));
  if (await within(patienceMs, ended) !== 0) return false;
  do {
    const link = await connect(home.socket, { onData() {}, onClose() {} }).catch(() => undefined);
    link?.close();
    if (link) return true;
    await delay(LOOK_EVERY_MS);
  } while (performance.now() < deadline);
  return false;
}

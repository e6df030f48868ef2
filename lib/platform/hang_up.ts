import { libc } from "./libc.ts";

const SIGHUP = 1;
const SIG_IGN = 1;
/** More than a `struct sigaction` takes on Linux or macOS. On both, the handler comes first. */
const ACTION_WORDS = 64;

/** Listens for the signals that ask a foreground command to end. Under `nohup`, SIGHUP is not one of them. */
export function onEndingSignal(listener: () => void): void {
  const action = new Int32Array(ACTION_WORDS);
  const isIgnored = libc().sigaction(SIGHUP, null, action) === 0 && action[0] === SIG_IGN && action[1] === 0;
  // Deno has replaced the inherited action by now, so only the binary can honour `nohup`.
  for (const name of isIgnored ? ["SIGINT", "SIGTERM"] : ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, listener);
}

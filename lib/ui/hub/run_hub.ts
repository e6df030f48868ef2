import { setCapabilities } from "@earendil-works/pi-tui/dist/terminal-image.js";
import { ProcessTerminal } from "@earendil-works/pi-tui/dist/terminal.js";
import { TuiAltScreen } from "@earendil-works/pi-tui/dist/tui-alt-screen.js";
import { Client } from "../../client/client.ts";
import type { SessionIdentity } from "../../client/identity.ts";
import { watchSilence } from "../../client/watch_silence.ts";
import { withoutRepositoryVariables } from "../../git/run_git.ts";
import { delay } from "../../platform/delay.ts";
import { currentEnvironment } from "../../platform/environment.ts";
import { runInForeground } from "../../platform/foreground.ts";
import type { Home } from "../../platform/home.ts";
import { writeAll } from "../../platform/stdio.ts";
import { plainText } from "../../protocol/text.ts";
import { Hub, type TerminalLoan } from "./hub.ts";
import { Screen } from "./screen.ts";

/** Ages are shown to the minute. */
const TICK_MS = 60_000;
const LAST_CHANGES_MS = 1000;
const HUNG_UP = 129;
const SIGNALS = { SIGINT: 130, SIGQUIT: 131, SIGTERM: 143 } as const;

/** Shows the hub until the user quits, and leaves the terminal as it was. Resolves to the exit status. */
export async function runHub(home: Home, identity: SessionIdentity | undefined): Promise<number> {
  // The hub shows no images or links, and finding out whether it could would start a process under tmux.
  setCapabilities({ images: null, trueColor: false, hyperlinks: false });
  const terminal = new ProcessTerminal();
  const tui = new TuiAltScreen(terminal, true);
  const client = new Client({ home, identity, persistent: true });
  let [isShown, isLent] = [false, false];
  const hub = new Hub(client, process.cwd(), tui, () => isShown && tui.requestRender(), (...args) => lend(...args));
  watchSilence(client, (text) => isShown || isLent ? hub.say(text, "bad") : writeAll(2, `roost: ${text}\n`));
  await hub.load();

  const show = (): void => {
    isShown = true;
    tui.start();
    tui.renderNow(true);
  };
  const hide = (): void => {
    isShown = false;
    tui.stop({ preserveScreen: true });
  };
  const suspend = (): void => {
    hide();
    // The whole job stops here, as if the terminal had sent the signal, and goes on from here when it is resumed.
    process.kill(0, "SIGTSTP");
    show();
  };
  const lend: TerminalLoan = async (command, cwd, news) => {
    if (isLent || !isShown) throw new Error("Another program has the terminal");
    isLent = true;
    if (terminal.kittyProtocolActive) await terminal.drainInput();
    hide();
    try {
      for (const paragraph of news) writeAll(1, `${plainText(paragraph)}\n`);
      return await runInForeground(command, { cwd, env: withoutRepositoryVariables(currentEnvironment()) });
    } finally {
      isLent = false;
      show();
    }
  };
  const { promise: ended, resolve: end, reject: fail } = Promise.withResolvers<number>();
  const exits = { quit: () => end(0), suspend, repaint: () => tui.requestRender(true) };
  const screen = new Screen(hub, exits, () => terminal.rows);
  tui.setLayoutRoot(screen);
  tui.setFocus(screen);
  client.on("failure", fail);
  for (const [name, status] of Object.entries(SIGNALS)) {
    // What is typed while another program has the terminal is meant for that.
    process.on(name, () => (!isLent || name === "SIGTERM") && end(status));
  }
  process.once("uncaughtException", fail).once("unhandledRejection", fail);
  // There is no terminal left to restore, or to tell of an error.
  const hangUp = (): never => process.exit(HUNG_UP);
  process.on("SIGHUP", hangUp).stdin.on("end", hangUp).on("error", hangUp);
  // Today's spend starts again at midnight, which the feed does not tell.
  const ticker = setInterval(() => hub.live.summary.soon(), TICK_MS);
  try {
    show();
    return await ended;
  } finally {
    clearInterval(ticker);
    process.off("uncaughtException", fail).off("unhandledRejection", fail);
    // A terminal that reports key releases would otherwise send the last one to the shell.
    if (terminal.kittyProtocolActive) await terminal.drainInput();
    hide();
    for (let ms = 0; hub.unanswered > 0 && !hub.absence && ms < LAST_CHANGES_MS; ms += 10) await delay(10);
    client.close();
  }
}

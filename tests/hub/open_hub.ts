import { PseudoTerminal } from "../../stress/bench/pseudo_terminal.ts";

export const ENTER = "\r";
/** As the Kitty protocol sends it: a lone ESC would join the key behind it. */
export const ESCAPE = "\x1b[27u";
export const TAB = "\t";
export const DOWN = "\x1b[B";
export const UP = "\x1b[A";
export const RIGHT = "\x1b[C";
export const PAGE_UP = "\x1b[5~";

class HubTerminal extends PseudoTerminal {
  /** Types, then waits until the screen shows each of `wanted`. */
  async press(keys, ...wanted) {
    this.type(keys);
    for (const one of wanted) await this.shows(one);
  }

  /** Waits until the selected row has this text. */
  selects(text) {
    return this.shows(() => this.lines.some((line) => line.startsWith("│▸") && line.includes(text)));
  }

  lacks(text) {
    return this.shows((screen) => !screen.includes(text));
  }
}

/** Bare `roost` on a terminal of its own, once it has drawn its first frame. The world's end is its end too. */
export async function openHub(world, { columns = 80, rows = 24, env = {} } = {}) {
  const hub = new HubTerminal(world.program, { cwd: world.cwd, env: { ...world.env, ...env }, columns, rows }).start();
  await hub.shows("q quit");
  return hub;
}

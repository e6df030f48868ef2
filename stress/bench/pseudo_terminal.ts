import headless from "@xterm/headless";
import { type ChildProcess, spawn } from "node:child_process";
import type { Writable } from "node:stream";
import type { Environment } from "../../lib/platform/environment.ts";

/**
 * Runs a program on a pseudo-terminal and relays its bytes, since neither runtime can open one. Sizes arrive on
 * descriptor 3. On stderr it tells the program's pid, and at the end whether the terminal's modes were put back.
 */
const RELAY = `
import fcntl, os, select, struct, sys, termios
master, slave = os.openpty()
def resize(columns, rows): fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("HHHH", int(rows), int(columns), 0, 0))
resize(*sys.argv[1:3])
modes = termios.tcgetattr(master)
os.read(3, 1)
pid = os.fork()
if pid == 0:
    os.setsid()
    fcntl.ioctl(slave, termios.TIOCSCTTY, 0)
    for fd in range(3): os.dup2(slave, fd)
    os.close(3)
    os.execvp(sys.argv[3], sys.argv[3:])
os.close(slave)
print(pid, file=sys.stderr, flush=True)
while True:
    ready = select.select([master, 0, 3], [], [])[0][0]
    try: data = os.read(ready, 65536)
    except OSError: break
    if not data: break
    if ready == 3: resize(*data.split()[-2:])
    else: os.write(master if ready == 0 else 1, data)
print("restored" if termios.tcgetattr(master) == modes else "changed", file=sys.stderr, flush=True)
if ready != master: os.close(master)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) % 256)
`;
const PATIENCE_MS = 60_000;

export interface TerminalOptions {
  cwd: string;
  env: Environment;
  columns: number;
  rows: number;
}

/** A program on a real pseudo-terminal, with an emulator to read its screen. It needs python3. */
export class PseudoTerminal {
  readonly emulator: headless.Terminal;
  /** `areModesRestored`: the line discipline is as it was before the program ran. */
  readonly ended: Promise<{ code: number | null; areModesRestored: boolean }>;
  /** When the last output arrived, by `performance.now()`. */
  outputAt = 0;
  readonly #relay: ChildProcess;
  readonly #onOutput = new Set<() => void>();
  #told = "";

  /** The program waits for {@link start}, so that the relay's own start is not timed. */
  constructor(command: string[], { cwd, env, columns, rows }: TerminalOptions) {
    this.emulator = new headless.Terminal({ cols: columns, rows, allowProposedApi: true });
    this.#relay = spawn("python3", ["-c", RELAY, String(columns), String(rows), ...command], {
      cwd,
      env: { ...env, TERM: "xterm-256color" },
      stdio: ["pipe", "pipe", "pipe", "pipe"],
    });
    this.#relay.stdin!.on("error", () => {});
    this.#relay.stderr!.on("data", (data) => this.#told += data);
    this.#relay.stdout!.on("data", (data) => {
      const at = performance.now();
      this.emulator.write(data, () => {
        this.outputAt = at;
        for (const listener of this.#onOutput) listener();
      });
    });
    this.emulator.onData((reply) => this.type(reply));
    this.ended = new Promise((resolve, reject) =>
      this.#relay.on("error", reject).on(
        "close",
        (code) => this.emulator.write("", () => resolve({ code, areModesRestored: this.#told.includes("restored") })),
      )
    );
  }

  get pid(): number {
    return parseInt(this.#told);
  }

  get lines(): string[] {
    const { rows, buffer: { active } } = this.emulator;
    return Array.from({ length: rows }, (_, row) => active.getLine(active.baseY + row)?.translateToString(true) ?? "");
  }

  get text(): string {
    return this.lines.join("\n");
  }

  start(): this {
    (this.#relay.stdio[3] as Writable).write("\n");
    return this;
  }

  type(keys: string): void {
    this.#relay.stdin!.write(keys);
  }

  resize(columns: number, rows: number): void {
    this.emulator.resize(columns, rows);
    (this.#relay.stdio[3] as Writable).write(`${columns} ${rows}\n`);
  }

  /** Closes the terminal, as closing its window does. */
  hangUp(): void {
    this.#relay.stdin!.end();
  }

  /** Resolves once a whole frame shows this. The deadline only turns a hang into a failure, which quotes the screen. */
  shows(wanted: string | RegExp | ((text: string) => boolean)): Promise<void> {
    const holds = (text: string): boolean =>
      typeof wanted === "string" ? text.includes(wanted) : wanted instanceof RegExp ? wanted.test(text) : wanted(text);
    return new Promise((resolve, reject) => {
      const settle = (outcome: () => void): void => {
        clearTimeout(timer);
        this.#onOutput.delete(check);
        outcome();
      };
      const check = (): void =>
        void (!this.emulator.modes.synchronizedOutputMode && holds(this.text) && settle(resolve));
      const giveUp = (): void => reject(new Error(`The screen never showed ${wanted}:\n${this.text}\n${this.#told}`));
      const timer = setTimeout(() => settle(giveUp), PATIENCE_MS);
      this.#onOutput.add(check);
      check();
    });
  }
}

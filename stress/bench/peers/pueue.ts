import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { eventually, Rig, type Run, versionOf } from "../rig.ts";
import type { Peer } from "./peer.ts";

interface PueueState {
  tasks: Record<string, { id: number; status: { Done?: { end: string; result: unknown } } }>;
}

export const PUEUE: Peer = {
  name: "pueue",
  version: () => versionOf("pueued") && versionOf("pueue"),
  install: "micromamba install -c conda-forge pueue",
};

/** A pueue daemon with default settings on a unix socket. It is paused, so tasks wait as they do on a board. */
export class PueueRig extends Rig {
  readonly #data = `${this.folder}/pueue`;
  #daemon: ChildProcess | undefined;

  async start(): Promise<this> {
    mkdirSync(this.#data);
    const shared = { pueue_directory: this.#data, runtime_directory: this.#data, use_unix_socket: true };
    this.env.PUEUE_CONFIG_PATH = `${this.folder}/pueue.yml`;
    writeFileSync(
      this.env.PUEUE_CONFIG_PATH,
      JSON.stringify({ shared: { ...shared, unix_socket_path: `${this.#data}/pueue.sock` } }),
    );
    await this.#startDaemon();
    return this;
  }

  pueue(...args: string[]): Run {
    return this.exec(["pueue", ...args]);
  }

  /** Each `add` rewrites the whole state, so thousands would take minutes: one task is copied in the state's file. */
  async seed(count: number): Promise<void> {
    this.pueue("add", "true");
    const exited = once(this.#daemon!, "exit");
    this.pueue("shutdown");
    await exited;
    const file = `${this.#data}/state.json`;
    const state: PueueState = JSON.parse(readFileSync(file, "utf8"));
    for (let id = 1; id < count; id++) state.tasks[id] = { ...state.tasks[0]!, id };
    writeFileSync(file, JSON.stringify(state));
    await this.#startDaemon();
    if (this.#tasks().length !== count) throw new Error(`pueue did not load its ${count} tasks`);
  }

  /** Times one `add`, and takes the task away again. */
  addMs(): number {
    const { ms, stdout } = this.pueue("add", "--print-task-id", "true");
    this.pueue("remove", stdout.trim());
    return ms;
  }

  /** From the start of the queue to the end of its last command by pueue's own record, since `wait` only polls. */
  workMs(count: number, slots: number, waitsOnPrevious: (index: number) => boolean): number {
    this.pueue("parallel", String(slots));
    for (let index = 0, id = ""; index < count; index++) {
      id = this.pueue("add", "--print-task-id", ...waitsOnPrevious(index) ? ["--after", id] : [], "--", "true").stdout
        .trim();
    }
    const startedAt = Date.now();
    this.pueue("start");
    this.pueue("wait", "--quiet");
    const ends = this.#tasks().map(({ status: { Done } }) => Done?.result === "Success" ? Date.parse(Done.end) : NaN);
    if (ends.length !== count || ends.includes(NaN)) throw new Error("pueue did not finish every command");
    this.pueue("clean");
    this.pueue("pause");
    return Math.max(...ends) - startedAt;
  }

  #tasks(): PueueState["tasks"][string][] {
    return Object.values((JSON.parse(this.pueue("status", "--json").stdout) as PueueState).tasks);
  }

  #startDaemon(): Promise<void> {
    this.#daemon = spawn("pueued", [], { env: this.env, cwd: this.cwd, stdio: "ignore" });
    return eventually("pueued answers", () => this.pueue("pause"));
  }
}

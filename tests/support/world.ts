import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";
import { identify, isAlive, signal } from "../../lib/platform/processes.ts";
import { ScratchHome } from "../../lib/platform/scratch_home.ts";
import { selfCommand } from "../../lib/platform/self.ts";
import { until } from "./until.ts";
import { Wire } from "./wire.ts";

export const BINARY = fileURLToPath(new URL("../../dist/roost", import.meta.url));
const RUNTIMES = { binary: [BINARY], deno: selfCommand() };

/** A scratch home, and the ways in which a user drives the real program inside it. */
export class World extends ScratchHome {
  #wires = [];

  constructor(runtime = "binary") {
    super();
    /** The words that start roost. */
    this.program = RUNTIMES[runtime];
    this.env.NO_COLOR = "1";
    // Under npx, these name the developer's own cache and settings, whatever home a test gives.
    for (const name of Object.keys(this.env)) if (name.startsWith("npm_")) delete this.env[name];
  }

  /** Starts any program. `stdout` and `stderr` grow as it runs, and `ended` resolves to `{code, stdout, stderr}`. */
  spawn([program, ...args], { env, cwd = this.cwd, input } = {}) {
    const stdio = [input === undefined ? "ignore" : "pipe", "pipe", "pipe"];
    const child = spawn(program, args, { cwd, env: { ...this.env, ...env }, stdio });
    const running = { child, pid: child.pid, stdout: "", stderr: "" };
    child.stdout.setEncoding("utf8").on("data", (text) => running.stdout += text);
    child.stderr.setEncoding("utf8").on("data", (text) => running.stderr += text);
    child.stdin?.on("error", () => {}).end(input);
    running.ended = new Promise((resolve, reject) =>
      child.on("error", reject).on("close", (code) => resolve({ code, stdout: running.stdout, stderr: running.stderr }))
    );
    return running;
  }

  /** Starts roost, as `start("task", "next", "--wait", "1m")`. A last argument may give `{env, cwd, input}`. */
  start(...words) {
    const options = typeof words.at(-1) === "object" ? words.pop() : {};
    return this.spawn([...this.program, ...words.map(String)], options);
  }

  /** Runs roost to its end: `{code, stdout, stderr}`. */
  run(...words) {
    return this.start(...words).ended;
  }

  /** Runs roost, fails the test unless it succeeds, and returns its output, trimmed. */
  async ok(...words) {
    const { code, stdout, stderr } = await this.run(...words);
    assert.equal(code, 0, `roost ${words.join(" ")} exited ${code}: ${stderr}${stdout}`);
    return stdout.trim();
  }

  async json(...words) {
    return JSON.parse(await this.ok("--json", ...words));
  }

  /** A bare connection. It starts the daemon if need be. */
  async wire() {
    const wire = await Wire.open(this.home.socket).catch(async () => {
      await this.ok("ps");
      return Wire.open(this.home.socket);
    });
    this.#wires.push(wire);
    return wire;
  }

  /** SIGKILLs the daemon and waits until it is gone. Keepers and waiting commands will start another. */
  async killDaemon() {
    const { pid } = await until("a daemon answers", async () => {
      const { code, stdout } = await this.run("status", "--json");
      return code === 0 && JSON.parse(stdout);
    });
    await this.kill(pid);
    return pid;
  }

  /** Signals a process of this world and waits until it is gone. */
  async kill(pid, name = "SIGKILL") {
    const target = this.processes().find((member) => member.pid === pid);
    assert.ok(target, `${pid} is no live process of this test's`);
    signal(target, name);
    await until(`${pid} is gone`, () => !isAlive(target));
  }

  isRunning(pid) {
    return identify(pid) !== undefined;
  }

  close() {
    for (const wire of this.#wires) wire.close();
    return super.close();
  }
}

/** A test with a world of its own, driving the binary. */
export function worldTest(name, body, runtime = "binary") {
  Deno.test({
    name: runtime === "binary" ? name : `${name} (under Deno)`,
    sanitizeOps: false,
    sanitizeResources: false,
    async fn() {
      const world = new World(runtime);
      try {
        await body(world);
      } finally {
        await world.close();
      }
    },
  });
}

/** A test of the core set, which runs against the binary and again with the source under Deno. */
export function coreTest(name, body) {
  for (const runtime of Object.keys(RUNTIMES)) worldTest(name, body, runtime);
}

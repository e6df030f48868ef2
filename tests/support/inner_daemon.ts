import { copyFileSync, cpSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Daemon } from "../../lib/daemon/server/daemon.ts";
import { MIGRATIONS } from "../../lib/daemon/server/migrations.ts";
import { Store } from "../../lib/daemon/store/store.ts";
import { Home } from "../../lib/platform/home.ts";
import { LineReader } from "../../lib/protocol/line_reader.ts";

/** The real service on a real store, inside the test's process, where its clock can be set and its commits failed. */
export class InnerDaemon {
  nowMs = 1_800_000_000_000;
  logged = [];
  #folder = mkdtempSync(join(tmpdir(), "roost-inner-"));
  #lives = 0;
  #connections = new Set();

  constructor() {
    this.#open();
  }

  /** Sends bytes on a new connection, half-closes it, and resolves to all that was answered. */
  exchange(...chunks) {
    return new Promise((resolve) => this.#accept(chunks, resolve).connection.onEnd());
  }

  /** Sends requests in one packet, so that they share a commit. */
  send(...requests) {
    return this.exchange(packetOf(requests));
  }

  /** Sends requests on a connection that stays open, so that they can be parked. `answers` grows until it is closed. */
  connect(...requests) {
    const { connection, answers } = this.#accept([packetOf(requests)], () => {});
    this.#connections.add(connection);
    connection.afterClose.push(() => this.#connections.delete(connection));
    return { answers, close: () => connection.close(), halfClose: () => connection.onEnd() };
  }

  /** Resolves once all that was sent with {@link connect} has been answered or parked. */
  async whenQuiet() {
    do await this.send({ op: "ping" }); while (
      [...this.#connections].some(({ hasQueuedLines, inFlight }) => hasQueuedLines || inFlight > 0)
    );
  }

  /** Has the board, the fleet, the pools and the gate look at the clock, as their timers or a start would. */
  ringAlarms() {
    const { moves, runs, pools, clerks } = this.daemon.subjects;
    for (const alarm of [moves.leases, runs.restarts, pools.alarm]) alarm.ring();
    clerks.resume();
  }

  /** Makes commits fail until the returned function is called. */
  failCommits() {
    const { store } = this;
    store.isInPlace = () => false;
    return () => delete store.isInPlace;
  }

  /** Keeps the files as they are now, which is what a crash would leave. Returns the function that restarts from them. */
  crash() {
    const left = this.#pathOf(++this.#lives);
    for (const suffix of ["", "-wal"]) {
      if (existsSync(this.store.path + suffix)) copyFileSync(this.store.path + suffix, left + suffix);
    }
    const { secrets } = this.daemon.subjects.home;
    if (existsSync(secrets)) cpSync(secrets, `${left}-secrets`, { recursive: true });
    return () => {
      this.#stop();
      if (existsSync(`${left}-secrets`)) cpSync(`${left}-secrets`, secrets, { recursive: true });
      this.#open();
    };
  }

  close() {
    this.#stop();
    rmSync(this.#folder, { recursive: true });
  }

  #accept(chunks, onClose) {
    const answers = [];
    const reader = new LineReader();
    const connection = this.daemon.switchboard.accept({
      write: (bytes) => (reader.push(bytes, (line) => answers.push(JSON.parse(line))), bytes.length),
      pause() {},
      resume() {},
      abort: () => onClose(answers),
      close: () => onClose(answers),
    });
    for (const chunk of chunks) connection.onData(typeof chunk === "string" ? new TextEncoder().encode(chunk) : chunk);
    return { connection, answers };
  }

  #pathOf(life) {
    return join(this.#folder, `${life}.db`);
  }

  #open() {
    const log = (message) => this.logged.push(message);
    this.store = new Store({ path: this.#pathOf(this.#lives), migrations: MIGRATIONS, log, now: () => this.nowMs });
    this.daemon = new Daemon(this.store, new Home(this.#folder), () => 0);
    // Nothing that a test sends may start a process.
    this.daemon.subjects.supervisor.check = () => {};
  }

  #stop() {
    this.daemon.subjects.moves.leases.stop();
    this.store.close();
  }
}

function packetOf(requests) {
  return requests.map((request, id) => `${JSON.stringify({ id, ...request })}\n`).join("");
}

export async function withInnerDaemon(body) {
  const inner = new InnerDaemon();
  try {
    await body(inner);
  } finally {
    inner.close();
  }
}

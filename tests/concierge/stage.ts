import assert from "node:assert/strict";
import process from "node:process";
import { BURST_MAX_MS } from "../../lib/daemon/concierge/waker.ts";
import { InnerDaemon } from "../support/inner_daemon.ts";

/** The real service on a clock that the test sets. The test speaks for the concierge and its keeper on the wire. */
class Stage extends InnerDaemon {
  /** Resolves to the whole answer. `caller` is `{session, token}`, or undefined for the hub. */
  async request(caller, op, args) {
    // Each request has a connection of its own, whose end must not pass for the keeper's death.
    this.daemon.subjects.supervisor.linkKeeper = () => () => {};
    const answers = await this.send(...caller ? [{ op: "report", args: caller }] : [], { op, args });
    return answers.at(-1);
  }

  async call(caller, op, args) {
    const { ok, result, error } = await this.request(caller, op, args);
    assert.ok(ok, `${op} was refused: ${error}`);
    return result;
  }

  async code(caller, op, args) {
    return (await this.request(caller, op, args)).code ?? "ok";
  }

  hub(op, args) {
    return this.call(undefined, op, args);
  }

  add(title) {
    return this.hub("task", { action: "add", title });
  }

  /** Joins a session that takes messages. */
  async peer(name) {
    const { id, token } = await this.hub("peer_register", { name, pid: process.pid, capabilities: ["messages"] });
    return { session: id, token };
  }

  get concierge() {
    return this.store.get("SELECT id AS session, token FROM sessions WHERE role IS NOT NULL ORDER BY number DESC");
  }

  get keeper() {
    return this.store.get(
      "SELECT id AS session, keeperToken AS token FROM sessions WHERE id = ?",
      this.concierge.session,
    );
  }

  /** What would be pushed to the session. */
  pushed({ session }) {
    const all = [];
    for (let next; (next = this.daemon.subjects.deliveries.nextQueued(session, all.at(-1)?.id ?? 0));) all.push(next);
    return all;
  }

  /** Lets time pass, and resolves to the digest that is then waiting for the concierge, if there is one. */
  async after(ms = BURST_MAX_MS) {
    this.nowMs += ms;
    // Timers know nothing of this clock. Any change of the settings makes the daemon look at it.
    await this.hub("concierge", { heartbeatMs: (await this.hub("concierge-status")).heartbeatMs });
    const pushed = this.pushed(this.concierge);
    assert.ok(pushed.length <= 1 && pushed.every(({ kind }) => kind === "digest"));
    return pushed[0];
  }

  /** Like {@link after}, and takes the digest as a keeper does. Resolves to its text. */
  async wakeAfter(ms) {
    const digest = await this.after(ms);
    if (!digest) return undefined;
    await this.call(this.keeper, "ack", { id: digest.id });
    await this.call(this.keeper, "concierge-rested", { text: "Seen" });
    return digest.text;
  }

  /** As after kill -9. */
  restart() {
    this.crash()();
    this.store.background("resume the concierge", () => this.daemon.subjects.concierge.waker.catchUp());
  }
}

export function stageTest(name, body) {
  Deno.test({
    name,
    sanitizeOps: false,
    sanitizeResources: false,
    async fn() {
      const stage = new Stage();
      stage.nowMs = new Date(stage.nowMs).setHours(6, 0, 0, 0);
      try {
        await stage.hub("concierge", { on: true });
        await body(stage);
        assert.deepEqual(stage.logged, []);
      } finally {
        stage.close();
      }
    },
  });
}

import { receiveDeliveries } from "../../lib/client/deliveries.ts";
import { delay } from "../../lib/platform/delay.ts";
import { writeAll } from "../../lib/platform/stdio.ts";
import { FOREVER_MS } from "../../lib/protocol/duration.ts";
import type { RoostError } from "../../lib/protocol/errors.ts";
import type { Agent, Role } from "./agent.ts";

const REPORT_EVERY_MS = 200;
const BLOCKED_PAUSE_MS = 50;

/** What each kind of agent does, from its start to its exit. */
export const ROLES: Record<Role, (agent: Agent) => Promise<unknown>> = {
  /** Races the others for the first open tasks, and reports the time of day all along. */
  async racer(agent) {
    receiveDeliveries(agent.client, (delivery) => agent.logDelivery(delivery));
    await agent.report("ready");
    await agent.stage.waitFor("go");
    await Promise.all([race(agent), reportTheTime(agent)]);
  },

  /** Adds a task, claims it and finishes it, over and over. */
  async churner(agent) {
    const { stage, part: { name, workMs = 0 } } = agent;
    await agent.report("ready");
    for (let round = 1; !stage.has("stop"); round++) {
      const text = `${name} round ${round}`;
      const { task: { id } } = await agent.call("task.add", { title: text });
      agent.log({ what: "add", task: id, text });
      await agent.call("task.claim", { id });
      agent.log({ what: "claim", task: id });
      await delay(workMs);
      await agent.finish(id);
    }
  },

  /** Takes the next task and works on it, until it is killed. */
  async victim(agent) {
    const { random, part: { name, workMs = 0, holdsOver } } = agent;
    await agent.report("ready");
    for (;;) {
      const { task } = await agent.client.call("task.next", { waitMs: FOREVER_MS });
      if (!task) continue;
      agent.log({ what: "claim", task: task.id });
      if (task.id === holdsOver) await agent.stage.waitFor("killed");
      await delay(random.below(workMs));
      const text = `${name} on attempt ${task.attempts}`;
      await agent.call("task.note", { id: task.id, text });
      agent.log({ what: "note", task: task.id, text });
      await delay(random.below(workMs));
      await agent.finish(task.id);
    }
  },

  /** Handles its deliveries one after another, until it is stopped. */
  async listener(agent) {
    let handled = Promise.resolve();
    receiveDeliveries(agent.client, (delivery) =>
      handled = handled.then(async () => {
        if (delivery.text === agent.part.holdsOver) await agent.stage.waitFor("killed");
        agent.logDelivery(delivery);
      }));
    writeAll(1, `${agent.part.name} is listening\n`);
    await agent.report("ready");
    await delay(FOREVER_MS);
  },
};

async function race(agent: Agent): Promise<void> {
  const { random, part: { workMs = 0, holdsOver } } = agent;
  for (;;) {
    // By rank the ready tasks come first. By id the blocked ones get their turn to be claimed too early.
    const order = random.below(8) === 0 ? "id" : "rank";
    const { tasks } = await agent.call("task.list", { state: "open", limit: 3, order, brief: true });
    if (tasks.length === 0) return;
    const { id } = random.pick(tasks);
    const refusal = await agent.call("task.claim", { id }).then(() => undefined, (error: RoostError) => error);
    if (refusal?.code === "blocked") await delay(BLOCKED_PAUSE_MS);
    else if (refusal && refusal.code !== "conflict") throw refusal;
    if (refusal) continue;
    agent.log({ what: "claim", task: id });
    await delay(workMs + random.below(workMs / 4));
    if (id === holdsOver) await agent.stage.waitFor("killed");
    await agent.finish(id);
  }
}

async function reportTheTime(agent: Agent): Promise<void> {
  // Reports do not wait for each other, or a slow daemon would be sampled less.
  const reports: Promise<void>[] = [];
  await delay(agent.random.below(REPORT_EVERY_MS));
  while (!agent.stage.has("stop")) {
    reports.push(agent.report("working", String(Date.now())));
    await delay(REPORT_EVERY_MS);
  }
  await Promise.all(reports);
}

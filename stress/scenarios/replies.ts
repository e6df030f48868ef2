import { allSessions } from "../../lib/client/pages.ts";
import * as check from "../checks/fleet.ts";
import { startCrew } from "../crew.ts";
import { budget, invariant, type Scenario } from "../scenario.ts";
import { upTo } from "../statistics.ts";

const REPLIES_EACH = 20;
const FROZEN_MS = 50;

export const replies: Scenario = {
  name: "replies",
  summary: "The user replies to every agent, with and without a daemon kill",
  isDefault: true,

  async run(rig, { agents = 50, seed }) {
    await rig.startDaemon();
    const calm = upTo(REPLIES_EACH).map((number) => `calm reply ${number}`);
    const rough = upTo(REPLIES_EACH).map((number) => `rough reply ${number}`);
    const [early, late] = [rough.slice(0, REPLIES_EACH / 2), rough.slice(REPLIES_EACH / 2)];
    // Each agent is busy with this one until the restart, so the kill is sure to find replies pushed and not acknowledged.
    const holdsOver = early.at(-3)!;
    const { sessions } = await startCrew(rig, {
      size: agents,
      seed,
      part: () => ({ role: "listener", takesMessages: true, holdsOver }),
    });
    const total = agents * REPLIES_EACH;
    let [delivered, deliveredAt, lostAndRetried] = [0, 0, 0];
    rig.watch(({ why }) => {
      if (why !== "deliver") return;
      delivered++;
      deliveredAt = performance.now();
    });
    rig.hub.on("disconnect", (unanswered) => lostAndRetried += unanswered);
    const send = (texts: string[]): Promise<unknown> =>
      Promise.all(texts.flatMap((text) => sessions.map(({ id }) => rig.hub.call("reply", { session: id, text }))));

    const startedAt = performance.now();
    rig.background(send(calm));
    await rig.count("Replying", total, () => delivered);
    const calmMs = Math.round(deliveredAt - startedAt);

    const step = "Replying across a daemon kill";
    rig.show(step, 0, total);
    await send(early);
    // The kill comes as the first of these is acknowledged, with the rest at every stage of their way.
    const firstOfLate = rig.background(send(late.slice(0, 1)));
    const restOfLate = rig.background(send(late.slice(1, -1)));
    await firstOfLate;
    const killedAt = Date.now();
    const killed = rig.killDaemon(FROZEN_MS);
    const last = rig.background(send(late.slice(-1)));
    await killed;
    await rig.startDaemon();
    rig.stage.give("killed");
    await Promise.all([restOfLate, last]);
    await rig.count(step, total, () => delivered - total);
    const recoveredMs = Date.now() - killedAt;

    const logs = rig.stage.readLogs();
    const names = sessions.map(({ name }) => name);
    const rows = await allSessions(rig.hub);
    return {
      invariants: [
        invariant("every reply is handled once, in order", check.handledOnceInOrder(names, [...calm, ...rough], logs)),
        invariant("none stays queued", check.noneQueued(rows)),
        invariant("no agent is started again", check.startedOnce(names, logs)),
        invariant("the kill interrupts replies", check.killInterruptedReplies(killedAt, early, logs)),
      ],
      budgets: [budget(`${total} replies sent, handled and acknowledged`, calmMs, Math.max(1000, total), "ms")],
      metrics: { agents, replies: 2 * total, withoutKillMs: calmMs, recoveredMs, lostAndRetried },
    };
  },
};

import { asConcierge } from "../../client/agents/as_concierge.ts";
import type { Client } from "../../client/client.ts";
import { onAbort } from "../../platform/on_abort.ts";
import type { KeeperContext, RunEnd } from "../context/keeper_context.ts";
import { type Digest, Shift } from "./shift.ts";

/** Runs the concierge's agent until it is stopped or dies, and hands it one digest at a time. */
export async function runConcierge(context: KeeperContext): Promise<RunEnd> {
  const { client, launch, stopping } = context;
  const restricted = { ...context, launch: { ...launch, agent: asConcierge(launch.agent!) } };
  const nextDigest = receiveDigests(client);
  const stopped: RunEnd = { state: "stopped", exitCode: null, reason: null };

  const work = async (shift: Shift): Promise<RunEnd | undefined> => {
    await shift.start();
    while (!shift.isOver) {
      const digest = await Promise.race([nextDigest(), shift.ended]);
      const outcome = "text" in digest ? await shift.take(digest) : digest;
      if ("exitCode" in outcome) {
        return { state: "failed", exitCode: outcome.exitCode, reason: outcome.description.split("\n")[0]! };
      }
      await client.call("concierge-rested", outcome);
    }
  };

  while (!stopping.aborted) {
    const shift = new Shift(restricted);
    // A stop must not wait for a daemon that is away.
    const stop = Promise.withResolvers<RunEnd>();
    const stopListening = onAbort(stopping, () => stop.resolve(stopped));
    const end = await Promise.race([work(shift), stop.promise]).finally(() => {
      stopListening();
      shift.close();
    });
    if (end) return end;
  }
  return stopped;
}

/** Returns the function that takes the next digest. The daemon sends none until it is told that the last is over. */
function receiveDigests(client: Client): () => Promise<Digest> {
  let next = Promise.withResolvers<Digest>();
  let lastId = 0;
  client.on("push", (push) => {
    // After a lost connection, one that is not yet acknowledged comes again.
    if (push.event !== "delivery" || push.delivery.id <= lastId) return;
    const { id, text } = push.delivery;
    lastId = id;
    next.resolve({ text, acknowledge: () => client.call("ack", { id }) });
  });
  const hello = client.options.hello = { capabilities: ["messages"] };
  if (client.isConnected) client.greet("hello", hello);
  client.open();
  return () => next.promise.finally(() => next = Promise.withResolvers());
}

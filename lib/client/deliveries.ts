import type { Delivery } from "../protocol/shapes.ts";
import type { Client } from "./client.ts";

/**
 * Hands each of a session's deliveries to `handle`, once and in order, and acknowledges it when that resolves. The client
 * must have declared the `messages` capability. If `handle` rejects, that delivery stays queued for the session's next run.
 *
 * The next is handed over without waiting for the last, so a handler that must be serial keeps its own queue.
 */
export function receiveDeliveries(client: Client, handle: (delivery: Delivery) => void | Promise<void>): () => void {
  let lastId = 0;
  const stop = client.on("push", async (push) => {
    // After a lost connection the daemon pushes again whatever it has no acknowledgement for. Ours is being retried.
    if (push.event !== "delivery" || push.delivery.id <= lastId) return;
    const { id } = push.delivery;
    lastId = id;
    try {
      await handle(push.delivery);
      await client.call("ack", { id });
    } catch {
      // If the ack is lost, the daemon sends the delivery again, which is safe.
    }
  });
  client.open();
  return stop;
}

import type { Client } from "../../client/client.ts";
import { receiveDeliveries } from "../../client/deliveries.ts";
import type { Delivery } from "../../protocol/shapes.ts";

type Reader = (delivery: Delivery) => Promise<void>;

/** A session's deliveries. Each is acknowledged once a reader has it, and waits for the next reader until then. */
export class Mailbox {
  readonly #unread = new Map<Delivery, () => void>();
  #reader: Reader | undefined;
  #droppedUpTo = 0;

  constructor(client: Client) {
    receiveDeliveries(client, (delivery) =>
      new Promise((acknowledge) => {
        this.#unread.set(delivery, acknowledge);
        this.#hand(delivery);
      }));
    const hello = client.options.hello = { capabilities: ["messages"] };
    if (client.isConnected) client.greet("hello", hello);
  }

  /** Hands over what is unread, and all that comes from now on. Without a reader, deliveries wait. */
  setReader(reader: Reader | undefined): void {
    this.#reader = reader;
    for (const delivery of this.#unread.keys()) this.#hand(delivery);
  }

  /** Drops the deliveries up to this one unacknowledged, since the daemon has taken them back. */
  dropUpTo(id: number): void {
    this.#droppedUpTo = id;
  }

  #hand(delivery: Delivery): void {
    if (delivery.id <= this.#droppedUpTo) return void this.#unread.delete(delivery);
    this.#reader?.(delivery).then(() => {
      this.#unread.get(delivery)?.();
      this.#unread.delete(delivery);
    });
  }
}

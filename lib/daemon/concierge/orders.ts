import { RoostError } from "../../protocol/errors.ts";
import type { Why } from "../../protocol/feed_events.ts";
import type { Order } from "../../protocol/ops/concierge.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Actor } from "../feed/actor.ts";
import type { Feed } from "../feed/feed.ts";
import { parseWhen } from "../schedules/when.ts";
import type { Store } from "../store/store.ts";

const ORDERS_MAX = 50;
/** Of those, the concierge's own, so that it cannot crowd the user's out. */
export const OWN_ORDERS_MAX = 20;

export interface NewOrder {
  text: string;
  when?: string;
  timeZone?: string;
}

const SELECT_ORDERS = `SELECT id, text, author AS "by", rule AS "when", timeZone, nextAt, createdAt FROM orders`;

/** Standing orders. A timed one stays due until a digest that says so has reached the concierge. */
export class Orders {
  constructor(private readonly store: Store, private readonly feed: Feed) {}

  all(): Order[] {
    return this.store.all<Order>(`${SELECT_ORDERS} ORDER BY id`)
      .map((order) => ({ ...order, text: oneLine(order.text), when: order.when && oneLine(order.when) }));
  }

  due(at: number): Order[] {
    return this.all().filter(({ nextAt }) => nextAt !== null && nextAt <= at);
  }

  /** When the first order of this author's is or was due. */
  firstDueAt(by: Order["by"]): number {
    return this.store.value<number>("SELECT min(nextAt) AS value FROM orders WHERE author = ?", by) ?? Infinity;
  }

  add(actor: Actor, { text, when, timeZone }: NewOrder): Order {
    const by = authorOf(actor);
    const now = this.store.now();
    const rule = when === undefined ? undefined : parseWhen(when, timeZone);
    const orders = this.all();
    if (orders.length >= ORDERS_MAX) {
      throw new RoostError("limit", `There can be at most ${ORDERS_MAX} standing orders. Remove one first`);
    }
    if (by === "concierge" && orders.filter((order) => order.by === by).length >= OWN_ORDERS_MAX) {
      throw new RoostError("limit", `The concierge can keep ${OWN_ORDERS_MAX} orders of its own. Remove one first`);
    }
    const id = this.store.insert(
      "INSERT INTO orders (author, rule, timeZone, nextAt, createdAt, text) VALUES (?, ?, ?, ?, ?, ?)",
      ...[by, rule?.text ?? null, (rule && timeZone) ?? null, rule?.next(now) ?? null, now, text],
    );
    return this.#announce(this.#load(id), "add", actor);
  }

  remove(actor: Actor, id: number): Order {
    const order = this.#load(id);
    if (authorOf(actor) === "concierge" && order.by !== "concierge") {
      throw new RoostError("policy", `Order ${id} is the user's, and only the user can remove it`);
    }
    this.store.run("DELETE FROM orders WHERE id = ?", id);
    return this.#announce(order, "rm", actor);
  }

  /** Moves on the orders that were due at `at`. It counts from now, so any number of missed slots come to one wake. */
  advance(at: number): void {
    for (const { id, when, timeZone, createdAt } of this.due(at)) {
      let nextAt: number | null = null;
      try {
        nextAt = parseWhen(when ?? "", timeZone ?? undefined).next(this.store.now(), createdAt);
      } catch (error) {
        // A rule that was edited by hand loses its clock, and does not stay due for ever.
        if (!(error instanceof RoostError)) throw error;
      }
      this.store.run("UPDATE orders SET nextAt = ? WHERE id = ?", nextAt, id);
    }
  }

  #load(id: number): Order {
    const order = this.all().find((order) => order.id === id);
    if (!order) throw new RoostError("not_found", `There is no order ${id}. \`roost order list\` shows them`);
    return order;
  }

  #announce(order: Order, why: Why<"order">, actor: Actor): Order {
    this.feed.append({ kind: "order", why, who: actor.name, subject: `order ${order.id}`, text: order.text });
    return order;
  }
}

function authorOf(actor: Actor): Order["by"] {
  return actor.kind === "user" ? "user" : "concierge";
}

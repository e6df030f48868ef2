import type { Client } from "../../client/client.ts";
import type { Ticket } from "../../protocol/gate.ts";
import { localLander, pushLander } from "./branch_landers.ts";
import type { Lander } from "./lander.ts";
import { merger, publisher } from "./pull_landers.ts";

export function landerOf(ticket: Ticket, client: Client): Lander {
  const { landing } = ticket.gate;
  if (landing?.kind === "push") return pushLander(ticket, landing.upstream);
  if (landing?.kind !== "pull") return localLander(ticket);
  return ticket.pull!.standing === "ready" ? merger(ticket, landing) : publisher(ticket, landing, client);
}

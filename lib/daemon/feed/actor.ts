/** Who makes a change. Two actors are the same only if both `kind` and `id` match. */
export interface Actor {
  /** `name` is a hub call with `as`; `roost` is the daemon itself. */
  kind: "user" | "name" | "session" | "concierge" | "roost";
  id: string;
  /** What the feed calls them. */
  name: string;
  /** The only board that they may reach. Undefined for those who may reach all. */
  board?: string;
}

export const USER: Actor = { kind: "user", id: "", name: "user" };
export const ROOST: Actor = { kind: "roost", id: "", name: "roost" };

export function namedHolder(name: string): Actor {
  return { kind: "name", id: name, name };
}

import { RoostError } from "../../protocol/errors.ts";
import { HUB_ONLY_ARGS, type Op } from "../../protocol/ops/op.ts";
import type { Role } from "../../protocol/roles.ts";
import { type Actor, USER } from "../feed/actor.ts";
import { actorOf, isFar, type SessionRow } from "../fleet/session_row.ts";
import type { Sessions } from "../fleet/sessions.ts";

const ROLE_NAMES: Record<Role, string> = {
  hub: "the hub",
  stranger: "a connection that has not proved its session",
  session: "a session",
  concierge: "the concierge",
  planner: "a planner",
  check: "a check or a reviewer",
  keeper: "a keeper",
};

/** Who is on a connection. It starts as the hub and only ever narrows. */
export class Identity {
  /** What `hello` said, which an accepted `report` then applies to the session. */
  declared: { agent?: string; capabilities?: string[] } = {};
  /** Whether the connection takes the feed or deliveries. */
  wantsPushes = false;
  #role: Role = "hub";
  #proof: { session: string; token: string } | undefined;

  /** The ops that it may call beyond those of its role. */
  #extraOps: string[] = [];
  /** Whether its session is known from its process, and not only from a token. */
  isDescendant = false;

  /** The host that its lines come from, if that is another machine. */
  #host: string | undefined;

  get role(): Role {
    return this.#role;
  }

  /** Ends the connection's life as the hub. */
  narrow(): void {
    if (this.#role === "hub") this.#role = "stranger";
  }

  /** From here on the connection can be nothing but a worker on `host`. */
  comeFrom(host: string): void {
    if (this.#host !== undefined || this.#proof) {
      throw new RoostError("unauthorized", "This connection has said who it is, and cannot change");
    }
    this.#host = host;
  }

  /** Binds the connection to the session that its process runs in. */
  descendFrom(row: SessionRow, extraOps: string[]): void {
    this.#proof = { session: row.id, token: row.token };
    this.#role = roleOf(row);
    this.#extraOps = extraOps;
    this.isDescendant = true;
  }

  /** Binds the connection to the session that the token belongs to. Returns whether it was unbound before. */
  prove(sessions: Sessions, session: string, token: string): boolean {
    const row = liveSession(sessions, session, token);
    if (!row || (this.#host !== undefined && !(isFar(row) && row.host === this.#host))) {
      throw new RoostError("unauthorized", "That is not the token of a live session");
    }
    if (this.#proof) {
      if (this.#proof.token === token) return false;
      throw new RoostError("unauthorized", `This connection belongs to ${this.#proof.session} and cannot change`);
    }
    this.#proof = { session, token };
    this.#role = token === row.keeperToken ? "keeper" : roleOf(row);
    return true;
  }

  /** The session that the connection speaks for, as it is now. Refuses once that session's run has ended. */
  session(sessions: Sessions): SessionRow | undefined {
    if (!this.#proof) return undefined;
    const row = liveSession(sessions, this.#proof.session, this.#proof.token);
    if (!row) throw new RoostError("unauthorized", `The session ${this.#proof.session} has ended`);
    return row;
  }

  /** The one place where permission is checked. It looks at the arguments' names only, never at their values. */
  requirePermission(name: string, op: Op, args: unknown): void {
    const role = this.#role;
    if (!op.callers.includes(role) && !this.#extraOps.includes(name)) {
      const what = name.replace(".", " ");
      throw new RoostError("unsupported", `"${what}" is not open to ${ROLE_NAMES[role]}`);
    }
    if (this.#host !== undefined && name === "peer_register") {
      throw new RoostError("unsupported", "Nothing on another host can join as a peer");
    }
    if (role === "hub" || op.identifies || typeof args !== "object" || args === null) return;
    const reserved = HUB_ONLY_ARGS.find((arg) => Object.hasOwn(args, arg));
    if (reserved) {
      throw new RoostError("unsupported", `"${reserved}" is the hub's alone, not open to ${ROLE_NAMES[role]}`);
    }
  }
}

function roleOf({ role, kind, plan }: SessionRow): Role {
  if (kind === "clerk") return "check";
  return role ?? (plan === null ? "session" : "planner");
}

function liveSession(sessions: Sessions, session: string, token: string): SessionRow | undefined {
  const row = sessions.byId(session);
  return row?.endedAt === null && (token === row.token || token === row.keeperToken) ? row : undefined;
}

/** The actor of a permitted call. A stranger may call nothing that acts. */
export function actorFor(session: SessionRow | undefined): Actor {
  return session ? actorOf(session) : USER;
}

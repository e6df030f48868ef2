import { takesMessages } from "../fleet/session_row.ts";
import type { Connection } from "./connection.ts";
import type { Pushes } from "./pushes.ts";
import type { Subjects } from "./subjects.ts";

/** Ties connections to the sessions that they prove, with all that follows from it. */
export class Binder {
  constructor(private readonly subjects: Subjects, private readonly pushes: Pushes) {}

  /** @throws {RoostError} `unauthorized`, and binds nothing, unless the token is the live session's. */
  bind(connection: Connection, session: string, token: string): void {
    const { sessions, supervisor } = this.subjects;
    const { identity } = connection;
    if (identity.prove(sessions, session, token) && identity.role === "keeper") {
      connection.afterClose.push(supervisor.linkKeeper(session));
    }
    this.applyDeclaration(connection);
  }

  /** Gives the connection's session, if it has one yet, what the connection declared. */
  applyDeclaration(connection: Connection): void {
    const { identity } = connection;
    const row = identity.session(this.subjects.sessions);
    if (!row) return;
    this.subjects.sessions.report(row, identity.declared);
    const { capabilities } = identity.declared;
    if (capabilities?.includes("messages")) this.pushes.receive(connection, row.id);
    // A peer that has lost its connection may come back with a bare `report`.
    else if (!capabilities && row.kind === "peer" && takesMessages(row)) this.pushes.standBy(connection, row.id);
  }
}

import type { OpName, ParsedArgsOf, ResultOf } from "../../protocol/ops/mod.ts";
import type { Actor } from "../feed/actor.ts";
import type { SessionRow } from "../fleet/session_row.ts";
import type { LongChange } from "../store/long_change.ts";
import type { Connection } from "./connection.ts";
import type { Later } from "./later.ts";
import type { Wait } from "./wait.ts";

/** A request that has passed the caller check and its schema. */
export interface Call {
  actor: Actor;
  /** The caller's session as it is now. Undefined for the hub. */
  session: SessionRow | undefined;
  connection: Connection;
  key: string | undefined;
}

/**
 * Runs inside a change, synchronously; throwing refuses the request and undoes its writes. A promise is answered when
 * it settles and is not remembered under a key: after its first `await` it is outside the change.
 */
export type Handler<Name extends OpName> = (
  args: ParsedArgsOf<Name>,
  call: Call,
) =>
  | ResultOf<Name>
  | Wait<ResultOf<Name>>
  | Promise<ResultOf<Name>>
  | Later<ResultOf<Name>>
  | LongChange<ResultOf<Name>>;

/** The handlers of one part of the op table, as in `HandlersOf<typeof taskOps>`. */
export type HandlersOf<Table> = { [Name in keyof Table & OpName]: Handler<Name> };

export type Handlers = { [Name in OpName]: Handler<Name> };

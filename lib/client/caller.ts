import type { ArgsOf, OpName, ResultOf } from "../protocol/ops/mod.ts";

/** A way to the daemon: a `Client`, or the web page's link, which has no socket. */
export interface Caller {
  call<Name extends OpName>(name: Name, args: ArgsOf<Name>): Promise<ResultOf<Name>>;
}

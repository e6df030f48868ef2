/**
 * A handler's "first this". Once `prepared` resolves, `finish` runs as the handler would have: inside a change, with
 * its answer remembered under the request's key.
 */
export class Later<Result, Value = unknown> {
  constructor(readonly prepared: Promise<Value>, readonly finish: (value: Value) => Result) {}
}

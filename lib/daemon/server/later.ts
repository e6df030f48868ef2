/** A handler's "first this". */
export class Later<Result> {
  private constructor(readonly finish: Promise<() => Result>) {}

  /**
   * Once `prepared` resolves, `finish` runs as the handler would have: inside a change, with its answer remembered under
   * the request's key.
   */
  static after<Result, Value>(prepared: Promise<Value>, finish: (value: Value) => Result): Later<Result> {
    return new Later(prepared.then((value) => () => finish(value)));
  }
}

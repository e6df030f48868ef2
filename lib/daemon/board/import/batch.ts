import type { Store, Value } from "../../store/store.ts";

const ROWS_PER_STATEMENT = 64;

/** Inserts many rows to a statement. A statement that fires triggers has a fixed cost, larger than a row's own. */
export class Batch {
  /** The rows that are yet to be written, one after another. */
  #values: Value[] = [];
  #sql: { one: string; many: string; columns: number } | undefined;

  /** @param insert The statement up to its `VALUES`. */
  constructor(private readonly store: Store, private readonly insert: string) {}

  add(...row: Value[]): void {
    if (!this.#sql) {
      const marks = `(${row.map(() => "?")})`;
      const sql = (count: number): string => `${this.insert} VALUES ${Array(count).fill(marks)}`;
      this.#sql = { one: sql(1), many: sql(ROWS_PER_STATEMENT), columns: row.length };
    }
    if (this.#values.push(...row) < ROWS_PER_STATEMENT * row.length) return;
    this.store.run(this.#sql.many, ...this.#values);
    this.#values = [];
  }

  /** Writes the last rows singly, since the store keeps every distinct statement prepared. */
  flush(): void {
    while (this.#values.length > 0) this.store.run(this.#sql!.one, ...this.#values.splice(0, this.#sql!.columns));
  }
}

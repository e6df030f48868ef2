import { lineError } from "../../../protocol/plan.ts";
import { checkItemCount, keyword, quoted, readPriority, tidyLabels, tidyLine } from "../plan.ts";

const TEXT_PARTS_MAX = 64;
/** More lines than any text that fits a task has. */
const LINES_MAX = 200_000;

/** Files repeat the same few keys, so each is folded once. */
const foldedKeys = new Map<string, string>();

function foldKey(key: string): string {
  let folded = foldedKeys.get(key);
  if (folded === undefined) foldedKeys.set(key, folded = keyword(key));
  return folded;
}

const lines = new WeakMap<object, number>();

/** Remembers where a parsed object starts, for the record that is made of it later. */
export function noteLine(value: object, line: number | undefined): void {
  if (line !== undefined) lines.set(value, line);
}

export function recordsOf(values: unknown[], line: number): JsonRecord[] {
  checkItemCount(values.length);
  return values.map((value) => new JsonRecord(value, line));
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function asProse(value: unknown): string {
  if (typeof value === "string") return value;
  const text = isObject(value) ? value.text ?? value.description ?? value.criterion : undefined;
  return typeof text === "string" ? text : JSON.stringify(value);
}

/** One object of a JSON file. Keys match in any case or spacing, and a value of the wrong kind names its line. */
export class JsonRecord {
  readonly #fields: Record<string, unknown>;
  readonly line: number;
  #folded: string[] | undefined;

  /** @param line That of whatever holds it. It counts if the object's own line is not known. */
  constructor(value: unknown, line: number) {
    if (typeof value !== "object" || value === null || Array.isArray(value)) {
      throw lineError(line, `expected an object such as {"title": "Write docs"}, but found ${quoted(value)}`);
    }
    this.#fields = value as Record<string, unknown>;
    this.line = lines.get(value) ?? line;
  }

  keys(): string[] {
    return Object.keys(this.#fields);
  }

  /** The first of `keys` that it has, or else the first. Tools that share a format differ in what they call a field. */
  among(...keys: string[]): string {
    return keys.find((key) => this.has(key)) ?? keys[0]!;
  }

  /** Any value as text to read; "" if there is none. */
  prose(key: string): string {
    const value = this.get(key) ?? "";
    return (Array.isArray(value) ? value.map(asProse).join("\n") : asProse(value)).trim();
  }

  /** A list of objects. */
  records(key: string): JsonRecord[] {
    return recordsOf(this.list(key) ?? [], this.line);
  }

  /** Text, or a list of texts, as lines without their bullets and boxes. */
  lines(key: string): string[] {
    const value = this.get(key) ?? [];
    const texts = Array.isArray(value) ? value.map(asProse) : asProse(value).split("\n", LINES_MAX);
    return texts.map((text) => tidyLine(text).replace(/^(?:[-*+•] |\d+[.)] )?(?:\[[ xX]\] )?/, "")).filter(Boolean);
  }

  /** The value as written; undefined if the key is missing. */
  get(key: string): unknown {
    if (Object.hasOwn(this.#fields, key)) return this.#fields[key];
    const at = (this.#folded ??= Object.keys(this.#fields).map(foldKey)).indexOf(foldKey(key));
    return at < 0 ? undefined : Object.values(this.#fields)[at];
  }

  has(key: string): boolean {
    return this.get(key) !== undefined;
  }

  /** The fields that hold something and are not among `known`, which {@link keySet} makes, by name. */
  others(known: ReadonlySet<string>): [string, unknown][] {
    return Object.keys(this.#fields).filter((key) => !known.has(foldKey(key))).sort()
      .map((key): [string, unknown] => [key, this.#fields[key]])
      .filter(([, value]) => value !== null && value !== "" && !(Array.isArray(value) && value.length === 0));
  }

  /** Text; "" for null. */
  text(key: string): string | undefined {
    const value = this.get(key);
    return value === undefined ? undefined : this.#asText(key, value ?? "");
  }

  /** A list; none for null. A single value or comma-separated text counts as one too. */
  list(key: string): unknown[] | undefined {
    const value = this.get(key);
    if (value === undefined || Array.isArray(value)) return value;
    if (typeof value !== "string") return value === null ? [] : [value];
    const parts = value.split(",", TEXT_PARTS_MAX + 1);
    if (parts.length <= TEXT_PARTS_MAX) return parts.filter((part) => part.trim());
    throw lineError(this.line, `"${key}" holds more than ${TEXT_PARTS_MAX} values in one text. Write a list`, "limit");
  }

  integer(key: string, value: unknown = this.get(key)): number | undefined {
    if (value === undefined || value === null) return undefined;
    const number = typeof value === "string" && /^\s*#?\d+\s*$/.test(value) ? Number(value.replace("#", "")) : value;
    if (Number.isSafeInteger(number) && (number as number) >= 0) return number as number;
    throw lineError(this.line, `"${key}" holds ${quoted(value)}, which is not a whole number`);
  }

  priority(): number | undefined {
    const value = this.get("priority") ?? "";
    return value === "" ? undefined : readPriority(value, this.line);
  }

  labels(): string[] | undefined {
    const labels = this.list("labels");
    return labels && tidyLabels(labels.map((label) => this.#asText("labels", label)));
  }

  #asText(key: string, value: unknown): string {
    if (typeof value === "string" || typeof value === "number") return String(value);
    throw lineError(this.line, `"${key}" holds ${quoted(value)}, which is not text`);
  }
}

export function keySet(keys: string): ReadonlySet<string> {
  return new Set(keys.trim().split(/\s+/).map(foldKey));
}

/** Fields that a task has no place for, as lines for its detail. */
export function asDetailLines(fields: [string, unknown][]): string[] {
  return fields.map(([key, value]) => {
    const label = key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");
    return `${label}: ${typeof value === "string" ? value : JSON.stringify(value)}`;
  });
}

export function keptInDetail(key: string): string {
  return `Tasks have no field ${quoted(key)}, so it is kept in the detail`;
}

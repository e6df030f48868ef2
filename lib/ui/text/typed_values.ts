/** Reading what a person has typed, on a command line or in a form. A browser can load it. */
import { RoostError } from "../../protocol/errors.ts";
import { excerpt } from "../../protocol/text.ts";

export function usageError(message: string): RoostError {
  return new RoostError("bad_request", message);
}

/** A task's id, typed `7` or `#7`. */
export function parseId(typed: string): number {
  const id = Number(/^\s*#?(\d{1,15})\s*$/.exec(typed)?.[1]);
  if (!id) throw usageError(`"${excerpt(typed, 40)}" is not an id. Write it as 7 or #7`);
  return id;
}

/** The items of a list typed with commas. */
export function parseList(typed: string): string[] {
  return typed.split(",").map((item) => item.trim()).filter(Boolean);
}

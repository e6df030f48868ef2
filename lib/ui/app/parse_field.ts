import { RoostError } from "../../protocol/errors.ts";
import { type Flag, usageError } from "../text/flags.ts";

/** Reads a form's field as its flag would be read, and names the field in a refusal. */
export function parseField<Value>(label: string, flag: Flag<Value>, typed: string): Value {
  try {
    return flag.parse(typed, undefined);
  } catch (error) {
    throw error instanceof RoostError ? usageError(`${label}: ${error.message}`) : error;
  }
}

import { exists } from "../../platform/home.ts";
import { messageOf } from "../../protocol/errors.ts";
import { inspect, isDamage, RESTORE_ADVICE } from "../store/open.ts";
import { MIGRATIONS } from "./migrations.ts";

/** Reads the whole store, with or without a daemon on it, and changes nothing. Undefined if it is sound. */
export function examineStore(path: string): { cause: string; fix: string } | undefined {
  try {
    if (!exists(path)) throw new Error("the file is missing, though its write-ahead log is there");
    inspect(path, MIGRATIONS.length, { isThorough: true });
  } catch (error) {
    if (isDamage(error)) return { cause: messageOf(error), fix: `Run \`roost shutdown\`. ${RESTORE_ADVICE}` };
    const [cause = "", ...advice] = messageOf(error).split(". ");
    return { cause, fix: advice.join(". ") || "Make sure that the file is yours, and that you can read and write it" };
  }
}

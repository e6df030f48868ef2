import { readFileSync, statSync } from "node:fs";
import { messageOf, RoostError } from "../protocol/errors.ts";
import { PROJECT_FILE, PROJECT_FILE_MAX } from "../protocol/project.ts";

/**
 * The text of the project file at the top of a checkout, if there is one.
 *
 * @throws {RoostError} `bad_request` if it cannot be read.
 */
export function readProjectText(top: string): string | undefined {
  const path = `${top}/${PROJECT_FILE}`;
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    // A clone can bring a link to a device, whose reading would never end.
    if (!stats.isFile()) throw new Error("it is not a file");
    if (stats.size > PROJECT_FILE_MAX) throw new Error(`it is larger than ${PROJECT_FILE_MAX / 1024} KiB`);
    const text = new TextDecoder().decode(readFileSync(path));
    if (/[\0\ufffd]/.test(text)) throw new Error("it is not UTF-8, as TOML must be. Save it as UTF-8");
    return text;
  } catch (error) {
    throw new RoostError("bad_request", `Cannot read ${path}: ${messageOf(error)}`);
  }
}

import { statSync } from "node:fs";
import type { Home } from "../../platform/home.ts";

/** When the session last wrote to its log. Reading the file's time spares every keeper a report for each write. */
export function lastOutputAt(home: Home, session: string): number | null {
  try {
    return Math.floor(statSync(home.sessionLog(session), { throwIfNoEntry: false })?.mtimeMs ?? 0) || null;
  } catch {
    return null;
  }
}

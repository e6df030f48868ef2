import { rmSync, statSync } from "node:fs";
import { exists } from "../../platform/home.ts";
import { messageOf, RoostError } from "../../protocol/errors.ts";
import { publish } from "./open.ts";
import type { Store } from "./store.ts";

/** Writes a consistent copy of the store to a new file, whole or not at all. Call it outside any change. */
export function backUp(store: Store, file: string): { file: string; bytes: number } {
  if (exists(file)) throw new RoostError("conflict", `${file} exists already. Choose a new name for the backup`);
  const draft = `${file}.${crypto.randomUUID()}.partial`;
  try {
    store.runAlone("VACUUM INTO ?", draft);
    publish(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new RoostError("internal", `Cannot write the backup ${file}: ${messageOf(error).replace(draft, file)}`);
  }
  return { file, bytes: statSync(file).size };
}

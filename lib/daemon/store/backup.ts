import { execFile } from "node:child_process";
import { rmSync, statSync } from "node:fs";
import { promisify } from "node:util";
import { exists } from "../../platform/home.ts";
import { selfCommand } from "../../platform/self.ts";
import { messageOf, RoostError } from "../../protocol/errors.ts";
import { publish } from "./open.ts";

/**
 * Writes a consistent copy of the store to a new file, whole or not at all. Another process makes the copy, so that the
 * daemon goes on answering.
 *
 * @param redaction SQL that overwrites what the copy must not hold. A value that keeps its length is overwritten in place.
 */
export async function backUp(store: string, file: string, redaction: string): Promise<{ file: string; bytes: number }> {
  const refuseIfTaken = (): void => {
    if (exists(file)) throw new RoostError("conflict", `${file} exists already. Choose a new name for the backup`);
  };
  refuseIfTaken();
  const draft = `${file}.${crypto.randomUUID()}.partial`;
  try {
    const [program, ...args] = selfCommand("copy-store", store, draft, redaction);
    await promisify(execFile)(program!, args);
    refuseIfTaken();
    publish(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    if (error instanceof RoostError) throw error;
    const cause = (error as { stderr?: string }).stderr?.trim() || messageOf(error);
    throw new RoostError("internal", `Cannot write the backup ${file}: ${cause.replace(draft, file)}`);
  }
  return { file, bytes: statSync(file).size };
}

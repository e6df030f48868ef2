import { randomBytes } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { StartError } from "../../platform/child.ts";
import type { Home } from "../../platform/home.ts";
import { errnoOf } from "../../protocol/errors.ts";

/** More than a failed write leaves free. The bytes are random, since a disk may compress them. */
const PROBE_BYTES = 1024 * 1024;
const FAULTS: Record<string, string> = { ENOSPC: "is full", EDQUOT: "is over its quota", EROFS: "is read-only" };

/**
 * Call it when an attempt or a check has failed on a host. Each program has its own words for a full disk, so the disk is asked.
 *
 * @throws {StartError} If the host's folder takes no more, which is not the task's fault.
 */
export function requireRoom(home: Home): void {
  const probe = `${home.folder}/probe-${crypto.randomUUID()}`;
  try {
    writeFileSync(probe, randomBytes(PROBE_BYTES));
  } catch (error) {
    const fault = FAULTS[errnoOf(error) ?? ""];
    if (fault) throw new StartError(`The disk of ${home.folder} ${fault}`);
  } finally {
    try {
      rmSync(probe);
    } catch {
      // It was never made.
    }
  }
}

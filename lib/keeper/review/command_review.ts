import { closeSync } from "node:fs";
import { openText } from "../../platform/files.ts";
import { Tail } from "../../platform/tail.ts";
import { withErrorFirst } from "../checks/output_digest.ts";
import { runLine } from "../checks/run_step.ts";
import type { Site } from "../checks/site.ts";
import { type Opinion, undecided } from "./opinion.ts";

const REASON_MAX_BYTES = 32 * 1024;

/** Has a shell line judge the checkout at `site`. Exit 0 approves, and exit 1 rejects. */
export async function reviewByCommand(
  site: Site,
  command: string,
  dossier: string,
  timeoutMs: number,
): Promise<Opinion> {
  const [output, errors] = [new Tail(REASON_MAX_BYTES), new Tail(REASON_MAX_BYTES)];
  const into = (tail: Tail) => (chunk: Uint8Array): void => {
    tail.add(chunk);
    site.log(chunk);
  };
  const stdin = openText(`${site.scratch}/dossier-${crypto.randomUUID()}`, dossier);
  const streams = { stdin, onOutput: into(output), onErrorOutput: into(errors) };
  const { exitCode, description } = await runLine(site, command, timeoutMs, streams).finally(() => closeSync(stdin));
  if (exitCode !== 0 && exitCode !== 1) return undecided(withErrorFirst(description, errors.text() || output.text()));
  const reason = output.text() || (exitCode === 1 && errors.text()) || `The review command gave ${description}`;
  return { outcome: exitCode === 0 ? "approved" : "rejected", reason, comments: [] };
}

import { Buffer } from "node:buffer";
import { createReadStream, realpathSync, statSync } from "node:fs";
import process from "node:process";
import type { Client } from "../../client/client.ts";
import { errnoOf, messageOf, RoostError } from "../../protocol/errors.ts";
import { type ImportReport, PLAN_BYTES_MAX, type PlanFormat } from "../../protocol/plan.ts";
import { oneLine } from "../../protocol/text.ts";
import { tooLarge } from "./plan.ts";
import { readPlan } from "./read_plan.ts";
import { sendPlan } from "./send_plan.ts";

const NOTICES_MAX = 50;

export interface FileReport extends ImportReport {
  format: PlanFormat;
  dryRun: boolean;
}

/** Imports the plan in the file at `path`, or on stdin for `-`. */
export async function importFile(
  client: Client,
  path: string,
  { board, dryRun = false }: { board?: string; dryRun?: boolean },
): Promise<FileReport> {
  const { bytes, file } = await readFile(path);
  try {
    const plan = readPlan(bytes, path);
    const report = await sendPlan(client, plan, { file, board, dryRun });
    // What the reader says of an item matters only when the item arrives.
    const ownNotices = report.added + report.updated > 0 ? plan.notices : [];
    const notices = ownNotices.slice(0, NOTICES_MAX).concat(report.notices).sort((a, b) => a.line - b.line);
    const moreNotices = report.moreNotices + Math.max(0, ownNotices.length - NOTICES_MAX);
    return { format: plan.format, dryRun, ...report, notices, moreNotices };
  } catch (error) {
    if (!(error instanceof RoostError) || !error.message.startsWith("Line ")) throw error;
    const place = path === "-" ? "stdin" : oneLine(path);
    const stop = /[.?]$/.test(error.message) ? "" : ".";
    throw new RoostError(error.code, `${place}, l${error.message.slice(1)}${stop} Nothing was imported`);
  }
}

/** `file` is the real path, unless the bytes came from a pipe, which has none that lasts. */
async function readFile(path: string): Promise<{ bytes: Uint8Array; file?: string }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    const stats = path === "-" ? undefined : statSync(path);
    if ((stats?.size ?? 0) <= PLAN_BYTES_MAX) {
      for await (const chunk of stats ? createReadStream(path, { highWaterMark: 2 ** 20 }) : process.stdin) {
        if ((size += chunk.length) > PLAN_BYTES_MAX) break;
        chunks.push(chunk);
      }
      const file = stats?.isFile() ? realpathSync(path) : undefined;
      if (size <= PLAN_BYTES_MAX) return { bytes: Buffer.concat(chunks), file };
    }
  } catch (error) {
    const code = errnoOf(error);
    if (code === "ENOENT") throw new RoostError("not_found", `There is no file "${oneLine(path)}"`);
    const cause = code === "EISDIR" ? "it is a folder. Name the plan's file" : oneLine(messageOf(error));
    throw new RoostError("bad_request", `Cannot read "${oneLine(path)}": ${cause}`);
  }
  throw tooLarge(`A plan file holds at most ${PLAN_BYTES_MAX / 2 ** 20} MiB`);
}

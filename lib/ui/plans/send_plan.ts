import type { Client } from "../../client/client.ts";
import { RoostError } from "../../protocol/errors.ts";
import type { ImportReport, PlanItem } from "../../protocol/plan.ts";
import type { Plan } from "./plan.ts";

/** A character takes up to six bytes in JSON, and a request holds 4 MiB. */
const CHUNK_CHARS = 600_000;
/** Chunks that are on their way at once: the next is encoded while the daemon checks the last. */
const CHUNKS_AHEAD = 4;
const TRIES_MAX = 20;

/** Applies a plan in one change, however large it is. If the daemon dies before that change, it starts over. */
export async function sendPlan(
  client: Client,
  { format, store, items }: Plan,
  options: { file?: string; board?: string; dryRun?: boolean },
): Promise<ImportReport> {
  const chunks = inChunks(items);
  const last = chunks.pop()!;
  for (let tries = 0; tries < TRIES_MAX; tries++) {
    const queue = chunks.values();
    await Promise.all(Array.from({ length: CHUNKS_AHEAD }, async () => {
      for (const chunk of queue) await client.call("task.stage", chunk);
    }));
    const { report } = await client.call("task.import", {
      ...options,
      format,
      store,
      staged: last.offset,
      items: last.items,
    });
    if (report) return report;
  }
  throw new RoostError("unreachable", "The daemon keeps going away during the import. Nothing was imported");
}

function inChunks(items: PlanItem[]): { offset: number; items: PlanItem[] }[] {
  const chunks = [{ offset: 0, items: [] as PlanItem[] }];
  let chars = 0;
  items.forEach((item, offset) => {
    const size = charsOf(item);
    if (chars > 0 && chars + size > CHUNK_CHARS) {
      chunks.push({ offset, items: [] });
      chars = 0;
    }
    chars += size;
    chunks.at(-1)!.items.push(item);
  });
  return chunks;
}

/** Its size in characters of six bytes, with room for the keys and the numbers. */
function charsOf(
  { name, title, detail, result, reason, labels = [], touches = [], after = [], afterTasks = [], afterNames = [] }:
    PlanItem,
): number {
  const texts = [name, title, detail, result, reason, ...labels, ...touches].concat(afterNames);
  return texts.reduce((sum, text) => sum + 1 + (text?.length ?? 0), 50 + 2 * after.length + 3 * afterTasks.length);
}

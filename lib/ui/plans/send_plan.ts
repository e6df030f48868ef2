import type { Client } from "../../client/client.ts";
import { RoostError } from "../../protocol/errors.ts";
import { type ImportReport, PLAN_ASIDES_MAX, type PlanItem } from "../../protocol/plan.ts";
import type { Plan } from "./plan.ts";

/** A character takes up to six bytes in JSON, and a request holds 4 MiB, of which the asides take a tenth. */
const CHUNK_CHARS = 550_000;
/** Chunks that are on their way at once: the next is encoded while the daemon checks the last. */
const CHUNKS_AHEAD = 4;
const TRIES_MAX = 20;

/** Applies a plan in one change, however large it is. If the daemon dies before that change, it starts over. */
export async function sendPlan(
  client: Client,
  { format, store, items, asides }: Plan,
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
      asides: asides?.slice(0, PLAN_ASIDES_MAX),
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
function charsOf(value: unknown): number {
  if (typeof value === "string") return 4 + value.length;
  if (typeof value !== "object" || value === null) return 3;
  return Object.values(value).reduce((sum: number, inner) => sum + charsOf(inner), 4);
}

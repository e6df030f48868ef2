import type { Client } from "../../client/client.ts";
import { RoostError } from "../../protocol/errors.ts";
import { type ImportReport, PLAN_ASIDES_MAX, type PlanItem } from "../../protocol/plan.ts";
import type { Plan } from "./plan.ts";

/** Characters of JSON. The daemon answers nobody else while it checks a chunk, which takes a few milliseconds at this size. */
const CHUNK_CHARS = 200_000;
/** Chunks that are on their way at once: the next is encoded while the daemon checks the last. */
const CHUNKS_AHEAD = 4;
const TRIES_MAX = 20;

/** Applies a plan in one change, however large it is. If the daemon dies before that change, it starts over. */
export async function sendPlan(
  client: Client,
  { format, store, items, asides }: Plan,
  options: { file?: string; board?: string; dryRun?: boolean },
): Promise<ImportReport> {
  for (let tries = 0; tries < TRIES_MAX; tries++) {
    const chunks = inChunks(items);
    let last = { offset: 0, items };
    await Promise.all(Array.from({ length: CHUNKS_AHEAD }, async () => {
      for (const chunk of chunks) {
        if (chunk.offset + chunk.items.length === items.length) last = chunk;
        else await client.call("task.stage", chunk);
      }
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

function* inChunks(items: PlanItem[]): Generator<{ offset: number; items: PlanItem[] }> {
  let [offset, chars] = [0, 0];
  for (const [position, item] of items.entries()) {
    const size = JSON.stringify(item).length;
    if (chars > 0 && chars + size > CHUNK_CHARS) {
      yield { offset, items: items.slice(offset, position) };
      [offset, chars] = [position, 0];
    }
    chars += size;
  }
  yield { offset, items: items.slice(offset) };
}

import type { Order } from "../links/tree.ts";
import type { Line } from "./lines.ts";
import { isTaskId } from "./numbering.ts";
import { findCompanions } from "./parallel_notes.ts";
import type { Part } from "./parts.ts";

const PARALLEL =
  /\[P\]|[(\[](?:can |may )?(?:be )?(?:run |done )?(?:in )?parallel(?:i[sz]able)?\b[^)\]]{0,80}[)\]]|\b(?:can|may) (?:be )?(?:run|done) in parallel\b/i;
const WITH_ANOTHER = /parallel (?:with|to)\b/i;

/** The order that numbers and phases imply. What has no entry runs whenever it is free to. */
export function findOrder(parts: Part[], notes: Line[]): Map<Part, Order> {
  const orders = new Map<Part, Order>();
  const companions = findCompanions(parts, notes);
  for (const part of parts) {
    const kind = kindOf(part);
    if (kind) orders.set(part, { kind, isParallel: PARALLEL.test(part.title), isCompanion: companions.has(part) });
  }
  const firstSteps = new Map<Part, Part | undefined>();
  for (const part of parts.toReversed()) {
    firstSteps.set(part, orders.has(part) ? part : part.children.map((child) => firstSteps.get(child)).find(Boolean));
  }
  for (const siblings of Map.groupBy(parts, ({ parent }) => parent).values()) {
    let previous: Part | undefined;
    let hasPhases = false;
    let holder: Part | undefined;
    for (const [at, part] of siblings.entries()) {
      const [order, first] = [orders.get(part), firstSteps.get(part)];
      if (order?.isParallel && WITH_ANOTHER.test(part.title) && previous) {
        if (orders.has(previous)) orders.get(previous)!.isParallel = true;
      } else if (order?.isParallel && !part.isTask) {
        // A lone phase that is marked parallel has nothing to run beside, so the mark is meant for its steps.
        const hasPeer = [siblings[at - 1], siblings[at + 1]].some((other) => other && PARALLEL.test(other.title));
        if (!hasPeer) part.children.forEach((child) => orders.delete(child));
      } else if (!order && !part.isTask && first && previous && continuesNumbering(first)) {
        // The numbers run on from one section into the next, so the sections are in order too.
        const { kind } = orders.get(first) ?? orders.get(previous) ?? { kind: "numbered steps" };
        if (!orders.has(previous)) orders.set(previous, { kind });
        orders.set(part, { kind, isParallel: PARALLEL.test(part.title) });
      } else if (!order && !part.isTask && (hasPhases || holder && !part.children.some(isPhase))) {
        // "Testing" or "Rollout" after the last phase comes after it, also when the phases have a section to themselves.
        if (holder && !orders.has(holder)) orders.set(holder, { kind: "phases" });
        orders.set(part, { kind: "phases", isParallel: true });
      }
      hasPhases ||= isPhase(part);
      if (!part.isTask && part.children.filter(isPhase).length > 1) holder = part;
      if (first) previous = part;
    }
  }
  return orders;
}

function isPhase({ isTask, numbering }: Part): boolean {
  return !isTask && numbering?.kind === "phase";
}

function kindOf({ numbering, isTask, entry }: Part): string | undefined {
  if (!numbering) return undefined;
  if (numbering.kind === "id" && !isTaskId(numbering) && numbering.word !== "us") return undefined;
  if (numbering.kind === "phase") return "phases";
  return entry.isHeading && !isTask ? "numbered sections" : "numbered steps";
}

function continuesNumbering({ numbering }: Part): boolean {
  return !/^[01](?:\.[01])*$/.test(numbering?.number ?? "1");
}

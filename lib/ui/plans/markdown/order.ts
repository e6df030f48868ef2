import type { Order } from "../links/tree.ts";
import type { Strands } from "./notes/parallel_notes.ts";
import { isTaskId, openingOf } from "./numbering.ts";
import type { Part } from "./parts.ts";
import type { Stated } from "./prerequisites.ts";
import { compareNumbers } from "./series.ts";

const PARALLEL =
  /\[P\]|(?<!\S)\(P\)|[(\[](?:can |may )?(?:be )?(?:run |done )?(?:in )?parallel(?:i[sz]able)?\b[^)\]]{0,80}[)\]]|\b(?:can|may) (?:be )?(?:run|done) (?:fully )?in parallel\b/i;
const WITH_ANOTHER = /parallel (?:with|to)\b/i;
const PREPARATION =
  /^(?:prerequisites?|pre-?(?:work|flight|req|impl)|prep|(?:\w+ )?set-?up|before |foundation|准备|前置|事前)/;
const VERIFICATION =
  /^(?:final |manual )?(?:verif(?:y|ication)|validation|checks|验证|検証)(?: (?:plan|steps|tasks|checklist))?(?::?$| ?\()|^(?:checkpoint|quality gate)\b/;

/** The order that numbers and phases imply. What has no entry runs whenever it is free to. */
export function findOrder(parts: Part[], sequential: Set<Part>, stated: Map<Part, Stated>): Map<Part, Order> {
  const orders = new Map<Part, Order>();
  for (const part of parts) {
    const kind = kindOf(part);
    if (kind) orders.set(part, markedOrder(part, kind));
  }
  for (const part of sequential) if (orders.has(part)) orders.get(part)!.isParallel = false;
  const firstSteps = new Map<Part, Part | undefined>();
  for (const part of parts.toReversed()) {
    firstSteps.set(part, orders.has(part) ? part : part.children.map((child) => firstSteps.get(child)).find(Boolean));
  }
  const freed = new Set<Part | undefined>();
  for (const [parent, siblings] of Map.groupBy(parts, ({ parent }) => parent)) {
    if (freed.has(parent)) continue;
    let previous: Part | undefined;
    let lastStep: Part | undefined;
    let holder: Part | undefined;
    for (const [at, part] of siblings.entries()) {
      const [order, first] = [orders.get(part), firstSteps.get(part)];
      if (order?.isParallel && WITH_ANOTHER.test(part.title) && previous) {
        if (orders.has(previous)) orders.get(previous)!.isParallel = true;
      } else if (order?.isParallel && !part.isTask) {
        // A lone phase that is marked parallel has nothing to run beside, so the mark is meant for its steps.
        const hasPeer = [siblings[at - 1], siblings[at + 1]].some((other) => other && PARALLEL.test(other.title));
        if (!hasPeer) {
          part.children.forEach((child) => orders.delete(child));
          freed.add(part);
        }
      } else if (!order && !part.isTask && first && previous && continuesNumbering(first)) {
        // The numbers run on from one section into the next, so the sections are in order too.
        const { kind } = orders.get(first) ?? orders.get(previous) ?? { kind: "numbered steps" };
        if (!orders.has(previous)) orders.set(previous, { kind });
        // Within a phase, "Tests" stands before "Implementation" for a reason.
        orders.set(part, { ...markedOrder(part, kind), isOpenEnded: !part.parent?.numbering });
      } else if (!order && !part.isTask && (lastStep || holder && !part.children.some(isPhase))) {
        // "Testing" or "Rollout" after the last phase or step comes after it, also when the phases have a section to themselves.
        if (holder && !orders.has(holder)) orders.set(holder, { kind: "phases" });
        orders.set(part, { kind: lastStep ? orders.get(lastStep)!.kind : "phases", isParallel: true });
      }
      if (kindOf(part)) lastStep = part;
      if (!part.isTask && part.children.filter(isPhase).length > 1) holder = part;
      if (first) previous = part;
    }
    orderOpening(siblings, orders);
    orderTheRest(siblings, orders, stated);
  }
  return orders;
}

/** Before the phases come the sections that prepare for them, and any section that stands where a first phase is missing. */
function orderOpening(siblings: Part[], orders: Map<Part, Order>): void {
  const at = siblings.findIndex((part) => isPhase(part) || part.children.some(isPhase));
  if (at < 1) return;
  const lowest = siblings.filter(isPhase).reduce(
    (least, { numbering }) => Math.min(least, parseFloat(numbering!.number)),
    Infinity,
  );
  const opening = siblings.slice(0, at).filter((part) =>
    !part.isTask && !orders.has(part) && (lowest === 2 || PREPARATION.test(openingOf(part.title)))
  );
  for (const part of opening.length > 0 ? [...opening, siblings[at]!] : []) {
    if (!orders.has(part)) orders.set(part, { kind: "phases" });
  }
}

/** Gives a place to the unnumbered members of a list that can hardly be meant to start first. */
function orderTheRest(siblings: Part[], orders: Map<Part, Order>, stated: Map<Part, Stated>): void {
  const items = siblings.filter(({ isTask, entry }) => isTask && !entry.isHeading);
  const steps = items.filter((part) => orders.has(part));
  // A checkpoint among numbered steps is a step too.
  if (steps.length > 1 && steps.length * 2 > items.length) {
    for (const part of items) if (!orders.has(part)) orders.set(part, { kind: orders.get(steps[0]!)!.kind });
  }
  if (siblings.length > 1 && siblings.every((part, at) => at === 0 || isNextId(siblings[at - 1]!, part))) {
    for (const part of siblings) if (!orders.has(part)) orders.set(part, markedOrder(part, "numbered steps"));
  }
  const isLate = (part: Part): boolean =>
    part.isTask ? Boolean(stated.get(part)?.isUnclear) : VERIFICATION.test(openingOf(part.title));
  const last = siblings.findLastIndex((part) => !orders.has(part) && isLate(part));
  for (const part of siblings.slice(0, last + 1).filter((part) => !orders.has(part))) {
    const kind = part.isTask ? "tasks whose prerequisites are unclear" : "work and its verification";
    orders.set(part, { kind, isSelfPlaced: !isLate(part) });
  }
}

/** The sub-headings that start together with the one before them. */
export function findAlike(parts: Part[]): Strands[] {
  return parts.flatMap(({ children }) =>
    children.slice(1).flatMap((part, at) =>
      !part.numbering && areAlike(children[at]!, part) ? [[[children[at]!], [part]]] : []
    )
  );
}

/** Whether two sections hold only parallel tasks of one kind, as "Contract tests" and "Integration tests" may. */
function areAlike(...sections: [Part, Part]): boolean {
  const [one, other] = sections.map(({ title }) => {
    const words = openingOf(title).replace(/ ?[(\[:].*| (?:for|-) .*/, "");
    return /\btests?\b/.test(words) ? "tests" : words.split(" ").at(-1);
  });
  return one === other && !/^(?:layer|tasks|implementation)$/.test(one!) &&
    !/depend|after|requir/i.test(sections[1].title) &&
    sections.every(({ isTask, children }) => !isTask && children.every(({ title }) => PARALLEL.test(title)));
}

/** Tickets come with any numbers, but ids that count up one by one were made for the plan, in its order. */
function isNextId({ numbering: before }: Part, { numbering }: Part): boolean {
  return numbering?.kind === "id" && before?.word === numbering.word && !/^(?:bug|issue)$/.test(numbering.word) &&
    Number(numbering.number) === Number(before.number) + 1;
}

/** The parts, with the phases of each section in the order of their numbers. A log may have the newest first. */
export function withPhasesInOrder(parts: Part[]): Part[] {
  const phases = parts.filter(({ numbering }) => numbering?.kind === "phase" && /^\d/.test(numbering.number));
  const moved = new Map<Part, Part>();
  for (
    const series of Map.groupBy(phases, ({ parent, numbering }) => `${parent?.entry.line} ${numbering!.word}`).values()
  ) {
    if (new Set(series.map(({ numbering }) => numbering!.number)).size < series.length) continue;
    series.toSorted((a, b) => compareNumbers(a.numbering!.number, b.numbering!.number))
      .forEach((phase, at) => moved.set(series[at]!, phase));
  }
  return parts.map((part) => moved.get(part) ?? part);
}

function markedOrder({ title }: Part, kind: string): Order {
  return { kind, isParallel: PARALLEL.test(title) };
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

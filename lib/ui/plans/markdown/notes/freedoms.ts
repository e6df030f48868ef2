/** Turns what the notes say of order into the waits that they rule out. */
import type { Freedom } from "../../links/loosen.ts";
import type { Part } from "../parts.ts";
import type { Strands } from "./parallel_notes.ts";
import type { Placement } from "./phase_notes.ts";

export function findFreedoms(
  parts: Part[],
  placements: Map<Part, Placement>,
  peers: Strands[],
  placedTasks: Part[],
): Freedom<Part>[] {
  const placed = [...placements].filter(([, { isComplete }]) => isComplete).map(([phase, { mentioned }]) => ({
    of: [phase],
    from: parts.filter((part) => part.parent === phase.parent && placements.has(part)),
    keeps: [...mentioned],
  }));
  return [
    ...placed,
    ...listFreedoms(parts, placedTasks),
    ...peers.flatMap((strands) => peerFreedoms(strands, placements)),
  ];
}

/**
 * Each strand starts with those that stand before it, but after the earlier steps of a section that it has to itself,
 * and after what its phase plainly depends on. Those steps must then be free of the other strands too.
 */
function peerFreedoms(strands: Strands, placements: Map<Part, Placement>): Freedom<Part>[] {
  return strands.flatMap((strand) => {
    const from = strands.flat().filter((other) => !strand.some((part) => holds(part, other) || holds(other, part)));
    const isApart = (part: Part): boolean => !from.some((other) => holds(part, other));
    const earlier: Part[] = [];
    for (let part = strand[0]; part?.parent && isApart(part.parent); part = part.parent) {
      earlier.push(...part.parent.children.slice(0, part.parent.children.indexOf(part)));
    }
    const { mentioned = [], firm } = placements.get(phaseOf(strand[0])!) ?? {};
    const keeps = [...mentioned].filter((one) => isApart(one) || firm!.has(one));
    return [{ of: earlier, from, keeps }, { of: strand, from, keeps: [...keeps, ...earlier], startsWith: true }];
  });
}

/** A task that is given all its prerequisites leaves the line of its list. */
function listFreedoms(parts: Part[], placed: Part[]): Freedom<Part>[] {
  const lists = Map.groupBy(parts, ({ parent }) => parent);
  return [...new Set(placed)].map((part) => ({ of: [part], from: lists.get(part.parent)! }));
}

function phaseOf(part: Part | undefined): Part | undefined {
  while (part && part.numbering?.kind !== "phase") part = part.parent;
  return part;
}

function holds(outer: Part, inner: Part | undefined): boolean {
  while (inner && inner !== outer) inner = inner.parent;
  return inner === outer;
}

/** Turns what the notes say of order into the waits that they rule out. */
import type { Freedom } from "../../links/loosen.ts";
import type { Part } from "../parts.ts";
import type { Strands } from "./parallel_notes.ts";
import type { Placement } from "./phase_notes.ts";

export function findFreedoms(
  parts: Part[],
  placements: Map<Part, Placement>,
  peers: Strands[],
): Freedom<Part>[] {
  const placed = [...placements].filter(([, { isComplete }]) => isComplete).map(([phase, { mentioned }]) => ({
    of: [phase],
    from: parts.filter((part) => part.parent === phase.parent && placements.has(part)),
    keeps: [...mentioned],
  }));
  return [
    ...placed,
    ...peers.filter(isInOnePhase).flatMap((strands) => peerFreedoms(strands, placements)),
  ];
}

/**
 * Each strand starts with those that stand before it, but after the earlier steps of a section that it has to itself,
 * and after what its phase plainly depends on.
 */
function peerFreedoms(strands: Strands, placements: Map<Part, Placement>): Freedom<Part>[] {
  return strands.map((strand) => {
    const from = strands.flat().filter((other) => !strand.some((part) => holds(part, other) || holds(other, part)));
    const isApart = (part: Part): boolean => !from.some((other) => holds(part, other));
    const earlier: Part[] = [];
    for (let part = strand[0]; part?.parent && isApart(part.parent); part = part.parent) {
      earlier.push(...part.parent.children.slice(0, part.parent.children.indexOf(part)));
    }
    const { mentioned = [], firm } = placements.get(phaseOf(strand[0])!) ?? {};
    const keeps = [...mentioned].filter((one) => isApart(one) || firm!.has(one));
    return { of: strand, from, keeps: [...keeps, ...earlier], startsWith: true };
  });
}

/** Tasks of two phases that are called parallel are more likely numbers that have gone stale. */
function isInOnePhase(strands: Strands): boolean {
  return new Set(strands.flat().filter(({ isTask }) => isTask).map((part) => phaseOf(part.parent))).size < 2;
}

function phaseOf(part: Part | undefined): Part | undefined {
  while (part && part.numbering?.kind !== "phase") part = part.parent;
  return part;
}

function holds(outer: Part, inner: Part | undefined): boolean {
  while (inner && inner !== outer) inner = inner.parent;
  return inner === outer;
}

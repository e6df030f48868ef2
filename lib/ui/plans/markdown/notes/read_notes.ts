import { type Freedom, LOOSENED_TASKS_MAX } from "../../links/loosen.ts";
import type { Notices } from "../../plan.ts";
import type { Line } from "../lines.ts";
import { NumberedReferences } from "../numbered_references.ts";
import type { Part } from "../parts.ts";
import { findConflicts, findSequential } from "./conflicts.ts";
import { findFreedoms } from "./freedoms.ts";
import { noteReader, notesOf } from "./note_text.ts";
import { findPeers, type Strands } from "./parallel_notes.ts";
import { type Placement, placePhases } from "./phase_notes.ts";
import { findRelations, type Relation } from "./task_notes.ts";

/** What the text outside a plan's tasks says of their order. */
export interface NotedOrder {
  relations: Relation[];
  /** The tasks that lose their mark [P]. */
  sequential: Set<Part>;
  placements: Map<Part, Placement>;
  freedoms: Freedom<Part>[];
}

/** @param alike Sections that run side by side without a note. */
export function readNotes(parts: Part[], lines: Line[], alike: Strands[], notices: Notices): NotedOrder {
  const read = noteReader(parts);
  const notes = notesOf(lines, read);
  const numbered = new NumberedReferences(parts);
  const inLine = findSequential(notes, numbered);
  const sequential = new Set(inLine.flatMap(({ first, then }) => [...first, ...then]));
  const relations = [...findRelations(notes, numbered), ...findConflicts(notes, numbered), ...inLine];
  const placements = placePhases(parts, notes, read, numbered, notices);
  if (parts.filter(({ isTask }) => isTask).length > LOOSENED_TASKS_MAX) {
    return { relations, sequential, placements, freedoms: [] };
  }
  const together = findPeers(parts, notes, numbered)
    .filter(({ strands }) => strands.flat().filter((part) => sequential.has(part)).length < 2);
  const peers = [...alike, ...together.map(({ strands }) => strands)];
  const conditions = together.map(({ strands, after, line }) => ({
    first: after,
    then: strands.flat(),
    isFirm: true,
    line,
  }));
  const freedoms = findFreedoms(parts, placements, peers);
  return { relations: [...relations, ...conditions], sequential, placements, freedoms };
}

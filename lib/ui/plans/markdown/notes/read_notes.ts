import { type Freedom, LOOSENED_TASKS_MAX } from "../../links/loosen.ts";
import type { Notices } from "../../plan.ts";
import type { Line } from "../lines.ts";
import { NumberedReferences } from "../numbered_references.ts";
import type { Part } from "../parts.ts";
import { findFreedoms } from "./freedoms.ts";
import { noteReader, notesOf } from "./note_text.ts";
import { findPeers, findSequential, type Strands } from "./parallel_notes.ts";
import { placePhases } from "./phase_notes.ts";
import { findRelations, type Relation } from "./task_notes.ts";

/** What the text outside a plan's tasks says of their order. */
export interface NotedOrder {
  relations: Relation[];
  /** The tasks that lose their mark [P]. */
  sequential: Set<Part>;
  freedoms: Freedom<Part>[];
}

/** @param alike Sections that run side by side without a note. */
export function readNotes(parts: Part[], lines: Line[], alike: Strands[], notices: Notices): NotedOrder {
  const read = noteReader(parts);
  const notes = notesOf(lines, read);
  const numbered = new NumberedReferences(parts);
  const relations = findRelations(notes, numbered);
  const sequential = findSequential(notes, numbered);
  if (parts.filter(({ isTask }) => isTask).length > LOOSENED_TASKS_MAX) return { relations, sequential, freedoms: [] };
  const placements = placePhases(parts, notes, read, numbered, notices);
  const peers = [...alike, ...findPeers(parts, notes, numbered)]
    .filter((strands) => strands.flat().filter((part) => sequential.has(part)).length < 2);
  return { relations, sequential, freedoms: findFreedoms(parts, placements, peers, relations) };
}

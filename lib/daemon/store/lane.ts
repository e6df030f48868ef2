import type { DatabaseSync, StatementSync } from "node:sqlite";
import type { RoostError } from "../../protocol/errors.ts";

/** A connection to the store, with all that its open transaction has gathered. */
export interface Lane {
  db: DatabaseSync;
  statements: Map<string, StatementSync>;
  topics: string[];
  effects: (() => void)[];
  listeners: ((failure?: RoostError) => void)[];
  isOpen: boolean;
  hasWritten: boolean;
  /** Set while another lane writes: those who wait for it to end. */
  heldWriters?: (() => void)[];
}

export function newLane(db: DatabaseSync): Lane {
  return { db, statements: new Map(), topics: [], effects: [], listeners: [], isOpen: false, hasWritten: false };
}

/** Thrown by a write that has to wait until the store is writable. */
export class WritesHeld extends Error {}

/** The sections in which a plan gives its whole order, apart from the tasks: a list of phases, and Kiro's waves. */
import type { Line } from "./lines.ts";
import type { NumberedReferences } from "./numbered_references.ts";
import type { Part } from "./parts.ts";
import { keyOf } from "./numbering.ts";

/** A part, and all that it waits on. */
type Placement = [Part, Part[]];

const WAVE = /"tasks" ?: ?\[([^\]]*)\]/g;
const [WAVE_MAX, WAVES_MAX] = [50, 100];

/** A list of progress may go on past the phases that are written out. Its "Phase 7" then waits on the heading "Phase 6". */
export function placeListedPhases(parts: Part[]): Placement[] {
  const phases = parts.filter(({ numbering }) => numbering?.kind === "phase");
  const named = Map.groupBy(phases, ({ numbering }) => keyOf(numbering));
  const placed = new Map<Part, Part[]>();
  for (const part of phases) {
    const { entry, numbering, parent } = part;
    const [before, twin] = named.get(keyOf({ ...numbering!, number: String(Number(numbering!.number) - 1) })) ?? [];
    if (entry.isHeading || parent?.numbering || !before || twin) continue;
    if (placed.has(before) || (before.entry.isHeading && before.entry.line > entry.line)) placed.set(part, [before]);
  }
  return [...placed];
}

/** Reads Kiro's `{"waves": [{"tasks": ["1.1", "2.1"]}, …]}`, in which each task waits on the wave before its own. */
export function placeWaves(notes: Line[], numbered: NumberedReferences): Placement[] {
  const start = notes.findIndex(({ kind, text }) => kind === "literal" && /"waves" ?:/.test(text));
  if (start < 0) return [];
  const end = notes.findIndex(({ continues }, at) => at > start && !continues);
  const graph = notes.slice(start, end < 0 ? undefined : end).map(({ text }) => text).join(" ").slice(0, 20_000);
  const waves = [...graph.matchAll(WAVE)].slice(0, WAVES_MAX).map(([, names]) =>
    numbered.find(names!.replaceAll('"', ""), notes[start]!.number).filter(({ children }) => children.length === 0)
  );
  if (waves.some(({ length }) => length === 0 || length > WAVE_MAX)) return [];
  // A task still waits for the group before its own, so waiting on a later group could make a loop.
  const mayWait = (task: Part, other: Part): boolean =>
    other !== task && (other.parent === task.parent || other.entry.line < task.entry.line);
  // Each also waits on the earlier waves of its own group, which the wave before may have no task of.
  return waves.flatMap((wave, at) =>
    wave.map((task): Placement => {
      const siblings = waves.slice(0, at).map((tasks) => tasks.filter(({ parent }) => parent === task.parent));
      const needs = [...waves[at - 1] ?? [], ...siblings.findLast(({ length }) => length > 0) ?? []];
      return [task, needs.filter((other) => mayWait(task, other))];
    })
  );
}

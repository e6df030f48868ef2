/** The sections in which a plan gives its whole order, apart from the tasks: a list of phases, and Kiro's waves. */
import type { Line } from "../lines.ts";
import type { NumberedReferences } from "../numbered_references.ts";
import type { Part } from "../parts.ts";
import { keyOf } from "../numbering.ts";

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
  const named = [...graph.matchAll(WAVE)].map(([, names]) =>
    numbered.find(names!.replaceAll('"', ""), notes[start]!.number)
  );
  const all = new Set(named.flat());
  const parents = new Set([...all].map(({ parent }) => parent));
  for (const part of parents) parents.add(part?.parent);
  // A task counts once, and gives way to its sub-tasks, or the waves could make a loop.
  const waves = named.map((wave) => wave.filter((task) => !parents.has(task) && all.delete(task)));
  if (waves.length > WAVES_MAX || named.some(({ length }) => length === 0 || length > WAVE_MAX)) return [];
  return waves.filter(({ length }) => length > 0).flatMap((wave, at, filled) =>
    wave.map((task): Placement => [task, filled[at - 1] ?? []])
  );
}

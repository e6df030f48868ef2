/** The sections in which a plan gives its whole order, apart from the tasks: spec-kit's for phases, and Kiro's waves. */
import { folded } from "../../../protocol/plan_names.ts";
import type { Line } from "./lines.ts";
import type { NumberedReferences } from "./numbered_references.ts";
import { phasesOfStories, STORY } from "./parallel_notes.ts";
import type { Part } from "./parts.ts";
import { keyOf } from "./status_table.ts";

/** A part, and all that it waits on. */
type Placement = [Part, Part[]];

const NOTE = /^- ([^:]{1,100}): (.{1,300})/;
const WAITS = /^(?:depends on|can start after|requires) /;
/** From here on, a note tells what the phase does not wait on. */
const TURN = /\b(?:no|not|blocks|parallel\w*|independent)\b/;
const PHASE = /\bphase (\d+(?:\.\d+)?)\b/g;
/** Words for several phases that do not say which. */
const VAGUE =
  /\b(?:all|any|other|previous|stories|phases)\b|\d ?(?:[-–/+]|through|to) ?(?:phase )?\d|\d(?:,| and| &) \d/;
const WAVE = /"tasks" ?: ?\[([^\]]*)\]/g;
const [PHASES_MAX, NOTES_MAX, WAVE_MAX, WAVES_MAX] = [100, 500, 50, 100];

/**
 * Reads notes such as "US3 (Phase 5): Depends on US2". A phase waits on every earlier one that its notes mention, however
 * loosely, and keeps its place in line if one of them is vague.
 */
export function placePhases(parts: Part[], notes: Line[]): Placement[] {
  const phases = parts.filter(({ entry, numbering }) => entry.isHeading && numbering?.kind === "phase");
  if (phases.length > PHASES_MAX) return [];
  const stories = phasesOfStories(phases);
  const namedIn = (text: string): Part[] => {
    const numbers = [...text.matchAll(PHASE)].map(([, number]) => number);
    const words = text.split(/\W+/);
    const isCalled = ({ title }: Part): boolean =>
      words.includes(/\b(?:setup|foundational)\b/.exec(folded(title))?.[0]!);
    return phases.filter((phase) => numbers.includes(phase.numbering!.number) || isCalled(phase));
  };
  const said = notes.filter(({ kind }) => kind === "item").slice(0, NOTES_MAX).flatMap(({ text }) => {
    const plain = folded(text).replace(/(?<!^)\*|`/g, "").replace(STORY, (story, count) => stories.get(count) ?? story);
    const [, subject = "", rest = ""] = NOTE.exec(`-${plain.slice(1)}`) ?? [];
    const [phase, another] = VAGUE.test(subject) ? [] : namedIn(subject);
    return phase && !another ? { phase, claim: rest.split(TURN)[0]! } : [];
  });
  return [...Map.groupBy(said, ({ phase }) => phase)].flatMap(([phase, claims]): Placement[] => {
    const earlier = (claim: string): Part[] => namedIn(claim).filter(({ entry }) => entry.line < phase.entry.line);
    const firm = claims.filter(({ claim }) => WAITS.test(claim));
    const isClear = firm.length > 0 && firm.every(({ claim }) => !VAGUE.test(claim) && earlier(claim).length > 0);
    const needs = claims.flatMap(({ claim }) => earlier(claim)).filter((other) => other.parent === phase.parent);
    return isClear && needs.length > 0 ? [[phase, needs]] : [];
  });
}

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

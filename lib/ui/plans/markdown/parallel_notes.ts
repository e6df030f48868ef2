/** Notes such as "T005 and T006 can run in parallel", with which spec-kit's plans loosen their own order. */
import { folded } from "../../../protocol/plan_names.ts";
import type { Line } from "./lines.ts";
import { NumberedReferences } from "./numbered_references.ts";
import type { Part } from "./parts.ts";

const NUMBER = String.raw`\d+(?:\.\d+)*\b`;
const NAMES = `(?:t|phases? |tasks? )${NUMBER}(?:[-,&/+ ]+(?:and |through |to )?(?:t|phase |task )?${NUMBER})*`;
const AT_ONCE = /in (?:parallel|any order)/i;
const CAN_RUN =
  `can (?:all |both )?(?:be )?(?:run|done|executed|developed|implemented|written|proceed) ${AT_ONCE.source}`;
const AMONG = new RegExp(`^(${NAMES}) (?:tasks )?${CAN_RUN}(?! with)`);
const BETWEEN = new RegExp(`^(${NAMES})(?::[^.]*?)? ${CAN_RUN} with (${NAMES})(?![ \\w])`);
const HEDGE = /\b(?:if|unless|except|but|not|mostly|partially|some)\b|parallel only/;
export const STORY = /\b(?:user story |us-?)(\d+)\b/g;
const [NOTE_CHARS_MAX, NOTES_MAX, NAMED_MAX] = [300, 100, 50];

/** The parts that start together with the one before them, since the notes say so of each that they would pass. */
export function findCompanions(parts: Part[], notes: Line[]): Set<Part> {
  const peers = findPeers(parts, notes);
  const companions = new Set<Part>();
  if (peers.size === 0) return companions;
  for (const siblings of Map.groupBy(parts, ({ parent }) => parent).values()) {
    let group: Part[] = [];
    for (const part of siblings) {
      if (group.length > 0 && group.every((other) => peers.get(part)?.has(other))) companions.add(part);
      else group = [];
      group.push(part);
    }
  }
  return companions;
}

function findPeers(parts: Part[], notes: Line[]): Map<Part, Set<Part>> {
  const peers = new Map<Part, Set<Part>>();
  const telling = notes.filter(({ kind, text }) =>
    kind !== "literal" && text.length < NOTE_CHARS_MAX && AT_ONCE.test(text)
  );
  if (telling.length === 0) return peers;
  const numbered = new NumberedReferences(parts);
  const phases = phasesOfStories(parts);
  const pair = (one: Part, other: Part): unknown => peers.get(one)?.add(other) ?? peers.set(one, new Set([other]));
  for (const { text, number } of telling.slice(0, NOTES_MAX)) {
    if (HEDGE.test(folded(text))) continue;
    const plain = folded(text).replace(/phase \d+ \((tasks [^()]*)\)/, "$1").replace(/^[-+] |[*`]| ?\([^()]*\)/g, "")
      .trim()
      .replace(STORY, (story, count) => phases.get(count) ?? story);
    const [, left, right = left] = BETWEEN.exec(plain) ?? AMONG.exec(plain) ?? [];
    if (!left) continue;
    const [ones, others] = [left, right!].map((names) => numbered.find(names, number).slice(0, NAMED_MAX));
    for (const one of ones!) {
      for (const other of others!) {
        pair(one, other);
        pair(other, one);
      }
    }
  }
  return peers;
}

/** The name of each user story's phase, by the story's number. */
export function phasesOfStories(parts: Part[]): Map<string, string> {
  return new Map(parts.flatMap(({ numbering, title }) => {
    const stories = numbering?.kind === "phase" ? [...folded(title).matchAll(STORY)] : [];
    return stories.length === 1 ? [[stories[0]![1]!, `phase ${numbering!.number}`]] : [];
  }));
}

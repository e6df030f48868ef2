/** Notes that put tasks in order, such as "T008 blocks T009" and "T001 → T002, T003 → T004". */
import type { NumberedReferences } from "../numbered_references.ts";
import type { Part } from "../parts.ts";
import { ARROW, type Note, withoutRemarks } from "./note_text.ts";

export interface Relation {
  first: Part[];
  then: Part[];
  /** `arrow`: a link of a drawing. `needs`: all that `then` waits on. `blocks`: one thing that it waits on. */
  kind: "arrow" | "needs" | "blocks";
  line: number;
  /** The ranges in the note, such as "T004-T006". Each keeps its own order. */
  runs: Part[][];
}

/** A relation, with the ids of its tasks as they are written. */
type Link = [first: string | undefined, kind: Relation["kind"], then: string | undefined];

const ID = String.raw`(?:t-?|tasks? )\d+(?:\.\d+)*[a-z]?`;
const IDS = new RegExp(String.raw`\b${ID}(?:(?:[-,&/+ ]|and){1,8}${ID})*`, "g");
const RANGE = new RegExp(String.raw`\b${ID} ?(?:-|\.\.+|through|to) ?(?:t-?)?\d+(?:\.\d+)*`, "g");
/** An order for one worker is a choice, and does not say what a task needs. */
const FOR_ONE_WORKER = /\b(?:single|solo|one)[- ](?:dev|agent|person|engineer)/;
const IN_WORDS = new RegExp(
  `^(${IDS.source}) (also |all |both )?(?:(?:must|should) )?(?:completes? |finish |comes? |runs? |be done )?` +
    `(?:(blocks?|before|precedes?)|depends? on|requires?|needs?|(follows?|after)) (?=${ID})(.*)`,
);

export function findRelations(notes: Note[], numbered: NumberedReferences): Relation[] {
  return notes.flatMap(({ text, topic, line: { number: line, kind } }) => {
    const named = (ids: string = ""): Part[] => numbered.find(ids, line);
    const links = [...withoutRemarks(text).split(/; |\. /), ...inRemarks(text)]
      .flatMap((clause) =>
        (kind === "literal" ? undefined : inWords(clause)) ?? (FOR_ONE_WORKER.test(topic) ? [] : byArrows(clause))
      );
    const runs = links.length > 0 ? (text.match(RANGE) ?? []).map(named) : [];
    return links.map(([first, kind, then]) => ({ first: named(first), then: named(then), kind, line, runs }))
      // Links may only grow with the plan's size.
      .filter(({ first, then }) => first.length * then.length > 0 && first.length * then.length <= 2 * text.length);
  });
}

function inWords(clause: string): Link[] | undefined {
  const [, subject, also, blocks, follows, rest] = IN_WORDS.exec(clause.replace(/^.*?: /, "")) ?? [];
  if (!rest) return undefined;
  if (blocks) return [[subject, "blocks", rest.match(IDS)![0]]];
  const isAll = also !== "also " && !follows && rest.replace(IDS, "").replace(/complet\w+|only|[\W_]/g, "") === "";
  return [[rest, isAll ? "needs" : "blocks", subject]];
}

/** Two chains may share a line, so only the ids that touch an arrow count. */
function byArrows(clause: string): Link[] {
  const steps = clause.split(ARROW).map((step) => step.match(IDS) ?? []);
  return steps.slice(1).map((step, at) => [steps[at]!.at(-1), "arrow", step[0]]);
}

/** Clauses in brackets that put one task after another, as in "(different files; T8 after T7, same file)". */
function inRemarks(text: string): string[] {
  return [...text.matchAll(/\(([^()]*)\)/g)].flatMap(([, remark]) => remark!.split(/; | - /))
    .filter((clause) => /^t\d+ (?:after|before|follows) t\d/.test(clause));
}

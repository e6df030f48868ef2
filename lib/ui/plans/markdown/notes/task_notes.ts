/** Notes that put tasks in order, such as "T008 blocks T009" and "T001 → T002, T003 → T004". */
import type { NumberedReferences } from "../numbered_references.ts";
import type { Part } from "../parts.ts";
import { ARROW, type Note, withoutRemarks } from "./note_text.ts";

export interface Relation {
  first: Part[];
  then: Part[];
  /** `all`: `then` waits on nothing else in its list. `arrow`: loosely said, so `first` counts only if it stands above. */
  kind: "all" | "one" | "arrow";
  line: number;
}

/** A relation, with the ids of its tasks as they are written. */
type Link = [first: string | undefined, then: string | undefined, kind: Relation["kind"]];

const ID = String.raw`(?:t-?|tasks? )\d+(?:\.\d+)*[a-z]?`;
const IDS = new RegExp(String.raw`\b${ID}(?:(?:[-,&/+ ]|and){1,8}${ID})*`, "g");
const RANGE = /\d ?- ?(?:t-?|task )?\d/;
/** An order for one worker is a choice, and does not say what a task needs. */
const FOR_ONE_WORKER = /\b(?:single|solo|one)[- ](?:dev|agent|person|engineer)/;
const VERB = "(also |all |both )?(?:(?:must|should|is|are) )?(?:completes? |finish |comes? |runs? |be done )?" +
  "(?:(blocks?|before|precedes?|(?:a )?prerequisites? (?:for|of))|depends? on|requires?|needs?|" +
  `(follows?|after|blocked by|waits? (?:for|on))) (?=${ID})`;
const IN_WORDS = new RegExp(`^(${IDS.source}) ${VERB}(.*)`);
/** Where a second statement starts, as in "T2 depends on T1, T3 depends on T2". */
const NEXT_STATEMENT = new RegExp(`(?:,? and|,) (?=${ID} ${VERB})`);
const POINTS_BACK = /^(?:it|they|this|these|both|also|and|but)\b/;
const OF_WAITING = /\b(?:depend|need|requir|wait|after|block|prereq|before|follow)/;

export function findRelations(notes: Note[], numbered: NumberedReferences): Relation[] {
  /** The tasks of which a note says more than was understood. */
  const doubted = new Set<Part>();
  const relations = notes.flatMap(({ text, topic, line: { number: line, kind } }) => {
    const named = (ids: string = ""): Part[] => numbered.find(ids, line);
    const links = [...withoutRemarks(text).split(/; |\. /), ...inRemarks(text)].flatMap((clause) => {
      const found = (kind === "literal" ? undefined : inWords(clause)) ?? byArrows(clause);
      if (found.length === 0 && OF_WAITING.test(clause)) {
        named((POINTS_BACK.test(clause) ? text : clause).match(IDS)?.join()).forEach((part) => doubted.add(part));
      }
      return found.filter(([, , kind]) => kind !== "arrow" || !FOR_ONE_WORKER.test(topic));
    });
    return links.map(([first, then, kind]): Relation => ({ first: named(first), then: named(then), kind, line }))
      // Links may only grow with the plan's size.
      .filter(({ first, then }) => first.length * then.length > 0 && first.length * then.length <= 2 * text.length);
  });
  for (const relation of relations.filter(({ kind }) => kind === "all")) {
    const last = Math.max(...relation.first.map(({ entry }) => entry.line));
    if (relation.then.some((part) => doubted.has(part) || part.entry.line <= last)) relation.kind = "one";
  }
  return relations;
}

function inWords(clause: string): Link[] | undefined {
  const [, subject, also, blocks, follows, more] = IN_WORDS.exec(clause.replace(/^.*?: /, "")) ?? [];
  if (!more) return undefined;
  const next = NEXT_STATEMENT.exec(more);
  const rest = more.slice(0, next?.index);
  // A range, as in "T8-T12 depend on T7", keeps its own order.
  const isAll = also !== "also " && !follows && !RANGE.test(subject!) &&
    rest.replace(IDS, "").replace(/complet\w+|only|[\W_]/g, "") === "";
  const link: Link = blocks ? [subject, rest.match(IDS)![0], "one"] : [rest, subject, isAll ? "all" : "one"];
  return [link, ...(next && inWords(more.slice(next.index + next[0].length))) ?? []];
}

/** Two chains may share a line, so only the ids that touch an arrow count. */
function byArrows(clause: string): Link[] {
  const steps = clause.split(ARROW).map((step) => step.match(IDS) ?? []);
  return steps.slice(1).map((step, at) => [steps[at]!.at(-1), step[0], "arrow"]);
}

/** Clauses in brackets that put one task after another, as in "(different files; T8 after T7, same file)". */
function inRemarks(text: string): string[] {
  return [...text.matchAll(/\(([^()]*)\)/g)].flatMap(([, remark]) => remark!.split(/; | - /))
    .filter((clause) => /^t\d+ (?:after|before|follows) t\d/.test(clause));
}

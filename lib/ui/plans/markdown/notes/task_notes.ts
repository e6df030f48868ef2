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
}

const ID = String.raw`(?:t-?|tasks? )\d+(?:\.\d+)*[a-z]?`;
const IDS = new RegExp(String.raw`\b${ID}(?:(?:[-,&/+ ]|and){1,8}${ID})*`, "g");
const IN_WORDS = new RegExp(
  `^(${IDS.source}) (also |all |both )?(?:(?:must|should) )?(?:completes? |finish |comes? |runs? |be done )?` +
    `(?:(blocks?|before|precedes?)|depends? on|requires?|needs?|(follows?|after)) (?=${ID})(.*)`,
);

export function findRelations(notes: Note[], numbered: NumberedReferences): Relation[] {
  return notes.flatMap(({ text, line: { number: line, kind } }) => {
    const named = (ids: string = ""): Part[] => numbered.find(ids, line);
    const relations = [...withoutRemarks(text).split(/; |\. /), ...inRemarks(text)].flatMap((clause): Relation[] => {
      const [, subject, also, blocks, follows, rest] =
        kind !== "literal" && IN_WORDS.exec(clause.replace(/^.*?: /, "")) || [];
      if (blocks) return [{ first: named(subject), then: named(rest!.match(IDS)![0]), kind: "blocks", line }];
      if (rest) {
        const isAll = also !== "also " && !follows &&
          rest.replace(IDS, "").replace(/complet\w+|only|[\W_]/g, "") === "";
        return [{ first: named(rest), then: named(subject), kind: isAll ? "needs" : "blocks", line }];
      }
      // Two chains may share a line, so only the ids that touch an arrow count.
      const steps = clause.split(ARROW).map((step) => step.match(IDS) ?? []);
      return steps.slice(1).map((step, at) => ({
        first: named(steps[at]!.at(-1)),
        then: named(step[0]),
        kind: "arrow",
        line,
      }));
    });
    // Links may only grow with the plan's size.
    return relations.filter(({ first, then }) =>
      first.length * then.length > 0 && first.length * then.length <= 2 * text.length
    );
  });
}

/** Clauses in brackets that put one task after another, as in "(different files; T8 after T7, same file)". */
function inRemarks(text: string): string[] {
  return [...text.matchAll(/\(([^()]*)\)/g)].flatMap(([, remark]) => remark!.split(/; | - /))
    .filter((clause) => /^t\d+ (?:after|before|follows) t\d/.test(clause));
}

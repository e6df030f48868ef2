import type { Line } from "./lines.ts";
import { openingOf } from "./numbering.ts";
import { type Entry, nearest, type Outline } from "./outline.ts";

const WORDS =
  'acceptance(?: criteria| tests?| checklist)?|(?:success|exit|completion|done|validation|verification) criteria|definition of "?done"?(?: for [^:]{1,40})?|done when|' +
  "(?:验收|完成|成功)(?:标准|条件)|(?:驗收|完成|成功)(?:標準|條件)|受け入れ(?:基準|条件)|完了条件|완료 조건|crit[eé]rios de aceita[cç][aã]o|criterios de aceptación|" +
  "(?:erfolgs|abnahme|akzeptanz)kriterien|success metrics|(?:métricas|criterios) de éxito";
const LABEL = new RegExp(
  `^(?:[\\d.]+ )?(?:(?:phase [\\d.]+|overall|final|global|mvp|project|release|feature|launch|v[\\d.]+|\\w+ed(?= \\w+ criteria)) )?(?:${WORDS})(?: \\(.*\\)| - [^:]*(?=:$))? ?[:：]?$`,
);
const INLINE = new RegExp(`^[*_]{0,2}(?:${WORDS})[*_]{0,2} ?[:：][*_]{0,2} *(?=[^\\s*_])`, "i");

/** Whether the text only announces acceptance criteria. */
export function isCriteriaLabel(text: string): boolean {
  return text.length < 100 && LABEL.test(openingOf(text));
}

/** The criterion in a line such as "Acceptance: the walls stand". */
export function inlineCriterion(text: string): string | undefined {
  const label = INLINE.exec(text)?.[0];
  return label && text.slice(label.length);
}

/** For each entry within a list of acceptance criteria, the criterion that it is or belongs to. */
export function findCriteria(entries: Entry[]): Map<Entry | undefined, Entry> {
  const sections = nearest(entries, ({ isHeading, text }) => isHeading && isCriteriaLabel(text));
  const isLabelItem = (entry?: Entry): boolean => !!entry && entry.box === undefined && isCriteriaLabel(entry.text);
  const criteria = new Map<Entry | undefined, Entry>();
  for (const entry of entries) {
    if (entry.isHeading) continue;
    const { parent, lead, box, text } = entry;
    const isCriterion = sections.has(entry) || isLabelItem(parent) ||
      (lead?.kind === "text" && isCriteriaLabel(lead.text)) ||
      (box === undefined && inlineCriterion(text) !== undefined);
    const criterion = criteria.get(parent) ?? (isCriterion ? entry : undefined);
    if (criterion) criteria.set(entry, criterion);
  }
  return criteria;
}

/** Splits the lines of one task into its acceptance criteria and the rest. */
export function takeCriteria(
  lines: Line[],
  { owners, criteria }: Outline & { criteria: Map<Entry | undefined, Entry> },
): { accept: string[]; rest: Line[] } {
  const found = new Map<Entry | Line, string[]>();
  let wrapped: string[] | undefined;
  const rest = lines.filter((line) => {
    const owner = owners[line.number - 1];
    const criterion = criteria.get(owner);
    const inline = line.kind === "text" && !criterion ? inlineCriterion(line.text) : undefined;
    if (line.kind !== "text" || criterion || /^\W*[\w ]{1,30}\W{0,2}:/.test(line.text)) wrapped = undefined;
    if (inline) found.set(line, wrapped = [inline]);
    else if (wrapped) wrapped.push(line.text);
    else if (!criterion || line.kind === "literal" || line.kind === "rule") return true;
    else if (line.number === criterion.line) {
      found.set(criterion, [inlineCriterion(criterion.text) ?? criterion.text.replace(/^#\d+ /, "")]);
    } else if (line.kind !== "blank") found.get(criterion)?.push(line.text);
    return line.kind === "blank";
  });
  if (found.size === 0) return { accept: [], rest: lines };
  const isSpent = (line: Line, at: number): boolean =>
    line.kind !== "literal" && isCriteriaLabel(line.heading?.text ?? line.text) && !hasTextUnder(rest, at);
  return {
    accept: [...found.values()].map((parts) => parts.join(" ")),
    rest: rest.filter((line, at) => !isSpent(line, at)),
  };
}

/** Whether the label at `at` is followed by text of its own that is no list. */
function hasTextUnder(lines: Line[], at: number): boolean {
  let next = at + 1;
  while (lines[next]?.kind === "blank") next++;
  return lines[next]?.kind === "text" && lines[next]!.number - lines[at]!.number === next - at;
}

/** What a plan's item is known by. The readers name items, and the daemon renames those that 0.1.0 imported. */
import { fingerprint } from "./plan.ts";

/** Most text is like this, and needs none of the slower steps. */
export const PLAIN_ASCII = /^[ -~]*$/;

/** Text with case, width and spacing evened out, for comparing what people type. */
export function folded(text: string): string {
  const plain = PLAIN_ASCII.test(text) ? text : text.normalize("NFKC").replace(/[‘’]/g, "'").replace(/[–—]/g, "-");
  return plain.toLowerCase().replace(/\s\s+/g, " ").trim();
}

/** Words that a number turns into a stage of a plan, as in "Phase 2". */
export const PHASE_WORDS = "phase|stage|milestone|sprint|week|day|wave|part|iteration|batch|chunk|slice|" +
  "fase|etapa|[eé]tape|этап|фаза|阶段|階段|フェーズ|단계";
export const STEP_WORDS =
  "task|step|story|ticket|tarea|tarefa|tâche|paso|passo|aufgabe|schritt|задача|шаг|任务|任務|步骤|タスク";

/** Characters of a title that count. */
const NAME_MAX = 1000;
const PROGRESS = "done|completed?|finished|in progress|wip|todo|pending|blocked";
/** Words for work that is given up or put off. */
export const DROPPED = "cancell?ed|dropped|skipped|abandoned|superseded|won'?t (?:do|fix)|deferred|postponed";
/** Such a word in brackets, perhaps with its reason. "(deferred until T1 is done)" only tells of order, and is none. */
export const MARK_OF_DROP = String.raw`[(\[](?:${DROPPED})(?:(?: (?:to|for|by)|:| -) [^()\[\]]{1,200})?[)\]]`;
export const DROP_AT_END = String.raw` - \**(?:${DROPPED})\**(?:\.?|: .{1,200})$`;
const MARKS = new RegExp(
  `[*\`~]|\\[[ xp]\\]|[\\p{Extended_Pictographic}✓☐☒\\ufe0f\\u200d](?: ?\\**(?:${PROGRESS})\\**(?=$| ?\\(| \\d))?|` +
    `[(\\[](?:${PROGRESS})(?:[ :,]+(?:on )?[\\d/-]+)?[)\\]]|${MARK_OF_DROP}|${DROP_AT_END}| - \\**(?:${PROGRESS})\\**$|(?<=✅.{0,12})\\(?\\d{4}-\\d\\d-\\d\\d\\)?`,
  "gu",
);
const OUTLINE_NUMBER = new RegExp(
  `^(?:(?:${PHASE_WORDS}|${STEP_WORDS}) ?\\d+(?:\\.\\d+)*[a-z]?(?:[.:]| -)|\\d+(?:\\.\\d+)*[a-z]?[.):]|0\\d-\\d\\d:|\\d+(?:\\.\\d+)+[a-z]?) (?=.)`,
);
const ID = /^\[?(t-?\d+(?:\.\d+)*[a-z]?|[a-z]{2,10}-\d+(?:\.\d+)*[a-z]?|#\d+)\]?(?:[.:]| -)? (?=.)| \((#\d+)\)$/;
/** Ids that merely count the items, and so change when one is put in between. */
const COUNTING_ID = /^(?:t-?|us-|task-)?\d/;

/**
 * A title without its outline number and its marks of progress, and apart from that the id that it carries.
 *
 * @example itemName("T001 [P] Wash the van ✅") === itemName("Wash the van", "T001")
 */
export function itemName(title: string, id?: string): string {
  const whole = folded(title.slice(0, NAME_MAX));
  const text = whole.replace(MARKS, "").replace(/ {2,}/g, " ").trim().replace(OUTLINE_NUMBER, "") || whole;
  const found = ID.exec(text);
  const key = id === undefined ? found?.[1] ?? found?.[2] : folded(id);
  return key ? `${key}\t${text.replace(ID, "")}` : text;
}

export function idInName(name: string): string | undefined {
  return name.includes("\t") ? name.slice(0, name.indexOf("\t")) : undefined;
}

export function wordsInName(name: string): string {
  return name.slice(name.indexOf("\t") + 1);
}

/** The name without an id that renumbering would change. */
export function unnumbered(name: string): string {
  return COUNTING_ID.test(idInName(name) ?? "") ? wordsInName(name) : name;
}

/** Stands for a list item that 0.1.0 made a task of. `formerPlace` is the place that 0.1.0 gave it. */
export function formerKey(formerPlace: string, name: string): string {
  return fingerprint(`${formerPlace}\n${name}`);
}

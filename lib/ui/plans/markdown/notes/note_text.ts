/** Brings a note on order into one form, so that one grammar reads it however it is worded. */
import { folded } from "../../../../protocol/plan_names.ts";
import type { Line } from "../lines.ts";
import type { Part } from "../parts.ts";
import { withRowsAsSentences } from "../tables.ts";

/** A line that may tell of order. */
export interface Note {
  line: Line;
  /** Folded, in English, and with each user story called by its phase. */
  text: string;
  /** The heading above it, with the label of its list, in the same form. */
  topic: string;
}

export const ARROW = /-+>|[→⇒►▶]/;
/** A task or a phase, by its number. */
export const REFERENCE = String.raw`(?:t-?|tasks? |phases? )\d+(?:\.\d+)*[a-z]?`;
/** The most tasks or phases that one list in a note may name. */
export const NAMED_MAX = 50;
const [NOTE_CHARS_MAX, NOTES_MAX] = [400, 2000];
const STORY = /\b(?:user story |us-?)(\d+[a-z]?)\b/g;
/** The few words that such notes turn on, in their other spellings and in the languages that plans are most often written in. */
const GLOSSARY: [RegExp, string][] = [
  [/[无無](?:其[他它])故事(?:相依|依赖|依賴)性?|不(?:依赖|依賴)于?其[他它]故事/g, " independent "],
  [/(?<=:) ?(?:可在)?([^:]{1,60}?)完成[后後]即?可?(?:开始|開始)/g, " can start after $1 "],
  [
    /(?:不|无|無)(?:相互)?(?:依赖|依賴|相依)|不(?:可以?|能)|依存なし|できない|\b(?:não|sem|sin|no (?:se )?(?:pued|deb)\w+)\b/g,
    " not ",
  ],
  [/n't\b|\b(?:never|no longer|avoid(?= running| doing| parallel)|unsafe)\b/g, " not $&"],
  [/(?<=\bt\d+) ?\.{2,3} ?(?=t?\d)/g, "-"],
  [/依赖于?|依賴於?|相依於|\bdependen? d[eao]s?\b/g, " depends on "],
  [/(?<=:) ?([^:]{1,60}?) ?(?:完了後|に依存)/g, " depends on $1 "],
  [/(?:可以?)?在([^:;,。]{1,60}?)之?[后後]即?可?(?:并行|並行)/g, " parallel after $1 "],
  [/(?:可以?)?[与與]([^:;]{1,60}?)(?:并行|並行)/g, " parallel with $1 "],
  [/(?<![^:。-])([^:。-]{1,60}?)と並[列行]/g, " parallel with $1 "],
  [/(?<!\d ?- ?)\bt\d+(?: ?∥ ?t\d+\b(?! ?-))+/g, "$& parallel"],
  [/并行|並行|並列|平行|\bparalelo\b/g, " parallel "],
  [/(?<=\d ?|完成|完了)[之の]?[后後](?!端|台)|然[后後]/g, " then "],
  [/串行|順次|順番に|\bsecuencial\w*|\bsequencial\w*/g, " sequential "],
  [/阻塞|\bbloque(?:ia|a)\b/g, " blocks "],
  [/所有|全部|すべて|\btodas\b|\btodos(?= l?os )/g, " all "],
  [/独立于?|獨立於?/g, " independent "],
  [/基[础礎盤]/g, " foundation "],
  [/整合|集成|統合/g, " integrates "],
  [/但是?|だが|\b(?:mas|pero)\b/g, " but "],
  [/如果|場合/g, " if "],
  [/部分|一部/g, " partially "],
  [/(?:阶段|階段|フェーズ|\bfase) ?(?=\d)/g, "phase "],
  [/(?:任务|任務|タスク) ?(?=\d)/g, "task "],
  [/(?:用户故事|使用者故事|ユーザー?ストーリー?) ?(?=\d)/g, "us"],
  [/[、和与與・·]|(?<=\d) ?(?:[ey] |と)/g, ", "],
  [/(?<=\d) ?[〜~] ?/g, "-"],
  [/。/g, ". "],
  [/[:;](?! )/g, "$& "],
  [/ ?-- ?/g, " - "],
];

/** The last lines of text, where a plan keeps its notes on order. */
export function notesOf(lines: Line[], read: (text: string) => string): Note[] {
  const kept = unwrapped(withoutComments(lines).filter(({ text }) => text !== "").slice(-NOTES_MAX));
  let [heading, label] = ["", ""];
  return withRowsAsSentences(kept).map((written, at) => {
    const line = kept[at]!;
    // A cut may fall within an id, or before a "not", so a long line counts up to its last full stop that fits.
    const text = read(
      written.length > NOTE_CHARS_MAX ? /^.*[.;。](?= )|/.exec(written.slice(0, NOTE_CHARS_MAX))![0] : written,
    );
    if (line.heading) [heading, label] = [text, ""];
    else if (line.kind === "text") label = text;
    return { line, text, topic: `${heading} ${label}` };
  });
}

function withoutComments(lines: Line[]): Line[] {
  let isComment = false;
  return lines.filter(({ continues, text }) => !(isComment = continues ? isComment : text.startsWith("<!--")));
}

/** The lines, with each sentence that was wrapped on one again. */
function unwrapped(lines: Line[]): Line[] {
  const whole: Line[] = [];
  lines.forEach((line, at) => {
    const last = whole.at(-1);
    const goesOn = line.kind === "text" && lines[at - 1]?.number === line.number - 1 &&
      last!.text.length < NOTE_CHARS_MAX &&
      (last!.kind === "item" ? line.indent > last!.indent : last!.kind === "text" && /^\p{Ll}/u.test(line.text));
    if (goesOn) last!.text += ` ${line.text}`;
    else whole.push({ ...line });
  });
  return whole;
}

/** A clause without what it says in brackets. "The parser (T004) and the printer (T005)" names its tasks in them alone. */
export function withoutRemarks(clause: string): string {
  const plain = (text: string): string => text.replace(/ ?\([^()]*\)/g, "");
  if (/\bt-?\d/.test(plain(clause))) return plain(clause);
  return plain(
    clause.replace(/phase \d+ \((tasks [^()]*)\)/, "$1").replace(/(?<!phase \d+ )\((t\d[-t\d,/ ]*)\)/g, "$1"),
  );
}

/** Gives the function that folds a note, puts its key words in English, and calls each user story by its phase. */
export function noteReader(parts: Part[]): (text: string) => string {
  const phases = new Map(parts.flatMap(({ numbering, title }) => {
    const stories = numbering?.kind === "phase" ? [...withStoryIds(inEnglish(title)).matchAll(STORY)] : [];
    return stories.map(([, count]) => [count!, `phase ${numbering!.number}`] as const);
  }));
  return (text) =>
    withStoryIds(inEnglish(text).replace(/^(?:[-+]|\d+\.)? /, ""))
      .replace(STORY, (story, count) => phases.get(count) ?? story);
}

/** Gives each story of a list such as "User stories 2 & 3" or "US2-4" its whole id. */
function withStoryIds(text: string): string {
  return text
    .replace(
      /user stor(?:ies|y) (\d+\b(?:(?:[-,&+]| and| [&+]) ?\d+\b)*)/g,
      (_, list: string) => list.replace(/\d+/g, "us$&"),
    )
    .replace(/(?<=\bus\d{1,3} ?[-&/+] ?)(?=\d\b)/g, "us");
}

export function inEnglish(text: string): string {
  const plain = folded(text.slice(0, NOTE_CHARS_MAX)).replace(/[*`]|~~[^~]*~~/g, "");
  return GLOSSARY.reduce((words, [foreign, english]) => words.replace(foreign, english), plain).replace(/ {2,}/g, " ");
}

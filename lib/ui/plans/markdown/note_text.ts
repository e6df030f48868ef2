/** Brings a note on order into one form, so that one grammar reads it however it is worded. */
import { folded } from "../../../protocol/plan_names.ts";
import type { Part } from "./parts.ts";

const NOTE_CHARS_MAX = 400;
const STORY = /\b(?:user story |us-?)(\d+)\b/g;
/** The few words that such notes turn on, in the other languages that plans are most often written in. */
const GLOSSARY: [RegExp, string][] = [
  [/[无無](?:其[他它])故事(?:相依|依赖|依賴)性?|不(?:依赖|依賴)于?其[他它]故事/g, " independent "],
  [/(?<=:) ?(?:可在)?([^:]{1,60}?)完成[后後]即?可?(?:开始|開始)/g, " can start after $1 "],
  [/(?:不|无|無)(?:相互)?(?:依赖|依賴|相依)|不(?:可以?|能)|依存なし|\b(?:não|sem|sin)\b/g, " not "],
  [/依赖于?|依賴於?|相依於|\bdependen? d[eao]s?\b/g, " depends on "],
  [/(?<=:) ?([^:]{1,60}?) ?(?:完了後|に依存)/g, " depends on $1 "],
  [/(?:可以?)?[与與]([^:;]{1,60}?)(?:并行|並行)/g, " parallel with $1 "],
  [/(?<![^:-])([^:-]{1,60}?)と並[列行]/g, " parallel with $1 "],
  [/并行|並行|並列|平行|\bparalelo\b/g, " parallel "],
  [/阻塞|\bbloque(?:ia|a)\b/g, " blocks "],
  [/所有|全部|すべて|\btodas\b|\btodos(?= l?os )/g, " all "],
  [/独立于?|獨立於?/g, " independent "],
  [/基[础礎盤]/g, " foundation "],
  [/整合|集成|統合/g, " integrates "],
  [/但是?|だが|\b(?:mas|pero)\b/g, " but "],
  [/如果|場合/g, " if "],
  [/(?:阶段|階段|フェーズ|\bfase) ?(?=\d)/g, "phase "],
  [/(?:任务|任務|タスク) ?(?=\d)/g, "task "],
  [/(?:用户故事|使用者故事) ?(?=\d)/g, "us"],
  [/[、和与與]|(?<=\d) [ey] /g, ", "],
  [/。/g, ". "],
  [/:(?! )/g, ": "],
  [/ ?-- ?/g, " - "],
];

/** Gives the function that folds a note, puts its key words in English, and calls each user story by its phase. */
export function noteReader(parts: Part[]): (text: string) => string {
  const phases = new Map(parts.flatMap(({ numbering, title }) => {
    const stories = numbering?.kind === "phase" ? [...inEnglish(title).matchAll(STORY)] : [];
    return stories.length === 1 ? [[stories[0]![1]!, `phase ${numbering!.number}`]] : [];
  }));
  return (text) =>
    inEnglish(text).replace(/^(?:[-+]|\d+\.)? /, "")
      .replace(/user stories ((?:\d+(?:[-,& ]|and)*)+)/, (_, list: string) => list.replace(/\d+/g, "us$&"))
      .replace(/(?<=\bus\d{1,3}-)(?=\d)/g, "us")
      .replace(STORY, (story, count) => phases.get(count) ?? story);
}

export function inEnglish(text: string): string {
  const plain = folded(text.slice(0, NOTE_CHARS_MAX)).replace(/[*`]/g, "");
  return GLOSSARY.reduce((words, [foreign, english]) => words.replace(foreign, english), plain).replace(/ {2,}/g, " ");
}

/** How a plan tells a task's state where it has no box: by a sign or a word in the title, or by a status. */
import type { PlanState } from "../../../protocol/plan.ts";
import { DROP_AT_END, DROPPED, folded, MARK_OF_DROP } from "../../../protocol/plan_names.ts";

const DONE = "done|completed?|finished|implemented|shipped|merged|landed|resolved|fixed|closed|" +
  "complet(?:ad)?[oa]|implementad[oa]|tamamlandı|conclu[ií]d[oa]|hecho|feito|termin[eé]e?|fait|erledigt|abgeschlossen|готово|выполнено|" +
  "已完成|完成|完了|완료";
/** A word that ends there, perhaps with a date or a remark: "done (May 3)", but not "Complete the form". */
const ALONE = String.raw`(?= ?(?:$|[^\p{L} ]|(?:on|in|as|at|and|via|with) ))`;
const STATE = `(?:(?:all|fully|100%) )?(?:(${DONE})|(${DROPPED}))${ALONE}`;
const AS_STATUS = new RegExp(`^${STATE}`, "u");
/** In a title, the word is set apart: by a bracket, a dash or a colon, or by standing right after the phase's number. */
const IN_TITLE = new RegExp(String.raw`(?:[(\[]|(?: -|:) (?=[^-:]{0,40}$)|^\S+ [\d.]+ )${STATE}`, "u");
const UNFINISHED =
  /\b(?:partial(?:ly)?|partly|mostly|nearly|almost|in progress|wip|not (?:yet|done|started|complete))\b|\b\d\d?%|未完|部分/;
const TICK = /[✅✓✔☑]|\[x\]/u;
/** A tick before such a status says that the work can begin. */
const CAN_BEGIN = /\b(?:exists?|available|ready (?:for (?:impl|dev)\w+|to (?:start|build|impl\w+))|planned)\b/;
const STATUS_SIGN = /[✅⬜🔲⏳🚧🟡🔄]/u;
const STATUS_LINE =
  /^[^\p{L}]{0,8}(?:status|state|estado|statut|статус|状态|狀態|ステータス|상태)[*_ ]{0,3}[:：](.*)/iu;
const DONE_SECTION = new RegExp(
  `^(?:(?:already|recently|tasks|work) )?(?:${DONE})(?: (?:tasks|work|items))?(?: ?\\(.*)?:?$`,
  "u",
);
const STRUCK_OFF = String
  .raw`~~[^~]+~~ ?(?:$|[-(:] ?(?:defer|${DROPPED}|not needed|no longer|(?:re)?moved|deprecated|obsolete))`;
/** The mark stands first or last. In the middle of a sentence it may be about a part of the work. */
const PUT_OFF = new RegExp(String.raw`^(?:[\w.-]*\d\w*[.:]? )?(?:\[\w+\] )*(?:${MARK_OF_DROP}|${STRUCK_OFF})`);
const PUT_OFF_AT_END = new RegExp(String.raw`${MARK_OF_DROP}\.?$|${DROP_AT_END}`);
const SEARCHED = 300;

function plainOf(text: string): string {
  return folded(text.slice(0, SEARCHED)).replace(/[*_`]/g, "");
}

function stateBy(wording: RegExp, words: string, isTicked: boolean): PlanState | undefined {
  const [, done, dropped] = wording.exec(words) ?? [];
  return dropped ? "dropped" : (done || isTicked) && !UNFINISHED.test(words) ? "done" : undefined;
}

/** What a status such as "✅ Done (May 3)" says. Undefined if the work is still to do. */
export function stateOfStatus(status: string): PlanState | undefined {
  const plain = plainOf(status).split(/[.;,(] ?| (?:-|into|for(?= v\d| mvp)) /)[0]!;
  return stateBy(AS_STATUS, plain.replace(/^(?:\[x\]|[^\p{L}\d])+/u, ""), TICK.test(plain) && !CAN_BEGIN.test(plain));
}

export function isStatusLine(text: string): boolean {
  return STATUS_LINE.test(text.slice(0, SEARCHED));
}

/** What a line such as "**Status:** done" says. */
export function stateInStatusLine(text: string): PlanState | undefined {
  const status = STATUS_LINE.exec(text.slice(0, SEARCHED))?.[1];
  return status ? stateOfStatus(status) : undefined;
}

/** What the title of a heading, or of an item that has no box, says of its state. */
export function stateInTitle(title: string, isHeading: boolean): PlanState | undefined {
  const plain = plainOf(title);
  if (isHeading) return stateBy(IN_TITLE, plain, TICK.test(plain));
  // An item is a sentence, in which a tick or "(done)" may be about a part. It counts at the end, after a dash, or after a name in bold.
  const mark = /^\*\*.{1,100}?\*\*[ :–—-]*(.*)/.exec(title)?.[1];
  const isTicked =
    /^\S+\d:? (?:\[p\] )?✅|✅\ufe0f?(?: ?\(?(?:done|completed?)\)?)?$|[(\[](?:done|completed?)[)\]]$| - (?:status[^:]*(?::\d\d\))?: )?(?:done|completed?)(?:$| \(| - )/u
      .test(
        plain,
      );
  return isTicked || (mark && TICK.test(mark[0]!) && stateOfStatus(mark) === "done") ? "done" : undefined;
}

/** Whether the title of an unticked item says, apart from its sentence, that it is not to be done now. */
export function isPutOff(title: string): boolean {
  const words = title.replace(/`[^`]*`/g, "code");
  return PUT_OFF.test(plainOf(words)) || PUT_OFF_AT_END.test(plainOf(words.slice(-SEARCHED)));
}

/** Whether a heading such as "Completed" only says that what is under it is over. */
export function isDoneSection(title: string): boolean {
  return DONE_SECTION.test(plainOf(title).replace(/^[^\p{L}]+/u, ""));
}

export function hasStatusSign(title: string): boolean {
  return STATUS_SIGN.test(title);
}

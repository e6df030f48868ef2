/** What a heading or a label says of the lists under it. */
import { openingOf } from "./numbering.ts";

const NOTES = new RegExp(
  "^(?:(?:notes?|overview|summary|background|context|goals?|objectives?|non-goals?|references?|resources|links|" +
    "risks?|risk (?:mitigation|register|assessment)|rollback (?:plan|strategy)|(?:\\w+ )?(?:guidelines|objectives)|assumptions|constraints|(?:open )?questions|(?:key |design |resolved )?decisions|legend|key|glossary|dependencies|" +
    "prerequisites|(?:table of )?contents|tech(?:nology)? stack|(?:project|file|directory) structure|current state|motivation|problem|" +
    "背景|目标|非目标|概述|风险|参考)(?:(?: and | & |与).*)?$|out of scope|not (?:in|doing)|what we'?re not)",
);
const WORK = new RegExp(
  "^(?:(?:(?:detailed|proposed|recommended|suggested|remaining|active|planned|phased|step-by-step) )*" +
    "(?:(?:implementation|execution|action|migration|development|delivery|build|work) " +
    "(?:tasks|steps|plan|order|sequence|items|slices|phases|roadmap|milestones|breakdown|path)|implementation checklist|" +
    "tasks|task (?:list|breakdown)|steps|milestones|order of work)|(?:remaining|open|outstanding) work|(?:phase|work) breakdown|" +
    "(?:实施|实现|开发|执行|執行|實施|實作)(?:步骤|步驟|计划|任务|顺序)|任务(?:列表|清单)?|実装(?:手順|ステップ)|タスク|" +
    "(?:\\S+ )?(?:tareas|tarefas|tâches|aufgaben|задачи|fases|etapas|orden|ordem|ordre|pasos|passos|étapes|schritte|stappen|шаги|adımları?|langkah)" +
    "(?: d[eao'] ?\\S+| реализации| implementa\\S+)?)$",
);
const CHANGES = /^(?:(?:required|proposed|planned) (?:\w+ )?changes|changes (?:required|needed))$/;
const DOING = /^(?:(?:key |code |implementation )?changes|implementation|plan|(?:feature )?roadmap(?: (?:&|and) .*)?)$/;
const NEXT_STEPS =
  /^(?:[\w-]+ )?(?:next steps|to-? ?do|próximos pass?os|prochaines étapes|nächste schritte|volgende stappen|следующие шаги|sonraki adımlar|下一步)(?: (?:when|cuando|quando) .*)?$/;
const CHECKS = /check|validat|verif|\btest(?:ing|s)?\b|criteria|metrics|review|sign-?off|验证|验收|检查|確認|検証/i;
const RETELLING =
  /timeline|schedule|summary|overview|estimat|ar[cq]h?u?ite[ck]t|\border\b|priorit|progress|status|test|metric|risk|cost|future|时间|架构/;
const ARGUMENT =
  /^(?:problem|motivation|(?:proposed )?solution|architecture|alternatives|trade-?offs|non-goals|rationale)\b|架构|非目标|背景/;

/** A label without its number, its remark in brackets and its decoration. */
function wordsOf(text: string): string {
  return openingOf(text).replace(/^(?:[\d.]+\)? |[一二三四五六七八九十]+、 ?)/, "").replace(/ ?\(.*|[^\p{L}]+$/u, "");
}

export function isNotesLabel(text: string): boolean {
  return NOTES.test(wordsOf(text));
}

/** Whether a heading or a label announces the work, as "Tasks:" does. */
export function isWorkLabel(text: string): boolean {
  return WORK.test(wordsOf(text)) && !isNextStepsLabel(text);
}

/** Whether it is where a design that lists no steps says what is to be done. */
export function isChangesLabel(text: string): boolean {
  return CHANGES.test(wordsOf(text));
}

/** Whether it may be that too. In a list of tasks, such a heading is only one among its equals. */
export function isDoingLabel(text: string): boolean {
  return DOING.test(wordsOf(text));
}

export function isNextStepsLabel(text: string): boolean {
  return NEXT_STEPS.test(wordsOf(text));
}

/** Whether it announces things to check, once the work is done. */
export function isChecksLabel(text: string): boolean {
  return CHECKS.test(text.slice(0, 200)) && !isWorkLabel(text);
}

/** Whether phases under it are likely to be those of a design, or to retell phases that stand elsewhere. */
export function isRetellingLabel(text: string): boolean {
  return RETELLING.test(wordsOf(text));
}

/** Whether a design is argued under it. A list of tasks may well have one such heading. */
export function isArgumentLabel(text: string): boolean {
  return ARGUMENT.test(wordsOf(text));
}

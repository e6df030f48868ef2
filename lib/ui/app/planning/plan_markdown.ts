/**
 * A proposed plan as Markdown, and back. The readers of other people's plans guess at what a line means, and this must
 * not: whatever the planner wrote in a detail has to come back as it was.
 */
import { lineError } from "../../../protocol/plan.ts";
import type { Draft, DraftTask, ProposedPlan } from "../../../protocol/planning.ts";
import { oneLine } from "../../../protocol/text.ts";
import {
  type Attribute,
  attributeIn,
  COMMENT,
  escaped,
  fenceEnd,
  HEADING,
  IN_TITLE,
  unescaped,
} from "./plan_syntax.ts";

const HEADER = /^\s*<!--\s*roost plan (\d+), version ([\w-]+)[^]*?-->/i;
/** A comma between globs, and not one inside braces. */
const GLOB_COMMA = /,(?![^{}]{0,200}\})/;
const CODE_SPAN = /`` (.+?) ``|`([^`]*)`/;
const BULLET = /^\s*(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\] )?/;
const FILLER = /^(?:and|&|none|nothing|n\/a|-)$/;

const ADVICE = `Each "## " heading is a task: add, reword, move or delete them. Under it, "id" names the task, "after"
lists the ids that it waits on (or #7 for a task on the board), "touches" lists its files, and each "accept" is one
criterion. All other text is its detail. To keep the plan as it was, save an empty file.`;

function inCode(text: string): string {
  return text.includes("`") ? `\`\` ${text} \`\`` : `\`${text}\``;
}

export function planMarkdown({ id, version, summary, tasks }: ProposedPlan): string {
  const sections = tasks.flatMap(({ key, title, detail, after, touches, accept }) => [
    `## ${oneLine(title).replace(IN_TITLE, "\\$&")}`,
    [
      `- id: ${key}`,
      `- after: ${after.join(", ")}`,
      `- touches: ${touches.map((glob) => inCode(oneLine(glob))).join(", ")}`,
      ...accept.map((criterion) => `- accept: ${oneLine(criterion)}`),
    ].map((line) => line.trimEnd()).join("\n"),
    escaped(detail),
  ]);
  const header = `<!-- roost plan ${id}, version ${version}\n${ADVICE} -->`;
  return `${[header, escaped(summary), ...sections].filter(Boolean).join("\n\n")}\n`;
}

export interface EditedPlan extends Draft {
  /** What the text was made from, unless its header is gone. */
  origin?: { plan: number; version: string };
}

/** @param text Has LF for each line end. */
export function readPlanMarkdown(text: string): EditedPlan {
  const [header = "", plan, version] = HEADER.exec(text) ?? [];
  const draft: Draft = { summary: "", tasks: [] };
  const firstLine = header.split("\n").length;
  const lines = text.slice(header.length).split("\n");
  /** The attribute that the last line belonged to, and whether its values may stand in a list at the margin. */
  let open: Attribute & { isLabel: boolean } | undefined;
  let otherHeading: number | undefined;
  for (let at = 0; at < lines.length; at++) {
    const [line, number, task, above] = [lines[at]!, firstLine + at, draft.tasks.at(-1), open];
    const [heading, attribute, codeEnd] = [HEADING.exec(line), attributeIn(line), fenceEnd(lines, at)];
    const addProse = (prose: string): string => task ? task.detail += `${prose}\n` : draft.summary += `${prose}\n`;
    open = undefined;
    if (codeEnd !== undefined) {
      if (codeEnd < 0) throw lineError(number, "this code fence is never closed");
      addProse(lines.slice(at, codeEnd + 1).join("\n"));
      at = codeEnd;
    } else if (COMMENT.test(line)) {
      while (at < lines.length && !lines[at]!.includes("-->")) at++;
      if (at === lines.length) throw lineError(number, "this comment is never closed");
      const rest = lines[at]!.slice(lines[at]!.indexOf("-->") + 3).trim();
      if (rest) lines[at--] = rest;
    } else if (heading) {
      draft.tasks.push(taskTitled(heading[1]!, number));
      otherHeading = undefined;
    } else if (attribute) {
      if (!task) throw lineError(number, `"${attribute.name}" belongs under a task's "## " heading`);
      if (otherHeading) {
        throw lineError(otherHeading, `attributes follow this heading. For a task, start it with "## "`);
      }
      readAttribute(task, attribute, number);
      open = { ...attribute, isLabel: !attribute.value && !BULLET.test(line) };
    } else if (above && (/^\s+\S/.test(line) || above.isLabel && BULLET.test(line))) {
      // The values may stand in a list, and an editor may have wrapped a long one.
      const value = line.replace(BULLET, "").trim();
      const isWrapped = above.name === "accept" && above.value !== "" && !BULLET.test(line);
      open = { ...above, value: isWrapped ? `${task!.accept.pop()} ${value}` : value };
      readAttribute(task!, open, number);
    } else {
      const stray = above && /^[-*+] +([a-z]+):/.exec(line)?.[1];
      if (stray) {
        throw lineError(number, `"${stray}" is none of id, after, touches and accept. A detail follows a blank line`);
      }
      if (/^ {0,3}#+ /.test(line)) otherHeading = number;
      addProse(unescaped(line));
    }
  }
  for (const task of draft.tasks) {
    task.detail = task.detail.trim();
    task.key ||= freeKey(task.title, draft.tasks);
  }
  for (const task of draft.tasks) task.after = task.after.flatMap((written) => keysIn(written, draft.tasks));
  return { ...draft, summary: draft.summary.trim(), ...version && { origin: { plan: Number(plan), version } } };
}

function taskTitled(heading: string, line: number): DraftTask {
  const after: string[] = [];
  const title = heading.replace(IN_TITLE, (whole, backslashes, names) => {
    if (backslashes) return whole.slice(1);
    after.push(names);
    return "";
  }).trim();
  if (!title) throw lineError(line, "the task has no title");
  return { key: "", title, detail: "", accept: [], after, touches: [] };
}

function readAttribute(task: DraftTask, { name, value }: Attribute, line: number): void {
  if (value === "") return;
  if (name === "accept" || name === "after") task[name].push(value);
  else if (name === "touches") {
    const globs = value.split(CODE_SPAN).flatMap((part = "", at) => at % 3 > 0 ? part : part.split(GLOB_COMMA));
    task.touches.push(...globs.map((glob) => glob.trim()).filter(Boolean));
  } else if (task.key) throw lineError(line, `"${task.key}" has a second id. Is a "## " heading missing above it?`);
  else task.key = value.replaceAll("`", "").toLowerCase();
}

/** The keys that a list of prerequisites means. People also name a task by its title, and write "and" or "none". */
function keysIn(written: string, tasks: DraftTask[]): string[] {
  const plain = (text: string): string => text.toLowerCase().replace(/[`"]/g, "").trim();
  const named = (name: string): string[] | undefined => {
    if (tasks.some(({ key }) => key === name)) return [name];
    const titled = tasks.filter(({ title }) => plain(title) === name);
    return titled.length === 1 ? [titled[0]!.key] : undefined;
  };
  const inWords = (piece: string): string[] =>
    piece.split(/\s+/).flatMap((word) => named(word) ?? (word === "" || FILLER.test(word) ? [] : word));
  return named(plain(written)) ?? plain(written).split(",").flatMap((piece) => named(piece.trim()) ?? inWords(piece));
}

function freeKey(title: string, tasks: DraftTask[]): string {
  const stem = title.toLowerCase().match(/[a-z\d]+/g)?.join("-").slice(0, 50) ?? "task";
  let key = stem;
  for (let count = 2; tasks.some((task) => task.key === key); count++) key = `${stem}-${count}`;
  return key;
}

/**
 * A proposed plan as Markdown, and back. The readers of other people's plans guess at what a line means, and this must
 * not: whatever the planner wrote in a detail has to come back as it was.
 */
import { lineError } from "../../../protocol/plan.ts";
import type { Draft, DraftTask, ProposedPlan } from "../../../protocol/planning.ts";
import { oneLine, plainText } from "../../../protocol/text.ts";

const HEADING = /^ {0,3}##(?:\s+(.*))?$/;
const ATTRIBUTE = /^ {0,3}[-*+]\s+(id|after|touches|accept)\s*:(.*)$/i;
const HEADER = /^\s*<!--\s*roost plan (\d+), version ([\w-]+)[^]*?-->/i;
/** A comma between globs, and not one inside braces. */
const GLOB_COMMA = /,(?![^{}]{0,200}\})/;

const ADVICE = `Each "## " heading is a task: add, reword, move or delete them. Under it, "id" names the task, "after"
lists the ids that it waits on (or #7 for a task on the board), "touches" lists its files, and each "accept" is one
criterion. All other text is its detail. To keep the plan as it was, save an empty file.`;

function isStructure(line: string): boolean {
  const bare = line.replace(/^\\+/, "");
  return HEADING.test(bare) || ATTRIBUTE.test(bare);
}

/** A backslash keeps a line of prose from being read as a task or an attribute. */
function escaped(text: string): string {
  return plainText(text).split("\n").map((line) => isStructure(line) ? `\\${line}` : line).join("\n");
}

export function planMarkdown({ id, version, summary, tasks }: ProposedPlan): string {
  const sections = tasks.flatMap(({ key, title, detail, after, touches, accept }) => [
    `## ${oneLine(title)}`,
    [
      `- id: ${key}`,
      `- after: ${after.join(", ")}`,
      `- touches: ${touches.map((glob) => `\`${oneLine(glob)}\``).join(", ")}`,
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
  let isInCriterion = false;
  text.slice(header.length).split("\n").forEach((line, at) => {
    const [heading, attribute, task] = [HEADING.exec(line), ATTRIBUTE.exec(line), draft.tasks.at(-1)];
    // An editor may have wrapped a long criterion.
    if (isInCriterion && !attribute && /^\s+\S/.test(line)) {
      return void task!.accept.push(`${task!.accept.pop()} ${line.trim()}`);
    }
    isInCriterion = attribute?.[1]?.toLowerCase() === "accept" && attribute[2]!.trim() !== "";
    const prose = `${isStructure(line) ? line.slice(1) : line}\n`;
    if (heading) {
      const title = heading[1]?.trim();
      if (!title) throw lineError(firstLine + at, "the task has no title");
      draft.tasks.push({ key: "", title, detail: "", accept: [], after: [], touches: [] });
    } else if (attribute) {
      if (!task) throw lineError(firstLine + at, `"${attribute[1]}" belongs under a task's "## " heading`);
      readAttribute(task, attribute[1]!.toLowerCase(), attribute[2]!.trim(), firstLine + at);
    } else if (task) task.detail += prose;
    else draft.summary += prose;
  });
  for (const task of draft.tasks) {
    task.detail = task.detail.trim();
    task.key ||= freeKey(task.title, draft.tasks);
  }
  return { ...draft, summary: draft.summary.trim(), ...version && { origin: { plan: Number(plan), version } } };
}

function readAttribute(task: DraftTask, name: string, value: string, line: number): void {
  if (value === "") return;
  if (name === "accept") task.accept.push(value);
  else if (name === "after") task.after.push(...value.toLowerCase().split(/[\s,`]+/).filter(Boolean));
  else if (name === "touches") {
    const globs = value.split("`").flatMap((part, at) => at % 2 === 1 ? part : part.split(GLOB_COMMA));
    task.touches.push(...globs.map((glob) => glob.trim()).filter(Boolean));
  } else if (task.key) throw lineError(line, `"${task.key}" has a second id. Is a "## " heading missing above it?`);
  else task.key = value.replaceAll("`", "").toLowerCase();
}

function freeKey(title: string, tasks: DraftTask[]): string {
  const stem = title.toLowerCase().match(/[a-z\d]+/g)?.join("-").slice(0, 50) ?? "task";
  let key = stem;
  for (let count = 2; tasks.some((task) => task.key === key); count++) key = `${stem}-${count}`;
  return key;
}

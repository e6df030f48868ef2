import { lineError, type PlanState } from "../../../protocol/plan.ts";
import { linkTracker, type TaskNode, taskNode } from "../links/tracker.ts";
import { splitCriteria } from "../markdown/survey.ts";
import { keyword, Notices, paragraphs, type Plan, priorityOf, quoted, tidyLabels, tidyLine } from "../plan.ts";
import { isDone, isStillToDo } from "../status.ts";
import { isObject, JsonRecord, recordsOf } from "./record.ts";

const ISSUE_URL = /^https?:\/\/[\w.:-]+\/([\w.-]+\/[\w.-]+)\/(issues|pull)\/(\d+)/;
/** "Blocked by #3, #4", also as a heading with a list below it. */
const BLOCKED_BY =
  /\b(?<!not )(?:blocked[ -]by|depends[ -]on|requires|prerequisites?|dependenc(?:y|ies))\b[*_: ]{0,6}((?:[\s,&*-]{0,9}(?:and |\[[ x]\] )?#\d+\b(?: \([^()\n]{0,200}\))?)+)/gi;
const PRIORITY_LABEL = /^p[0-4]$|^prio(?:rity)?\W+(.+)/i;

/**
 * Reads what `gh issue list --json` prints, with any choice of fields. An issue is known by its number.
 *
 * @param readsBodies Whether "Blocked by #3" in a body is a link.
 */
export function readGithub(records: JsonRecord[], { readsBodies = true } = {}): Plan {
  const notices = new Notices();
  const issues = new Map<string, TaskNode & { record: JsonRecord }>();
  for (const record of records) {
    if (record.has("pull_request") || urlOf(record)?.[2] === "pull") {
      notices.add(record.line, "Left out a pull request");
      continue;
    }
    const node = { ...readIssue(record), record };
    const key = node.item.place + node.item.name;
    const twin = issues.get(key);
    if (twin) throw lineError(record.line, `the issue ${node.item.name} is also on line ${twin.line}`);
    issues.set(key, node);
  }
  for (const node of issues.values()) {
    const { record, item } = node;
    const find = (other: JsonRecord): TaskNode | undefined =>
      issues.get(`${item.place && (repositoryOf(other) || item.place)}#${other.integer("number")}`);
    const waitOn = (other: JsonRecord): void => {
      const found = find(other);
      const isElsewhere = item.place !== "" && (repositoryOf(other) || item.place) !== item.place;
      if (found) node.needs.push(found);
      else if (keyword(other.text("state") ?? "") === "closed") return;
      else (item.afterNames ??= []).push(`${isElsewhere ? repositoryOf(other) : ""}#${other.integer("number")}`);
    };
    listed(record, "blockedBy").forEach(waitOn);
    for (const number of readsBodies ? blockersInBody(record.text("body") ?? "") : []) {
      waitOn(new JsonRecord({ number }, node.line));
    }
    for (const other of listed(record, "blocking")) find(other)?.needs.push(node);
    for (const child of listed(record, "subIssues").map(find)) if (child && child !== node) child.parent ??= node;
    if (isObject(record.get("parent"))) node.parent ??= find(new JsonRecord(record.get("parent"), node.line));
  }
  const linked = linkTracker([...issues.values()], notices);
  // A list that was made without these fields says nothing of prerequisites, and must not undo those of an earlier one.
  for (const { record, item } of issues.values()) {
    if (!record.has("body") && !record.has("blockedBy") && item.after?.length === 0) delete item.after;
  }
  return { format: "github", ...linked, notices: notices.list() };
}

export function blockersInBody(body: string): number[] {
  return [...body.matchAll(BLOCKED_BY)].flatMap(([, list]) => list!.replace(/\(.*?\)/g, "").match(/\d+/g)!.map(Number));
}

export function isGithubIssue(record: JsonRecord): boolean {
  return record.has("title") && (record.has("number") || urlOf(record) !== null);
}

function readIssue(record: JsonRecord): TaskNode {
  const { line } = record;
  const number = record.integer("number") ?? urlOf(record)?.[3];
  if (number === undefined) throw lineError(line, `the issue has no "number". Add it to the fields after --json`);
  const labels = record.has("labels")
    ? tidyLabels(listOf(record, "labels").map((label) => String(isObject(label) ? label.name ?? "" : label)))
    : undefined;
  const priorities = (labels ?? []).map((label) => PRIORITY_LABEL.exec(label)).map((it) =>
    priorityOf(it?.[1] ?? it?.[0])
  );
  const body = record.text("body")?.replace(/\r\n?/g, "\n");
  const { detail, accept } = body === undefined ? {} : splitCriteria(body);
  const comments = typeof record.get("comments") === "number" ? [] : listed(record, "comments").map((comment) => {
    const author = comment.get("author");
    return `Comment by ${isObject(author) ? author.login : "unknown"}: ${comment.text("body") ?? ""}`;
  });
  const state = stateOf(record);
  return taskNode({
    line,
    name: `#${number}`,
    place: repositoryOf(record),
    title: tidyLine(record.text("title") ?? ""),
    detail: comments.length > 0 ? paragraphs(detail, ...comments) : detail,
    context: `From the GitHub issue ${tidyLine(urlOf(record)?.[0] ?? `#${number}`)}`,
    state,
    reason: state === "dropped" ? "Closed on GitHub without being done" : undefined,
    priority: priorities.find((priority) => priority !== undefined),
    labels,
    accept,
    issue: urlOf(record)?.[0],
    version: Date.parse(record.text("updatedAt") ?? "") || undefined,
  });
}

function stateOf(record: JsonRecord): PlanState | undefined {
  const closed = record.get("closed") ?? (record.has("closedAt") ? Boolean(record.get("closedAt")) : undefined);
  const state = keyword(record.text("state") || (closed === undefined ? "" : closed ? "closed" : "open"));
  if (state === "") return undefined;
  // An export of a project's board has the board's columns for states.
  if (isStillToDo(state)) return "open";
  if (!isDone(state)) {
    throw lineError(record.line, `the state is ${quoted(record.get("state"))}, not OPEN or CLOSED`);
  }
  return ["notplanned", "duplicate"].includes(keyword(record.text("stateReason") ?? "")) ? "dropped" : "done";
}

function urlOf(record: JsonRecord): RegExpExecArray | null {
  const url = record.get(record.among("html_url", "url"));
  return typeof url === "string" ? ISSUE_URL.exec(url.trim()) : null;
}

function repositoryOf(record: JsonRecord): string {
  // `gh search issues` spans repositories, and names each in a field of its own.
  const repository = record.get("repository");
  const named = isObject(repository) && typeof repository.nameWithOwner === "string" ? repository.nameWithOwner : "";
  return (urlOf(record)?.[1] ?? tidyLine(named).slice(0, 200)).toLowerCase();
}

/** gh gives some lists plainly, and others as `{nodes}`. */
function listOf(record: JsonRecord, key: string): unknown[] {
  const value = record.get(key);
  return (isObject(value) ? new JsonRecord(value, record.line).list("nodes") : record.list(key)) ?? [];
}

function listed(record: JsonRecord, key: string): JsonRecord[] {
  const values = listOf(record, key).map((value) => isObject(value) ? value : { number: value, body: value });
  return recordsOf(values, record.line);
}

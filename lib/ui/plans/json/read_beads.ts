import { DAY_MS } from "../../../protocol/duration.ts";
import { lineError, type PlanItem } from "../../../protocol/plan.ts";
import { linkTracker, type TaskNode, taskNode } from "../links/tracker.ts";
import { isUnfinished } from "../links/tree.ts";
import { keyword, Notices, paragraphs, type Plan, quoted, tidyLine } from "../plan.ts";
import { readStatus } from "../status.ts";
import { asDetailLines, JsonRecord, keptInDetail, keySet } from "./record.ts";

/** Fields that are mapped, and bookkeeping that would only clutter a task. Every other field goes to the detail. */
const HANDLED = keySet(`
  _type id title description status priority labels dependencies comments close_reason acceptance_criteria
  created_at created_by updated_at closed_at started_at owner content_hash dependency_count dependent_count comment_count
  source_repo compaction_level original_size`);

/** Fields that are expected in the detail. Any other is reported too, in case it is a misspelt one that matters. */
const DESCRIPTIVE = keySet(`
  issue_type assignee design notes external_ref estimated_minutes due_at defer_until spec_id metadata
  await_type await_id timeout waiters pinned is_template`);
const EXPECTED = HANDLED.union(DESCRIPTIVE);

/** Kinds of issue that beads keeps for its own running. */
const NOT_WORK = new Set(["message", "event", "agent", "role", "rig"]);

/** beads takes any word as the type of a link, and people mean these as its own. */
const LINK_ALIASES = new Map([["blockedby", "blocks"], ["dependson", "blocks"], ["parent", "parentchild"]]);

const FREE_FAN_IN = 5000;

interface Issue extends TaskNode {
  record: JsonRecord;
  /** Lines for the end of the detail. */
  extras: string[];
}

/** Reads the lines of a beads export. An issue is known by its id, in whichever file it comes. */
export function readBeads(records: JsonRecord[]): Plan {
  const notices = new Notices();
  const issues = new Map<string, Issue>();
  for (const record of records) {
    const kind = keyword(record.text("issue_type") ?? "");
    const type = NOT_WORK.has(kind) ? kind : keyword(record.text("_type") || "issue");
    if (type !== "issue") notices.add(record.line, `Left out a ${quoted(type)} record, which is not a task`);
    else if (keyword(record.text("status") ?? "") === "tombstone") notices.add(record.line, "Left out a deleted issue");
    else {
      const issue = readIssue(record, notices);
      const twin = issues.get(issue.item.name);
      if (twin) throw lineError(record.line, `the id ${quoted(issue.item.name)} is also on line ${twin.line}`);
      issues.set(issue.item.name, issue);
    }
  }
  const nodes = [...issues.values()];
  const fanIns = nodes.flatMap((issue) => readLinks(issue, issues, notices).map((spawner) => ({ issue, spawner })));
  const families = Map.groupBy(nodes, ({ parent }) => parent);
  let linksLeft = FREE_FAN_IN + nodes.length;
  for (const { issue, spawner } of fanIns) {
    const children = families.get(spawner) ?? [];
    // The parent waits on its children, so it can stand for them where the links would grow with the square.
    for (const other of (linksLeft -= children.length) < 0 ? [spawner] : children) {
      if (other !== issue) issue.needs.push(other);
    }
  }
  for (const node of nodes) {
    const isBare = keyword(node.record.text("issue_type") ?? "") === "molecule" && !families.has(node);
    if (isBare) holdBack(node.item, "is a molecule with no steps", notices);
    // What is only put off is still a part of its parent.
    if (node.item.state === "dropped") node.parent?.needs.push(node);
    node.item.detail = paragraphs(node.item.detail, node.extras.join("\n"));
  }
  return { format: "beads", ...linkTracker(nodes, notices), notices: notices.list() };
}

/** Applies an issue's dependencies, and returns the issues for whose children it waits. */
function readLinks(issue: Issue, issues: Map<string, Issue>, notices: Notices): Issue[] {
  const { item, line, extras } = issue;
  const spawners: Issue[] = [];
  for (const dependency of issue.record.records("dependencies")) {
    // `bd show --json` gives the issue that it depends on in place of the link.
    const id = tidyLine(dependency.text(dependency.among("depends_on_id", "id")) ?? "");
    if (id === "") throw lineError(line, `a dependency has no "depends_on_id"`);
    const type = tidyLine(dependency.text(dependency.among("type", "dependency_type")) || "blocks");
    const [kind, other] = [LINK_ALIASES.get(keyword(type)) ?? keyword(type), issues.get(id)];
    if (kind === "conditionalblocks") holdBack(item, `runs only if ${quoted(id)} fails`, notices);
    if (kind === "blocks" && id.startsWith("external:")) holdBack(item, "waits on another project", notices);
    if (other && (kind === "blocks" || kind === "conditionalblocks")) issue.needs.push(other);
    else if (other && kind === "waitsfor") spawners.push(other);
    else if (other && kind === "parentchild") {
      if (issue.parent || other === issue) other.needs.push(issue);
      else issue.parent = other;
    } else {
      extras.push(`${kind === "blocks" ? "Waits on" : `Link (${type})`}: ${id}`);
      if (kind === "blocks") (item.afterNames ??= []).push(id);
      else notices.add(line, `A ${quoted(type)} link blocks nothing here, and is kept in the detail`);
    }
  }
  return spawners;
}

/** Drops an issue that beads would offer to no worker yet. A later export in which it is free opens it. */
function holdBack(item: PlanItem, cause: string, notices: Notices): void {
  if (!isUnfinished(item)) return;
  Object.assign(item, { state: "dropped", reason: `In beads it ${cause}` });
  const text = `${
    quoted(item.name)
  } ${cause}. It is dropped, so that no worker takes it; import again when that changes`;
  notices.add(item.line, text, cause.slice(0, 12));
}

function readIssue(record: JsonRecord, notices: Notices): Issue {
  const { line } = record;
  const id = tidyLine(record.text("id") ?? "");
  if (id === "") throw lineError(line, `the issue has no "id"`);
  const status = tidyLine(record.text("status") ?? "");
  const isPinned = keyword(status) === "pinned" || record.get("pinned") === true;
  const { state, reason, isChanged } = readStatus(
    keyword(status) === "pinned" ? "open" : status,
    { line, id, tool: "beads" },
    notices,
  );
  const extras = [`Beads id: ${id}`, ...isChanged ? [`Status: ${status}`] : []];
  const comments = (record.list("comments") ?? []).map((value) => {
    const comment = new JsonRecord(typeof value === "string" ? { text: value } : value, line);
    return `Comment by ${comment.text("author") || "unknown"}: ${comment.text("text") ?? JSON.stringify(value)}`;
  });
  for (const [key] of record.others(EXPECTED)) notices.add(line, keptInDetail(key));
  const createdAt = Date.parse(record.text("created_at") ?? "");
  const node = taskNode({
    line,
    name: id,
    // Two projects may use one id. The day is enough to tell them apart, and survives a loss of precision.
    place: createdAt ? String(Math.floor(createdAt / DAY_MS)) : "",
    title: tidyLine(record.text("title") ?? ""),
    detail: record.text("description"),
    state,
    priority: record.priority(),
    labels: record.labels() ?? [],
    accept: record.lines("acceptance_criteria"),
    result: state === "done" ? record.text("close_reason") : undefined,
    reason,
    version: Date.parse(record.text("updated_at") ?? "") || undefined,
  });
  const until = record.text("defer_until") ?? "";
  if (keyword(record.text("issue_type") ?? "") === "gate") holdBack(node.item, "is a gate that is not passed", notices);
  if (Date.parse(until) > Date.now()) holdBack(node.item, `is deferred until ${quoted(until)}`, notices);
  if (isPinned || record.get("is_template") === true) holdBack(node.item, "is pinned or a template", notices);
  return { ...node, record, extras: extras.concat(asDetailLines(record.others(HANDLED)), comments) };
}

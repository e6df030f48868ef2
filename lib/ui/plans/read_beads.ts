import { DAY_MS } from "../../protocol/duration.ts";
import { lineError, type PlanItem, type PlanState } from "../../protocol/plan.ts";
import { asDetailLines, JsonRecord, keptInDetail, keySet } from "./json_record.ts";
import { keyword, Notices, type Plan, quoted, tidyLine } from "./plan.ts";

/** Fields that are mapped, and bookkeeping that would only clutter a task. Every other field goes to the detail. */
const HANDLED = keySet(`
  _type id title description status priority labels dependencies comments close_reason
  created_at created_by updated_at closed_at started_at owner content_hash dependency_count dependent_count comment_count`);

/** Fields that are expected in the detail. Any other is reported too, in case it is a misspelt one that matters. */
const DESCRIPTIVE = keySet(`
  issue_type assignee design acceptance_criteria notes external_ref estimated_minutes due_at defer_until spec_id metadata`);
const EXPECTED = HANDLED.union(DESCRIPTIVE);

const STATUSES = new Map<string, { state: PlanState; notice?: string }>([
  ["open", { state: "open" }],
  ["closed", { state: "done" }],
  ["inprogress", { state: "open", notice: "is open, since nobody holds it here" }],
  ["blocked", { state: "open", notice: "is open, and waits only for its prerequisites" }],
  ["deferred", { state: "dropped", notice: "is dropped, so that no worker takes it; `roost task reopen` revives it" }],
]);

interface Issue {
  record: JsonRecord;
  item: PlanItem & { after: number[] };
  /** Lines for the end of the detail. */
  extras: string[];
}

/** Reads the lines of a beads export. An issue is known by its id, in whichever file it comes. */
export function readBeads(records: JsonRecord[]): Plan {
  const notices = new Notices();
  const issues: Issue[] = [];
  const positions = new Map<string, number>();
  for (const record of records) {
    const type = keyword(record.text("_type") || "issue");
    if (type !== "issue") notices.add(record.line, `Left out a ${quoted(type)} record, which is not a task`);
    else if (keyword(record.text("status") ?? "") === "tombstone") notices.add(record.line, "Left out a deleted issue");
    else {
      const issue = readIssue(record, notices);
      const twin = issues[positions.get(issue.item.name) ?? -1];
      if (twin) throw lineError(record.line, `the id ${quoted(issue.item.name)} is also on line ${twin.item.line}`);
      positions.set(issue.item.name, issues.push(issue) - 1);
    }
  }
  issues.forEach((issue, position) => {
    for (const value of issue.record.list("dependencies") ?? []) {
      const dependency = new JsonRecord(value, issue.item.line);
      const id = tidyLine(dependency.text("depends_on_id") ?? "");
      if (id === "") throw lineError(issue.item.line, `a dependency has no "depends_on_id"`);
      const type = tidyLine(dependency.text("type") || "blocks");
      const other = positions.get(id);
      const kind = keyword(type);
      if (kind === "blocks" && other !== undefined) issue.item.after.push(other);
      else if (kind === "parentchild" && other !== undefined) issues[other]!.item.after.push(position);
      else {
        issue.extras.push(`${kind === "blocks" ? "Waits on" : `Link (${type})`}: ${id}`);
        if (kind === "blocks") (issue.item.afterNames ??= []).push(id);
        else notices.add(issue.item.line, `A ${quoted(type)} link blocks nothing here, and is kept in the detail`);
      }
    }
  });
  for (const { item, extras } of issues) item.detail = [item.detail, extras.join("\n")].filter(Boolean).join("\n\n");
  return { format: "beads", items: issues.map(({ item }) => item), notices: notices.list() };
}

function readIssue(record: JsonRecord, notices: Notices): Issue {
  const { line } = record;
  const id = tidyLine(record.text("id") ?? "");
  if (id === "") throw lineError(line, `the issue has no "id"`);
  const status = keyword(record.text("status") || "open");
  const { state, notice } = STATUSES.get(status) ?? { state: "open", notice: "is open: roost has no such state" };
  const extras = [`Beads id: ${id}`];
  if (notice) {
    const written = tidyLine(record.text("status")!);
    notices.add(line, `${quoted(id)} was ${quoted(written)} and ${notice}`, status);
    extras.push(`Status: ${written}`);
  }
  const comments = (record.list("comments") ?? []).map((value) => {
    const comment = new JsonRecord(typeof value === "string" ? { text: value } : value, line);
    return `Comment by ${comment.text("author") || "unknown"}: ${comment.text("text") ?? JSON.stringify(value)}`;
  });
  for (const [key] of record.others(EXPECTED)) notices.add(line, keptInDetail(key));
  const createdAt = Date.parse(record.text("created_at") ?? "");
  const item = {
    line,
    name: id,
    // Two projects may use one id. The day is enough to tell them apart, and survives a loss of precision.
    place: createdAt ? String(Math.floor(createdAt / DAY_MS)) : "",
    title: tidyLine(record.text("title") ?? ""),
    detail: record.text("description"),
    state,
    priority: record.priority(),
    labels: record.labels() ?? [],
    result: state === "done" ? record.text("close_reason") : undefined,
    reason: state === "dropped" ? "Deferred in beads" : undefined,
    after: [],
    version: Date.parse(record.text("updated_at") ?? "") || undefined,
  };
  return { record, item, extras: extras.concat(asDetailLines(record.others(HANDLED)), comments) };
}

import { lineError } from "../../../protocol/plan.ts";
import { checkItemCount, type Plan, quoted, type ReadOptions, unknownFormat } from "../plan.ts";
import { parseJson } from "./parse.ts";
import { readBeads } from "./read_beads.ts";
import { isGithubIssue, readGithub } from "./read_github.ts";
import { DONE_KEYS, GROUP_KEYS, listKeyOf, readRalph, STORY_KEYS } from "./read_ralph.ts";
import { readTaskmaster, type Tag } from "./read_taskmaster.ts";
import { readTasksJson } from "./read_tasks_json.ts";
import { isObject, JsonRecord, recordsOf } from "./record.ts";

/** Fields that tell of progress or order. A reader that did not know one would put finished or blocked work on offer. */
const TELLING = [
  "done",
  "completed",
  "complete",
  "checked",
  "closed",
  "children",
  "deps",
  "needs",
  "requires",
  "prerequisites",
];
const KEYS_SHOWN = 6;

/** Reads a plan in JSON, whose format its fields tell. */
export function readJson(text: string, options: ReadOptions): Plan {
  const values = parseJson(text);
  const tops = values.flatMap(({ value, line }) => recordsOf(Array.isArray(value) ? value : [value], line));
  checkItemCount(tops.length);
  const [first] = tops;
  const isBare = isObject(values[0]?.value);
  const listKey = isBare ? STORY_KEYS.find((key) => first!.has(key) && !isTaskItself(first!, key)) : undefined;
  if (listKey && values.length > 1) {
    throw lineError(values[1]!.line, "a second JSON value starts here. Import one export at a time");
  }
  const tags = isBare && values.length === 1 && !first!.has("title") ? tagsOf(first!) : [];
  if (tags.length > 0) {
    return readTaskmaster([...listKey === "tasks" ? [{ records: listIn(first!, listKey) }] : [], ...tags], options);
  }

  const issues = isBare && values.length === 1 && !listKey ? issuesIn(first!) : [];
  if (issues.length > 0) return readGithub(issues);

  const groupKey = isBare && values.length === 1 && !listKey ? listKeyOf(first!, GROUP_KEYS) : undefined;
  const groups = groupKey ? first!.records(groupKey) : [];
  const grouped = groups.flatMap((group) => group.records(listKeyOf(group, STORY_KEYS) ?? ""));
  if (grouped.length > 0) {
    refuseTelling(grouped, DONE_KEYS);
    return readRalph(groups, first, options, true);
  }

  const envelope = listKey ? first : undefined;
  const records = listKey ? listIn(first!, listKey) : tops;
  const has = (...keys: string[]): boolean => records.some((record) => keys.some((key) => record.has(key)));
  const isEmpty = records.length === 0 && listKey !== "userStories";
  if (envelope?.has("store") || isEmpty || has("rev")) return readTasksJson(records, envelope);
  if (listKey === "userStories" || (listKey === "stories" && has("status", ...DONE_KEYS)) || has("passes")) {
    refuseTelling(records, DONE_KEYS);
    return readRalph(records, envelope, options);
  }
  if (!envelope && records.some(isGithubIssue) && !has("status", "after", "detail")) return readGithub(records);
  if ((listKey && listKey !== "tasks") || !has("title", "_type")) {
    const keys = (envelope && listKey !== "tasks" ? envelope : records[0]!).keys().slice(0, KEYS_SHOWN).map(quoted);
    throw unknownFormat(`JSON with ${keys.length > 0 ? `the fields ${keys.join(", ")}` : "no fields"}`);
  }
  refuseTelling(records);
  const hasPlainLinks = records.some((record) => record.list("dependencies")?.some((link) => !isObject(link)));
  const isTaskmaster = has("subtasks", "testStrategy", "dependsOn") || hasPlainLinks ||
    (envelope && has("status", "dependencies"));
  if (isTaskmaster) return readTaskmaster([{ records }], options);
  return has("status", "_type", "issue_type", "dependencies") ? readBeads(records) : readTasksJson(records, envelope);
}

/** A task of roost's may have a stray field of this name, which is then kept in its detail. */
function isTaskItself(record: JsonRecord, key: string): boolean {
  const list = record.get(key);
  return record.has("title") && !(Array.isArray(list) && list.some(isObject));
}

function listIn(record: JsonRecord, key: string): JsonRecord[] {
  const list = record.get(key);
  if (!Array.isArray(list)) throw lineError(record.line, `"${key}" holds ${quoted(list)}, which is not a list`);
  return recordsOf(list, record.line);
}

/** A script may save what gh prints under a key such as "open_issues". Beside another list, that is only a part. */
function issuesIn(file: JsonRecord): JsonRecord[] {
  const [key = "", another] = file.keys().filter((key) => Array.isArray(file.get(key)));
  const records = !another && /^(?:open|all)?_?issues$/i.test(key) ? listIn(file, key) : [];
  return records.every((record) => isGithubIssue(record) && !record.has("status")) ? records : [];
}

/** Taskmaster keeps each tag at the top of the file, and agents also put some under "tags". */
function tagsOf(file: JsonRecord): Tag[] {
  const own = tagsIn(file);
  const nested = isObject(file.get("tags")) ? tagsIn(new JsonRecord(file.get("tags"), file.line)) : [];
  const names = new Set(own.map(({ name }) => name));
  return [...nested.filter(({ name }) => !names.has(name)), ...own];
}

function tagsIn(file: JsonRecord): Tag[] {
  // Agents that write the file themselves may make each tag a plain list.
  const areLists = listKeyOf(file, ["master"]) !== undefined;
  return file.keys().flatMap((name) => {
    if (areLists && listKeyOf(file, [name]) && name !== "tasks") {
      return { name: name.trim(), records: file.records(name) };
    }
    const tag = isObject(file.get(name)) ? new JsonRecord(file.get(name), file.line) : undefined;
    return Array.isArray(tag?.get("tasks")) ? { name: name.trim(), records: tag!.records("tasks") } : [];
  });
}

/** @param known The telling fields that the reader at hand does know. */
function refuseTelling(records: JsonRecord[], known: string[] = []): void {
  const telling = TELLING.filter((key) => !known.includes(key));
  for (const record of records) {
    const key = record.has("status") || record.has("passes") ? undefined : telling.find((key) => record.has(key));
    if (key) throw unknownFormat(`JSON whose tasks have the field ${quoted(key)}`);
  }
}

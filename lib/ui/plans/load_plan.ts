import { Buffer } from "node:buffer";
import { createReadStream, existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { errnoOf, messageOf, RoostError } from "../../protocol/errors.ts";
import { PLAN_BYTES_MAX, type PlanNotice } from "../../protocol/plan.ts";
import { oneLine } from "../../protocol/text.ts";
import { located } from "./locate.ts";
import { checkItemCount, type Plan, tooLarge } from "./plan.ts";
import { isBacklogTask, readBacklog, type TaskFile } from "./read_backlog.ts";
import { checked, decode, readPlan } from "./read_plan.ts";

/** Where the tools keep a plan, from its own folder or from the project's. */
const PLAN_FILES = [
  "tasks.md",
  "tasks.json",
  "tasks/tasks.json",
  ".taskmaster/tasks/tasks.json",
  "prd.json",
  "issues.jsonl",
  ".beads/issues.jsonl",
];
/** Backlog.md's drafts and archive are no part of the work. */
const BACKLOG_FOLDERS = [["tasks", "completed"], ["backlog/tasks", "backlog/completed"], ["."]];

export interface LoadedPlan {
  plan: Plan;
  /** What messages call it. */
  shown: string;
  /** Its real path, unless it came from a pipe, which has none that lasts. */
  file?: string;
  /** What is told at every import, unlike the plan's own notices. */
  remarks?: PlanNotice[];
}

/** Reads the plan in a file or a folder, or on stdin for `-`. */
export async function loadPlan(path: string, isParallel: boolean): Promise<LoadedPlan> {
  const stats = path === "-" ? undefined : await reading(path, () => statSync(path));
  if (stats?.isDirectory()) return loadFolder(path, isParallel);
  const bytes = await readBytes(path, PLAN_BYTES_MAX);
  const file = stats?.isFile() ? realpathSync(path) : undefined;
  const shown = path === "-" ? "stdin" : oneLine(path);
  const plan = await located({ shown }, () => readPlan(bytes, { path: file && pathForWorkers(file), isParallel }));
  return { plan, shown, file };
}

async function loadFolder(folder: string, isParallel: boolean): Promise<LoadedPlan> {
  const shown = oneLine(folder);
  const plans = PLAN_FILES.map((name) => join(folder, name)).filter((path) => existsSync(path));
  const { tasks, files, others } = await findBacklog(folder);
  if (tasks.length > 0 && plans.length === 0) {
    const plan = await located({ shown, files }, () => checked(readBacklog(tasks)));
    for (const name of others) {
      const text = name.endsWith("/")
        ? "Left out this folder. If it holds tasks, import it too"
        : "Left out this file, which is no task";
      plan.notices.push({ line: files.push(name), text });
    }
    return { plan: { ...plan, files }, shown, file: realpathSync(folder) };
  }
  if (tasks.length === 0 && plans.length === 1) return loadPlan(plans[0]!, isParallel);
  const inner = (await reading(folder, () => readdirSync(folder))).sort().flatMap((name) =>
    /\.md$/i.test(name) ? join(folder, name) : [join(folder, name, "tasks.md")].filter((path) => existsSync(path))
  );
  const choices = plans.length > 0
    ? [...plans, ...files.slice(0, 1).map((file) => dirname(join(folder, file)))]
    : inner;
  const advice = choices.length > 0
    ? `Name the one to import, such as ${choices.slice(0, 3).map(oneLine).join(" or ")}`
    : "Name the plan's file";
  throw new RoostError(
    "bad_request",
    `The folder "${shown}" ${plans.length > 0 ? "holds several plans" : "is no plan"}. ${advice}`,
  );
}

/** The tasks of Backlog.md in a folder, their names within it, and the Markdown files beside them that are no tasks. */
async function findBacklog(folder: string): Promise<{ tasks: TaskFile[]; files: string[]; others: string[] }> {
  let room = PLAN_BYTES_MAX;
  for (const subfolders of BACKLOG_FOLDERS) {
    const found = { tasks: [] as TaskFile[], files: [] as string[], others: [] as string[] };
    for (const subfolder of subfolders) {
      const path = join(folder, subfolder);
      if (!existsSync(path) || !statSync(path).isDirectory()) continue;
      const listing = await reading(path, () => readdirSync(path, { withFileTypes: true }));
      const names = listing.map(({ name }) => name).filter((name) => /\.md$/i.test(name));
      const inner = listing.filter((entry) => entry.isDirectory() && !entry.name.startsWith("."));
      for (const { name } of subfolder === "." ? [] : inner) found.others.push(join(subfolder, name, "/"));
      checkItemCount(names.length);
      const forWorkers = pathForWorkers(realpathSync(path));
      for (const name of names.sort(new Intl.Collator("en", { numeric: true }).compare)) {
        const file = join(path, name);
        if (!statSync(file, { throwIfNoEntry: false })?.isFile()) continue;
        const bytes = await readBytes(file, room);
        room -= bytes.length;
        const text = await reading(file, () => decode(bytes));
        if (isBacklogTask(text)) {
          found.tasks.push({ text, path: join(forWorkers, name) });
          found.files.push(join(subfolder, name));
        } else if (!/^readme\.md$/i.test(name)) found.others.push(join(subfolder, name));
      }
    }
    if (found.tasks.length > 0) return found;
  }
  return { tasks: [], files: [], others: [] };
}

/** A path within the repository at hand is given from its root, so that it holds in a worker's own checkout. */
function pathForWorkers(path: string): string {
  for (let folder = process.cwd(); folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return `${path}/`.startsWith(`${folder}/`) ? relative(folder, path) : path;
  }
  return path;
}

function readBytes(path: string, max: number): Promise<Uint8Array> {
  return reading(path, async () => {
    const chunks: Uint8Array[] = [];
    let size = 0;
    if (path === "-" || statSync(path).size <= max) {
      for await (const chunk of path === "-" ? process.stdin : createReadStream(path, { highWaterMark: 2 ** 18 })) {
        if ((size += chunk.length) > max) break;
        chunks.push(chunk);
      }
      if (size <= max) return Buffer.concat(chunks);
    }
    throw tooLarge(`A plan holds at most ${PLAN_BYTES_MAX / 2 ** 20} MiB`);
  });
}

/** Names the path in whatever goes wrong with reading it. */
async function reading<Result>(path: string, read: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof RoostError && error.code === "limit") throw error;
    if (errnoOf(error) === "ENOENT") throw new RoostError("not_found", `There is no file "${oneLine(path)}"`);
    throw new RoostError("bad_request", `Cannot read "${oneLine(path)}": ${oneLine(messageOf(error))}`);
  }
}

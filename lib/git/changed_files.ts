import { CHANGED_FILES_MAX } from "../protocol/limits.ts";
import { fromRaw, type RawPath } from "./raw_path.ts";
import { fieldsOf, git } from "./run_git.ts";
import type { TaskCheckout } from "./task_checkout.ts";
import { diffTrees } from "./trees.ts";

const STATUS_MAX_BYTES = 256 * 1024;

/** The first few of `paths`, as text. */
export function firstFiles(paths: RawPath[]): string[] {
  return [...new Set(paths)].sort().slice(0, CHANGED_FILES_MAX).map(fromRaw);
}

/** The first files that a running worker has changed, committed or not. It takes no lock and writes nothing. */
export async function changedFilesOf({ place, notes }: TaskCheckout): Promise<string[]> {
  const args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules"];
  const [status, committed] = await Promise.all([
    git(place, args, { raw: true, maxBytes: STATUS_MAX_BYTES }),
    diffTrees(place, notes.fork, "HEAD"),
  ]);
  const byproducts = new Set(notes.byproducts.map(({ path }) => path));
  const paths = [...fieldsOf(status).map((line) => line.slice(3)), ...committed.map(({ path }) => path)];
  return firstFiles(paths.filter((path) => !byproducts.has(path)));
}

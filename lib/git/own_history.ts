/** What a task's commits would bring into the base's history besides the change that was shown and screened. */
import { git, type GitPlace, tryGit } from "./run_git.ts";
import { FILE_MAX_BYTES, hasPrivateKey } from "./screen.ts";
import { type Commit, type Difference, differences, idOf, isFile } from "./trees.ts";

/** More of the files' earlier versions than this is not read, and so is not kept. */
const DRAFTS_MAX_BYTES = 64 * 1024 * 1024;

/** Whether the commits touch a file that the change does not, or hold a version with a private key or of great size. */
export async function hidesMore(place: GitPlace, commits: Commit[], changes: Difference[]): Promise<boolean> {
  const ids = commits.map(({ id }) => `${id}\n`).join("");
  const touched = await differences(place, ["diff-tree", "-r", "--root", "--stdin", "--no-commit-id"], ids);
  const last = new Map(changes.map(({ path, after }) => [path, after]));
  if (touched.some(({ path }) => !last.has(path))) return true;
  const drafts = touched.filter(({ path, after }) => isFile(after) && after !== last.get(path));
  if (drafts.length === 0) return false;
  const input = [...new Set(drafts.map(({ after }) => `${idOf(after!)}\n`))].join("");
  const sizes = await git(place, ["cat-file", "--batch-check=%(objectsize)"], { input });
  if (sizes.split("\n").some((size) => Number(size) > FILE_MAX_BYTES)) return true;
  const read = await tryGit(place, ["cat-file", "--batch"], { input, raw: true, maxBytes: DRAFTS_MAX_BYTES });
  return !read.ok || read.truncated || hasPrivateKey(read.stdout);
}

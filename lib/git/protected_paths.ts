/**
 * Finds what a change does to the project file and to the paths that it protects. Call this at the user's repository
 * and outside any sandbox, since a worker can make its own checkout say anything.
 */
import type { Collected } from "../protocol/gate.ts";
import { PROJECT_FILE } from "../protocol/project.ts";
import { fromRaw, namesOf, type RawPath } from "./raw_path.ts";
import type { GitPlace } from "./run_git.ts";
import { type Difference, diffTrees, isFile } from "./trees.ts";

/** One spelling for all the names that macOS takes for the same file. It also passes over some invisible characters. */
function folded(name: string): string {
  return name.replace(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g, "").toUpperCase().toLowerCase().normalize();
}

const nameOf = ({ path }: Difference): string => folded(fromRaw(path));

/** @param protect Patterns, as in `.gitignore`. */
export async function protectedAmong(changes: Difference[], protect: string[]): Promise<RawPath[]> {
  if (protect.length === 0) return [];
  const patterns = protect.map(folded);
  const matcher = (await import("ignore")).default({ allowRelativePaths: true }).add(patterns);
  return changes.filter((change) => {
    const name = nameOf(change);
    if (matcher.ignores(name)) return true;
    // A link or a submodule in the place of a folder decides what is in that folder.
    const mayBeFolder = [change.before, change.after].some((entry) => entry !== null && !isFile(entry));
    const isAbove = (pattern: string): boolean => pattern.replace(/^\//, "").startsWith(`${name}/`);
    return mayBeFolder && (matcher.ignores(`${name}/`) || patterns.some(isAbove));
  }).map(({ path }) => path);
}

/**
 * Why the user must review the step from one commit to another, if they must. A rename counts as a deletion and an
 * addition, so both of its names are looked at.
 *
 * @param protect Patterns, as in `.gitignore`.
 */
export async function protectedConcern(
  repository: GitPlace,
  from: string,
  to: string,
  protect: string[] = [],
): Promise<string | undefined> {
  const changes = from === to ? [] : await diffTrees(repository, from, to);
  const others = changes.filter((change) => nameOf(change) !== PROJECT_FILE);
  const paths = await protectedAmong(others, protect);
  return [
    others.length < changes.length && `It changes ${PROJECT_FILE}, which decides what roost runs`,
    paths.length > 0 && `It changes what ${PROJECT_FILE} protects: ${namesOf(paths)}`,
  ].filter(Boolean).join("\n") || undefined;
}

/** `collected`, with that reason among its concerns. */
export async function withProtection(
  repository: GitPlace,
  collected: Collected,
  protect: string[] | undefined,
): Promise<Collected> {
  const concern = await protectedConcern(repository, collected.change.fork, collected.change.tip, protect);
  return concern ? { ...collected, concern: [concern, collected.concern].filter(Boolean).join("\n") } : collected;
}

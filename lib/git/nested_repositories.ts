import type { RawPath } from "./raw_path.ts";
import { fieldsOf } from "./run_git.ts";

/** The arguments with which git lists a checkout for {@link nestedIn}. It runs no filter and enters no submodule. */
export const LIST_NESTED: string[] = ["ls-files", "-z", "--stage", "--others", "--exclude-standard"];

/** The submodules in a raw listing, and the repositories that `git add` would make into such. */
export function nestedIn(listing: string): RawPath[] {
  const paths = fieldsOf(listing).flatMap((entry) =>
    entry.endsWith("/") ? entry.slice(0, -1) : /^160000 \w+ \d\t(.+)$/s.exec(entry)?.[1] ?? []
  );
  return [...new Set(paths)];
}

/** A merge driver may drop one side's change and call that a success, as the usual `merge=ours` does. */
import { fieldsOf, git, type GitPlace, tryGit } from "./run_git.ts";

/** The names of the merge drivers that attributes can ask for, besides git's own for text and for binary files. */
export async function driversOf(place: GitPlace): Promise<string[]> {
  const { stdout } = await tryGit(place, ["config", "-z", "--name-only", "--get-regexp", "^merge\\..*\\.driver$"]);
  return ["union", ...fieldsOf(stdout).map((key) => key.slice("merge.".length, -".driver".length))];
}

/** The options and the variable with which git merges as plain text whatever it would give to one of `drivers`. */
export function withoutDrivers(
  drivers: string[],
  [base, task]: string[],
): { flags: string[]; variables: Record<string, string> } {
  // A binary file makes `merge-file` exit with 255, which git would take for a crash and not for a conflict.
  const command = `git merge-file --marker-size=%L -L ${base} -L fork -L ${task} %A %O %B || exit 1`;
  return {
    flags: drivers.map((name) => `--config-env=merge.${name}.driver=ROOST_MERGE_DRIVER`),
    variables: { ROOST_MERGE_DRIVER: command },
  };
}

/**
 * Whether the blob `result` has every line that either side added, none that either removed, and no others.
 *
 * @param stages A conflicted file's lines for `update-index --index-info`.
 */
export async function keepsBothSides(place: GitPlace, stages: string[], result: string): Promise<boolean> {
  const ids = ["1", "2", "3"].map((stage) =>
    stages.map((line) => line.split(/[ \t]/)).find((of) => of[2] === stage)?.[1]
  );
  // Counting lines would miss a side that only reorders them.
  if (ids.includes(result)) return false;
  const versions = await Promise.all([...ids, result].map((id) => linesOf(place, id)));
  return new Set(versions.flatMap((lines) => [...lines.keys()])).values().every((line) => {
    const [before = 0, ...counts] = versions.map((lines) => lines.get(line)?.length ?? 0);
    const [ours = 0, theirs = 0, merged = 0] = counts.map((count) => count - before);
    // What both sides did may have been done once or twice.
    const least = ours * theirs > 0 ? Math.sign(ours) * Math.max(Math.abs(ours), Math.abs(theirs)) : ours + theirs;
    return (merged - least) * (merged - ours - theirs) <= 0;
  });
}

/** A driver that knows a file's syntax moves commas and blank lines about, so those do not count. */
async function linesOf(place: GitPlace, blob: string | undefined): Promise<Map<string, string[]>> {
  const text = blob ? await git(place, ["cat-file", "blob", blob], { raw: true }) : "";
  return Map.groupBy(text.split(/,?\r?\n/).filter(Boolean), (line) => line);
}

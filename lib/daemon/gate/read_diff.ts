import { gitFailure, type GitPlace, tryGit } from "../../git/run_git.ts";

/** Bytes of a patch in one answer. Escaped as JSON, it still fits well within a client's backlog. */
const PATCH_MAX_BYTES = 2 * 1024 * 1024;
const STAT_MAX_BYTES = 64 * 1024;
/** The user's config must not colour the patch, change its form or hand it to another program. */
const PLAIN = ["--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/"];

export interface Diff {
  stat: string;
  patch: string;
  /** Whether the patch was cut at its size limit. */
  truncated: boolean;
}

/** What `to` changes since it left `from`. */
export async function readDiff(repository: GitPlace, from: string, to: string): Promise<Diff> {
  const read = async (format: string, maxBytes: number): Promise<{ stdout: string; truncated: boolean }> => {
    const args = ["diff", ...PLAIN, "--find-renames", format, `${from}...${to}`, "--"];
    const result = await tryGit(repository, args, { maxBytes });
    if (!result.ok) throw gitFailure(repository, args, result);
    return result;
  };
  const [stat, patch] = await Promise.all([read("--stat=100", STAT_MAX_BYTES), read("--patch", PATCH_MAX_BYTES)]);
  return { stat: stat.stdout, patch: patch.stdout, truncated: patch.truncated };
}

/**
 * Keeps track of which checks wrote a checkout's cached paths. What a check left may serve another only if it passed,
 * and its commit has landed or lands first. Anything else could stand in for a file that the other's commit lacks.
 */
import { Buffer } from "node:buffer";
import { rmSync, statSync, writeFileSync } from "node:fs";
import { lstat, readdir, rmdir, unlink } from "node:fs/promises";
import { fieldsOf, git, type GitPlace } from "../../git/run_git.ts";
import { readIfPresent } from "../../platform/files.ts";

const LAYERS_MAX = 16;
/** How many commits are searched for a layer's tree. A cache that is older is made anew. */
const HISTORY_MAX = 512;

/** What one check wrote: all that changed from `since`, by the file system's clock, until the next layer began. */
interface Layer {
  since: number;
  /** The tree that passed. Null for a check that failed or was cut short. */
  tree: string | null;
}

export class CacheLedger {
  readonly #path: string;
  #layers: Layer[] = [];
  /** Where the first layer that was distrusted began, until its files are gone. */
  #spoiltSince: number | undefined;

  constructor(private readonly top: string) {
    this.#path = `${top}.cache`;
    try {
      this.#layers = JSON.parse(readIfPresent(this.#path) ?? "[]");
    } catch {
      // A kill has cut the file short, so nothing in the cache is accounted for.
    }
  }

  /** Whether nothing in the cached paths may stay. */
  get isEmpty(): boolean {
    return this.#layers.length === 0;
  }

  /** Distrusts the first layer whose tree is not in the history of `commits`, and all that was built on it. */
  async keepHistoryOf(repository: GitPlace, commits: string[]): Promise<void> {
    if (this.isEmpty) return;
    const args = ["rev-list", "--first-parent", "--ignore-missing", "--format=%T", `--max-count=${HISTORY_MAX}`];
    const trees = new Set((await git(repository, [...args, ...commits, "--"])).split("\n"));
    const spoilt = this.#layers.findIndex(({ tree }) => tree === null || !trees.has(tree));
    if (spoilt >= 0) this.#spoiltSince = this.#layers.splice(spoilt)[0]!.since;
  }

  /** Deletes what the distrusted layers wrote. The checkout must have no untracked paths but the cached ones. */
  async removeSpoilt(place: GitPlace): Promise<void> {
    const since = this.#spoiltSince;
    if (since === undefined || this.isEmpty) return;
    for (const path of fieldsOf(await git(place, ["ls-files", "-z", "--others", "--directory"]))) {
      await removeWritten(Buffer.from(`${this.top}/${path.replace(/\/$/, "")}`), since, true);
    }
  }

  /** Call it just before the commands run. */
  begin(): void {
    this.#spoiltSince = undefined;
    writeFileSync(this.#path, "");
    this.#layers = [...this.#layers.slice(1 - LAYERS_MAX), { since: statSync(this.#path).ctimeMs, tree: null }];
    // The oldest layer that is kept answers for those before it.
    this.#layers[0]!.since = 0;
    this.#save();
  }

  notePass(tree: string): void {
    this.#layers.at(-1)!.tree = tree;
    this.#save();
  }

  /** The next check starts without the cached paths. */
  forget(): void {
    this.#layers = [];
    rmSync(this.#path, { force: true });
  }

  #save(): void {
    writeFileSync(this.#path, JSON.stringify(this.#layers));
  }
}

/** Deletes the files at or below `path` that have changed from `since` on, and the folders that are left empty by it. */
async function removeWritten(path: Buffer, since: number, hasFolderChanged: boolean): Promise<void> {
  const stats = await lstat(path);
  const hasChanged = stats.ctimeMs >= since;
  if (!stats.isDirectory()) {
    // A file that pnpm or uv has linked from its store seems changed whenever another checkout links it too.
    const isOnlyLinked = stats.nlink > 1 && stats.mtimeMs < since && !hasFolderChanged;
    if (hasChanged && !isOnlyLinked) await unlink(path);
    return;
  }
  const names = await readdir(path, "buffer");
  await Promise.all(
    names.map((name) => removeWritten(Buffer.concat([path, SLASH, Buffer.from(name)]), since, hasChanged)),
  );
  if (hasChanged && (await readdir(path)).length === 0) await rmdir(path);
}

const SLASH = Buffer.from("/");

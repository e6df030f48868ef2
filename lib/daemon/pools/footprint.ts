import { posix } from "node:path";

const WILDCARD = /[*?[\]{}]/;

/** The text before a glob's first wildcard and after its last. */
type Ends = [start: string, end: string];

/** The files that some tasks are expected to change: globs from `--touches`, and paths that attempts have changed. */
export class Footprint {
  readonly #paths = new Set<string>();
  /** Each with its ends, which every comparison needs. */
  readonly #globs = new Map<string, Ends>();

  add({ globs, paths }: { globs: string[]; paths: string[] }): this {
    for (const path of paths) this.#paths.add(path);
    for (const glob of globs) {
      const plain = glob.replace(/^(\.?\/)+|\/+$/g, "");
      // A name may be a folder's, and then stands for all that is in it.
      if (!WILDCARD.test(plain)) this.#paths.add(plain);
      const pattern = WILDCARD.test(plain) ? plain : `${plain}/**`;
      this.#globs.set(pattern, endsOf(pattern));
    }
    return this;
  }

  overlaps(other: Footprint): boolean {
    // The cheap tests come first: there can be thousands of paths.
    return !this.#paths.isDisjointFrom(other.#paths) ||
      this.#globs.values().some((own) => other.#globs.values().some((ends) => mayMatchAlike(own, ends))) ||
      other.#covers(this) || this.#covers(other);
  }

  #covers(other: Footprint): boolean {
    return this.#globs.entries().some(([glob, [start, end]]) => {
      // The ends rule out most paths at a fraction of the cost of matching.
      return other.#paths.values().some((path) =>
        path.startsWith(start) && path.endsWith(end) && posix.matchesGlob(path, glob)
      );
    });
  }
}

function endsOf(glob: string): Ends {
  const pieces = glob.split(WILDCARD);
  return [pieces[0]!, pieces.at(-1)!.replace(/^\//, "")];
}

/** False only if no path can match both globs. */
function mayMatchAlike([start, end]: Ends, [otherStart, otherEnd]: Ends): boolean {
  return (start.startsWith(otherStart) || otherStart.startsWith(start)) &&
    (end.endsWith(otherEnd) || otherEnd.endsWith(end));
}

import { posix } from "node:path";

const WILDCARD = /[*?[\]{}]/;

/** The files that some tasks are expected to change: globs from `--touches`, and paths that attempts have changed. */
export class Footprint {
  readonly #paths = new Set<string>();
  readonly #globs = new Set<string>();

  add({ globs, paths }: { globs: string[]; paths: string[] }): this {
    for (const path of paths) this.#paths.add(path);
    for (const glob of globs) {
      const plain = glob.replace(/^(\.?\/)+|\/+$/g, "");
      // A name may be a folder's, and then stands for all that is in it.
      if (!WILDCARD.test(plain)) this.#paths.add(plain);
      this.#globs.add(WILDCARD.test(plain) ? plain : `${plain}/**`);
    }
    return this;
  }

  overlaps(other: Footprint): boolean {
    return !this.#paths.isDisjointFrom(other.#paths) || this.#covers(other) || other.#covers(this) ||
      this.#globs.values().some((own) => other.#globs.values().some((glob) => mayMatchAlike(own, glob)));
  }

  #covers(other: Footprint): boolean {
    return this.#globs.values().some((glob) => {
      const [start, end] = endsOf(glob);
      // The ends rule out most paths at a fraction of the cost of matching.
      return other.#paths.values().some((path) =>
        path.startsWith(start) && path.endsWith(end) && posix.matchesGlob(path, glob)
      );
    });
  }
}

/** The text before a glob's first wildcard and after its last. */
function endsOf(glob: string): [string, string] {
  const pieces = glob.split(WILDCARD);
  return [pieces[0]!, pieces.at(-1)!.replace(/^\//, "")];
}

/** False only if no path can match both globs. */
function mayMatchAlike(one: string, other: string): boolean {
  const [[start, end], [otherStart, otherEnd]] = [endsOf(one), endsOf(other)];
  return (start.startsWith(otherStart) || otherStart.startsWith(start)) &&
    (end.endsWith(otherEnd) || otherEnd.endsWith(end));
}

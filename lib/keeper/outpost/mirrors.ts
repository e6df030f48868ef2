import { basename } from "node:path";
import type { Duplex } from "node:stream";
import { depthOf, digestOf, furnishMirror, setTags } from "../../git/mirror.ts";
import { storePack, withPack } from "../../git/packs.ts";
import { git, type GitPlace } from "../../git/run_git.ts";
import type { TaskRefs } from "../../git/task_refs.ts";
import type { Environment } from "../../platform/environment.ts";
import { readIfPresent, replaceFile } from "../../platform/files.ts";
import { exists, type Home } from "../../platform/home.ts";
import { type Channel, readAnswer, writeHead } from "../link/multiplexer.ts";
import type { Loan, LoanRequest } from "../link/procedures.ts";

interface Mirror {
  place: GitPlace;
  /** Each base's commit, and the number of the request that brought it. */
  bases: Map<string, { id: string; request: number }>;
  furnished?: string;
  /** Resolves once it has been furnished, so that the history is sent only once however many workers start. */
  first: Promise<unknown>;
  /** Its refs and settings are written by one loan at a time. */
  writing: Promise<unknown>;
}

/** Where the host keeps its mirror of the user's `repository`. */
export function mirrorPath(home: Home, repository: string): string {
  return `${home.folder}/mirrors/${basename(home.sparesOf(repository))}`;
}

/** Moves commits between the user's repositories and their mirrors. */
export class Mirrors {
  readonly #mirrors = new Map<string, Mirror>();
  #lastRequest = 0;

  constructor(
    private readonly home: Home,
    private readonly env: Environment,
    private readonly open: (channel: Channel) => Duplex,
  ) {}

  /** Fetches all that a run or a check needs. Gives the refs of a run's task. */
  async borrow(borrower: string, repository: string): Promise<TaskRefs> {
    const mirror = this.#mirrorOf(repository);
    if (!exists(mirror.place.cwd)) mirror.furnished = undefined;
    if (mirror.furnished) return await this.#fetch(mirror, borrower);
    const turn = mirror.first.then(() => mirror.furnished ? undefined : this.#fetch(mirror, borrower));
    mirror.first = turn.catch(() => {});
    return await turn ?? await this.#fetch(mirror, borrower);
  }

  async send(run: string, repository: string, fork: string, tip: string): Promise<void> {
    const stream = this.open("take");
    writeHead(stream, { run, fork, tip });
    // The envoy takes no thin pack, and expects every object that a plain walk finds.
    await withPack(this.#mirrorOf(repository).place, [tip, `^${fork}`], (pack) => {
      pack.pipe(stream);
      return readAnswer(stream).finally(() => stream.end().resume());
    }, { flags: ["--no-use-bitmap-index"] });
  }

  async #fetch(mirror: Mirror, borrower: string): Promise<TaskRefs> {
    const { place, bases, furnished } = mirror;
    const request = ++this.#lastRequest;
    if (!furnished) await this.#readBases(mirror);
    const depthFile = `${place.cwd}/.git/depth`;
    const [haves, depth] = [[...bases.values()].map(({ id }) => id), readIfPresent(depthFile) ?? ""];
    const stream = this.open("lend");
    writeHead(stream, { borrower, haves, furnished, depth } satisfies LoanRequest);
    stream.end();
    const inTurn = (write: () => Promise<void>): Promise<unknown> =>
      mirror.writing = mirror.writing.catch(() => {}).then(write);
    try {
      const { refs, taskRefs, furnishings, hasPack } = await readAnswer<Loan>(stream);
      if (furnishings) await inTurn(() => furnishMirror(place, furnishings));
      if (hasPack) await storePack(place, stream);
      await inTurn(async () => {
        const [[base, id], ...tags] = refs as [[string, string], ...Loan["refs"]];
        const hasNewDepth = furnishings && depthOf(furnishings) !== (readIfPresent(depthFile) ?? "");
        // Another base's history ends where it used to. And git cannot have `release` beside `release/1`.
        const isStale = (other: string): boolean =>
          other !== base && (hasNewDepth || other.startsWith(`${base}/`) || base.startsWith(`${other}/`));
        for (const other of bases.keys().filter(isStale)) {
          await git(place, ["update-ref", "-d", other]);
          bases.delete(other);
        }
        if (hasNewDepth) replaceFile(depthFile, depthOf(furnishings));
        const known = bases.get(base);
        // The answer to an earlier request may come later, and must not take the base back.
        if (known && known.request > request) return;
        if (known?.id !== id) await git(place, ["update-ref", base, id]);
        bases.set(base, { id, request });
        // A tag may clash with one of another base that the user has deleted since, which is no reason to stop.
        if (furnishings) await setTags(place, id, tags).catch(() => {});
      });
      if (furnishings) mirror.furnished = digestOf(furnishings);
      return taskRefs;
    } finally {
      stream.resume();
    }
  }

  async #readBases({ place, bases }: Mirror): Promise<void> {
    bases.clear();
    if (!exists(place.cwd)) return;
    const listing = await git(place, [
      "for-each-ref",
      "--format=%(refname) %(objectname)",
      "refs/heads",
      "refs/remotes",
    ]);
    for (const [name, id] of listing.split("\n").filter(Boolean).map((line) => line.split(" "))) {
      bases.set(name!, { id: id!, request: 0 });
    }
  }

  #mirrorOf(repository: string): Mirror {
    const place = { cwd: mirrorPath(this.home, repository), env: this.env };
    const mirror = this.#mirrors.get(repository) ??
      { place, bases: new Map(), first: Promise.resolve(), writing: Promise.resolve() };
    this.#mirrors.set(repository, mirror);
    return mirror;
  }
}

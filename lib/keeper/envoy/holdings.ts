/**
 * The commits that a host is known to have: those that it was lent, and those that it has sent whole. It may name no other.
 * An id proves nothing, and whatever becomes a part of its task is lent back to it, or lands.
 */
import { createReadStream, createWriteStream, mkdirSync } from "node:fs";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { presentOf } from "../../git/mirror.ts";
import { storePack } from "../../git/packs.ts";
import { git, type GitPlace } from "../../git/run_git.ts";
import { removeFolder } from "../../platform/files.ts";
import { type Home, makePrivateFolder } from "../../platform/home.ts";
import { readHoldings, writeRunFile } from "../../platform/run_files.ts";
import { RoostError } from "../../protocol/errors.ts";
import { neverHadText } from "../../protocol/hosts.ts";

/** Those of one far worker's task. They are kept in a file, which the next envoy and the daemon read. */
export class Holdings {
  constructor(
    private readonly home: Home,
    private readonly session: string,
    private readonly task: number,
    private readonly repository: GitPlace,
    /** The base's ref, whose history any host may have. */
    private readonly base: string,
  ) {}

  get #commits(): string[] {
    return readHoldings(this.home, this.session, this.task);
  }

  add(ids: string[]): void {
    makePrivateFolder(this.home.sessionFolder(this.session));
    const commits = [...new Set([...this.#commits, ...ids])];
    writeRunFile(this.home, this.session, "holdings", { task: this.task, commits });
  }

  /** Refuses any of `ids` that is neither one of the commits, nor in their history or the base's. */
  async require(ids: string[]): Promise<void> {
    const commits = this.#commits;
    const unknown = ids.filter((id) => !commits.includes(id));
    if (unknown.length === 0) return;
    const known = (await presentOf(this.repository, [this.base, ...commits])).map((id) => `^${id}\n`).join("");
    for (const id of unknown) {
      const input = `${id}^{commit}\n${known}`;
      // A missing commit is refused in the same words, so that the host cannot learn which ones the user has.
      const beyond = await git(this.repository, ["rev-list", "--max-count=1", "--stdin"], { input }).catch(() => id);
      if (beyond) throw new RoostError("policy", neverHadText(id));
    }
    this.add(unknown);
  }

  /** Stores a pack that holds all of `tip` that `fork` lacks. git refuses objects that are malformed or that lead to none. */
  async takePack(pack: Readable, { fork, tip }: Record<"fork" | "tip", string>): Promise<void> {
    const { repository } = this;
    const folder = `${this.home.sessionFolder(this.session)}/incoming`;
    const file = `${folder}/sent.pack`;
    await removeFolder(folder);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    try {
      await pipeline(pack, createWriteStream(file));
      await this.require([fork]);
      // This refuses a delta against an object outside the pack, which would copy that object's content.
      await git(repository, ["index-pack", file]);
      const [listing] = await Promise.all([
        git(repository, ["verify-pack", "--verbose", file]),
        storePack(repository, createReadStream(file), ["--strict"]),
      ]);
      const sent = new Set(listing.match(/^[0-9a-f]{40,64}/gm));
      const needed = await git(repository, ["rev-list", "--objects", "--no-object-names", tip, `^${fork}`, "--"]);
      const lacking = needed.split("\n").find((id) => id && !sent.has(id));
      if (lacking) throw new RoostError("policy", neverHadText(tip));
      this.add([tip]);
    } finally {
      await removeFolder(folder);
    }
  }
}

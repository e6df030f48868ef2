/** Brings the objects of a task's work into the user's repository. */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, mkdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Environment } from "../platform/environment.ts";
import { exists } from "../platform/home.ts";
import { type Lender, lfsFolderOf } from "./lender.ts";
import { filesUnder } from "./raw_path.ts";
import { gitFailure, type GitPlace, type RunningGit, startGit } from "./run_git.ts";

/** A pack with more objects than this is kept whole, as `git fetch` would keep it. */
const UNPACK_MAX = 100;

/**
 * Copies the commits from `fork` to `tip` out of the checkout at `top`. No git runs in the checkout: the user's
 * repository reads its objects as a further store, and hashes each one again.
 */
export async function takeObjects(lender: Lender, top: string, fork: string, tip: string): Promise<void> {
  const { place } = lender;
  if (place.writer) return await place.writer.takeObjects(fork, tip);
  const variables = { GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${top.replace(/[\\"]/g, "\\$&")}/.git/objects"` };
  await Promise.all([copyObjects(place, place, [tip, `^${fork}`], { variables }), takeLargeFiles(lender, top)]);
}

/** A confined worker cannot write to the user's store of LFS files, and has one of its own. */
async function takeLargeFiles(lender: Lender, top: string): Promise<void> {
  for (const [path, stats] of filesUnder(top, ".git/lfs/objects")) {
    const id = basename(path);
    const target = `${lfsFolderOf(lender)}/objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`;
    if (!stats.isFile() || !/^[0-9a-f]{64}$/.test(id) || exists(target)) continue;
    const [draft, hash] = [`${target}.${crypto.randomUUID()}`, createHash("sha256")];
    mkdirSync(dirname(target), { recursive: true });
    const source = createReadStream(`${top}/${path}`).on("data", (chunk) => hash.update(chunk));
    await pipeline(source, createWriteStream(draft, { flush: true }));
    if (hash.digest("hex") === id) renameSync(draft, target);
    else rmSync(draft);
  }
}

/** Copies the objects of a change from one repository to another. `revisions` is as for `git rev-list`. */
export async function copyObjects(
  from: GitPlace,
  to: GitPlace,
  revisions: string[],
  { flags = [], variables }: { flags?: string[]; variables?: Environment } = {},
): Promise<void> {
  const packArgs = ["pack-objects", "--quiet", "--revs", "--stdout", "--delta-base-offset", ...flags];
  const pack = startGit(from, packArgs, { variables });
  pack.stdin?.end(`${revisions.join("\n")}\n`);
  let taker: { running: RunningGit; args: string[] } | undefined;
  pack.stdout?.once("data", (head: Buffer) => {
    // A pack begins with its signature, its version and the number of its objects.
    const args = head.length >= 12 && head.readUInt32BE(8) <= UNPACK_MAX
      ? ["unpack-objects", "-q"]
      : ["index-pack", "--stdin"];
    const running = startGit({ ...to, signal: undefined }, args, { durable: true });
    taker = { running, args };
    running.stdout?.resume();
    running.stdin?.write(head);
    pack.stdout.pipe(running.stdin);
    // A taker that has failed reads no more, and the packer would wait for it for ever.
    running.result.then(({ ok }) => ok, () => false).then((ok) => {
      if (ok) return;
      pack.end();
      pack.stdout.resume();
    });
  });
  const packed = await pack.result;
  const taken = await taker?.running.result;
  if (taken && !taken.ok) throw gitFailure(to, taker!.args, taken);
  if (!packed.ok || !taken) throw gitFailure(from, packArgs, packed);
}

/** Objects on their way from one repository to another, which may be on another machine. */
import type { Buffer } from "node:buffer";
import type { Readable } from "node:stream";
import type { Environment } from "../platform/environment.ts";
import { RoostError } from "../protocol/errors.ts";
import { gitFailure, type GitPlace, startGit } from "./run_git.ts";

/** A pack with more objects than this is kept whole, as `git fetch` would keep it. */
const UNPACK_MAX = 100;

export interface PackOptions {
  flags?: string[];
  variables?: Environment;
}

class NoPack extends RoostError {
  constructor() {
    super("unreachable", "The objects never arrived");
  }
}

/** Has `use` read a pack of `revisions`, which are as for `git rev-list`. */
export async function withPack(
  from: GitPlace,
  revisions: string[],
  use: (pack: Readable) => Promise<unknown>,
  { flags = [], variables }: PackOptions = {},
): Promise<void> {
  const args = ["pack-objects", "--quiet", "--revs", "--stdout", "--delta-base-offset", ...flags];
  const packer = startGit(from, args, { variables });
  packer.stdin?.end(`${revisions.join("\n")}\n`);
  const used = use(packer.stdout).then(() => undefined, (error: Error) => {
    // A reader that has failed reads no more, and the packer would wait for it for ever.
    packer.end();
    packer.stdout?.resume();
    return error;
  });
  const [packed, failure] = [await packer.result, await used];
  if (failure && !(failure instanceof NoPack)) throw failure;
  if (failure || !packed.ok) throw gitFailure(from, args, packed);
}

/** Stores a pack's objects, each of which git hashes again. `flags` must suit both `unpack-objects` and `index-pack`. */
export function storePack(to: GitPlace, pack: Readable, flags: string[] = []): Promise<void> {
  return new Promise((resolve, reject) => {
    let onEnd = (): void => reject(new NoPack());
    pack.on("close", () => onEnd()).on("end", () => onEnd()).once("data", (head: Buffer) => {
      // A pack begins with its signature, its version and the number of its objects.
      const args = head.length >= 12 && head.readUInt32BE(8) <= UNPACK_MAX
        ? ["unpack-objects", "-q", ...flags]
        : ["index-pack", "--stdin", "--fix-thin", ...flags];
      const { stdin, stdout, result } = startGit({ ...to, signal: undefined }, args, { durable: true });
      onEnd = () => void stdin?.end();
      stdout?.resume();
      stdin?.write(head);
      pack.pipe(stdin, { end: false });
      result.then((taken) => taken.ok ? resolve() : reject(gitFailure(to, args, taken)), reject);
    }).resume();
  });
}

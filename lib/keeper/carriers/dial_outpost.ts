/** Turns a shell on a host into an outpost. All that it needs of the host is `sh` and the usual commands. */
import { spawn } from "node:child_process";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { once } from "node:events";
import { dirname } from "node:path";
import type { Duplex, Writable } from "node:stream";
import { startErrorOf } from "../../platform/child.ts";
import { within } from "../../platform/delay.ts";
import type { Environment } from "../../platform/environment.ts";
import { exists, type Home } from "../../platform/home.ts";
import type { HostTerms } from "../../platform/hosts.ts";
import { onAbort, unlessAborted } from "../../platform/on_abort.ts";
import { orNothing } from "../../platform/processes.ts";
import { selfCommand } from "../../platform/self.ts";
import { Tail } from "../../platform/tail.ts";
import { shellLine } from "../../protocol/shell_line.ts";
import { VERSION } from "../../protocol/version.ts";
import { joinPipes, readLine } from "../link/multiplexer.ts";
import { POD_FOLDER } from "../link/pod_files.ts";
import { HostFault } from "./carrier.ts";

/** How long the way to an outpost may go without any progress. */
const PATIENCE_MS = 60_000;
const COMPLAINT_MAX_BYTES = 1000;
const ARCHITECTURES: Record<string, string> = { x86_64: "x64", amd64: "x64", aarch64: "arm64" };

const CHUNK_BYTES = 256 * 1024;
/** It is held open, since an upgrade may replace the file, and an outpost must be of its envoy's own build. */
const [OWN_BINARY] = orNothing(() => [openSync(ownBinary(), "r")]);

export interface Dialled {
  pipes: Duplex;
  /** What the carrier said on stderr, or else how it ended. */
  lastWords(): Promise<string>;
}

export interface DialTerms {
  home: Home;
  host: HostTerms;
  /** Names the outpost's home on the host. */
  owner: string;
  env: Environment;
  /** Ends the carrier, at any time. */
  signal: AbortSignal;
}

/** @param words The command that gives a shell there. */
export async function dialOutpost([program, ...args]: string[], terms: DialTerms): Promise<Dialled> {
  const child = spawn(program!, args, { cwd: "/", env: terms.env, detached: true });
  if (child.pid === undefined) {
    throw new HostFault(startErrorOf((await once(child, "error"))[0], program!, "/").message);
  }
  const { stdin, stdout, stderr } = child;
  const complaint = new Tail(COMPLAINT_MAX_BYTES);
  stderr.on("data", (chunk: Uint8Array) => complaint.add(chunk));
  stdin.on("error", () => {});
  const ended = new Promise<string>((resolve) =>
    child.on("close", (code, signal) => resolve(`${program} ended with ${signal ?? `exit code ${code}`}`))
  );
  const lastWords = async (): Promise<string> => {
    const how = await within(1000, ended);
    return complaint.text().trim() || how || `${program} closed its output`;
  };
  const hangUp = (): void => {
    child.kill();
    stdin.destroy();
    stdout.resume();
  };
  ended.then(onAbort(terms.signal, hangUp));

  const stalled = new AbortController();
  const timer = setTimeout(() => stalled.abort(new Error(`${program} has made no progress for a minute`)), PATIENCE_MS);
  const marker = `roost-${crypto.randomUUID()}`;
  // A profile may print anything, so only lines that begin with the marker count.
  const hear = async (): Promise<string> => {
    for (;;) {
      const line = await readLine(stdout).catch(async () => Promise.reject(new Error(await lastWords())));
      if (line.startsWith(marker)) return line.slice(marker.length).trim();
    }
  };
  const introduce = async (): Promise<void> => {
    stdin.write(script(terms, marker));
    const [word, system = "", machine = ""] = (await hear()).split(" ");
    if (word === "ready") return;
    const build = buildFor(terms.home, `${system.toLowerCase()}-${ARCHITECTURES[machine] ?? machine}`);
    const sent = send(build, stdin, () => timer.refresh()).finally(() => build === OWN_BINARY || closeSync(build));
    await Promise.all([sent, hear()]);
  };
  try {
    await unlessAborted(AbortSignal.any([stalled.signal, terms.signal]), introduce());
  } catch (error) {
    hangUp();
    throw error;
  } finally {
    clearTimeout(timer);
  }
  return { pipes: joinPipes(stdout, stdin).on("close", hangUp), lastWords };
}

/** One compound command, so that the shell has read all of it before anything else reads from stdin. */
function script({ host, owner }: DialTerms, marker: string): string {
  const spelled = (path: string): string =>
    path.startsWith("~/") ? `"$HOME"/${shellLine([path.slice(2)])}` : shellLine([path]);
  const isPod = host.kind === "kubernetes";
  const usual = isPod ? POD_FOLDER : '"${XDG_STATE_HOME:-$HOME/.local/state}"/roost-far';
  // Two builds of one version differ in these.
  const { size, mtimeMs } = OWN_BINARY === undefined ? { size: 0, mtimeMs: 0 } : fstatSync(OWN_BINARY);
  const copy = `bin="$folder"/bin/roost-${VERSION}-${(size + Math.floor(mtimeMs)).toString(36)}
    if [ ! -x "$bin" ]; then
      (umask 077 && mkdir -p "$folder"/bin) || exit
      printf '\\n%s lacks %s\\n' ${marker} "$(uname -sm)"
      read -r size && head -c "$size" > "$bin.$$" && [ $(wc -c < "$bin.$$") -eq "$size" ] || { rm -f "$bin.$$"; exit 1; }
      chmod 700 "$bin.$$" && mv "$bin.$$" "$bin" || exit
    fi`;
  return `{
    ${isPod ? `[ -w "$HOME" ] || { export HOME=${POD_FOLDER}/home; mkdir -p "$HOME"; }` : ""}
    folder=${host.folder ? spelled(host.folder) : usual}
    ${host.roost ? `bin=${spelled(host.roost)}` : copy}
    exec "$bin" outpost "$folder"/${owner} ${marker} ${VERSION} ${isPod ? "pod" : "machine"}
  }\n`;
}

/** Run from its source, roost has no binary but the one that was last built beside that. */
function ownBinary(): string {
  const [program, ...source] = selfCommand();
  return source.length === 0 ? program : `${dirname(source.at(-1)!)}/dist/roost`;
}

/** The descriptor of this very program if it suits the platform, and else of the build that the user has put in the home. */
function buildFor(home: Home, platform: string): number {
  if (OWN_BINARY !== undefined && platform === `${process.platform}-${process.arch}`) return OWN_BINARY;
  const name = `roost-${VERSION}-${platform}`;
  const path = `${home.folder}/builds/${name}/roost`;
  if (exists(path)) return openSync(path, "r");
  throw new HostFault(`It needs the build ${name}. Unpack ${name}.tar.gz in ${home.folder}/builds`);
}

async function send(file: number, to: Writable, onProgress: () => void): Promise<void> {
  const { size } = fstatSync(file);
  to.write(`${size}\n`);
  for (let at = 0; at < size; at += CHUNK_BYTES) {
    const chunk = new Uint8Array(CHUNK_BYTES);
    const length = readSync(file, chunk, 0, CHUNK_BYTES, at);
    if (await new Promise((resolve) => to.write(chunk.subarray(0, length), resolve))) return;
    onProgress();
  }
}

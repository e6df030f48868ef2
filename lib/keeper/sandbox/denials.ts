import { dirname } from "node:path";
import { exists, type Home } from "../../platform/home.ts";
import { orNothing } from "../../platform/processes.ts";
import { excerpt } from "../../protocol/text.ts";

/** macOS refuses a write with the third, and Linux with the others. Node.js tells of the last when it makes parents too. */
const REFUSAL = /Read-only file system|EROFS|Operation not permitted|ENOENT: no such file or directory, mkdir/i;
/** How package managers tell that a registry wants a login. npm's own says that a private package does not exist. */
const NO_LOGIN =
  /code E40[134]\b|ENEEDAUTH|ERR_PNPM_FETCH_40[134]|YN00(33|41)|Request failed \\?"40[13]|error: GET http\S+ - 40[134]|Could not (transfer|GET|HEAD) .*\b40[13]\b|NU1301|401 Error, Credentials|User for \S+: |index URL .* authentication/;
/** A path in quotes or after a colon may hold spaces. */
const PATH = /['"‘`](\/[^'"’`\n]+)['"’`]|(?:^|[\s(])(\/(?:[^\s'"’`:,)]| (?=[^\s/'"’`:,)][^'"’`:,)\n]*: [RO]))+)/g;
const ABOUT_A_FOLDER = /mkdir|director|folder/i;
/** Characters around a refusal in which its path is looked for. */
const REACH = 500;
/** Cargo names the path three lines above the cause. */
const CAUSE_BELOW = /\s+Caused by:\s+/g;

/** What a sandbox keeps its programs from, as far as advice must know it. */
export interface DenialTerms {
  home: Home;
  /** Folders that hold much of the user's, such as their home. No advice opens one, or a folder above one. */
  wide: string[];
  /** The user's own checkouts and git's settings, which no advice opens either. */
  guarded: string[];
  /** A write that fails in one of these has another cause. */
  open: string[];
  /** Whether the user has a token for a registry that the program is without. */
  keepsTokensBack?(): boolean;
}

const isIn = (path: string, folders: string[]): boolean =>
  folders.some((folder) => `${path}/`.startsWith(`${folder}/`));

/** Notices in a confined program's output that the sandbox has refused it a write, or a registry's token. */
export class Denials {
  #refused: { path: string; isFolder: boolean } | undefined;
  #lacksLogin = false;
  /** The end of the output so far. GNU's tools write the path and the cause apart, so they may arrive apart. */
  #lastWords = "";

  constructor(private readonly terms: DenialTerms) {}

  add(data: string | Uint8Array): void {
    const text = this.#lastWords + (typeof data === "string" ? data : new TextDecoder().decode(data));
    this.#lastWords = text.slice(-REACH);
    this.#lacksLogin ||= NO_LOGIN.test(text);
    if (this.#refused || !REFUSAL.test(text)) return;
    for (const line of text.replace(CAUSE_BELOW, " ").split("\n")) {
      const at = line.search(REFUSAL);
      const near = at < 0 ? "" : line.slice(Math.max(0, at - REACH), at + REACH);
      // A shell names itself first, and the file last.
      const [, quoted, bare] = [...near.matchAll(PATH)].at(-1) ?? [];
      const path = quoted ?? bare;
      if (!path || (isIn(path, this.terms.open) && !isIn(path, this.terms.guarded))) continue;
      this.#refused ??= { path, isFolder: ABOUT_A_FOLDER.test(near.replace(path, "")) };
    }
  }

  /** A line to add to a failure, with what was refused and how to allow it. Empty if nothing was. */
  get advice(): string {
    const { home, wide, guarded, keepsTokensBack } = this.terms;
    if (this.#lacksLogin && keepsTokensBack?.()) {
      return "\nA registry refused a request, and the sandbox keeps the user's tokens for registries from this command. " +
        `Install private packages in --setup, or the user can add this to ${home.config}: "sandbox": {"registryTokens": "all"}`;
    }
    if (!this.#refused) return "";
    const { path, isFolder } = this.#refused;
    const refusal = `\nThe sandbox refused a write to ${excerpt(path, 300)}. `;
    if (isIn(path, guarded)) {
      return `${refusal}That is the user's own checkout or git's settings, which a task does not change`;
    }
    const parent = dirname(path);
    const isWide = [...wide, ...guarded].some((own) => `${own}/`.startsWith(`${parent.replace(/\/$/, "")}/`));
    const isThere = (path: string): boolean => orNothing(() => [exists(path)])[0] === true;
    const allowed = isWide ? path : parent;
    const isMade = !isThere(allowed) && (isFolder || !isWide);
    const writable = [isMade ? `${allowed}/` : allowed];
    const line = JSON.stringify({ sandbox: { writable } }).slice(1, -1).replaceAll('":', '": ');
    const step = isMade || isThere(allowed) ? "add" : "create it, and add";
    return `${refusal}If that should be allowed, the user can ${step} this to ${home.config}: ${line}`;
  }
}

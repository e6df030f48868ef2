import { mkdirSync } from "node:fs";
import { dirname, isAbsolute } from "node:path";
import { alternatesOf, type Lender } from "../../git/lender.ts";
import { commonFolderOf, gitFolderOf, topOf } from "../../git/repository_of.ts";
import { type Enclosure, StartError, startErrorOf } from "../../platform/child.ts";
import { readConfig } from "../../platform/config.ts";
import type { Environment } from "../../platform/environment.ts";
import { removeFolder } from "../../platform/files.ts";
import { findProgram } from "../../platform/find_program.ts";
import { exists, type Home, realPathOf } from "../../platform/home.ts";
import { orNothing } from "../../platform/processes.ts";
import { findSandboxTool, sandboxFault } from "../../platform/sandbox_tool.ts";
import { bubblewrapArguments } from "./bubblewrap.ts";
import { Denials } from "./denials.ts";
import { claudeFolder, credentialFiles, foldersOf, WITHHELD_VARIABLES, withoutTokenCopies } from "./known_paths.ts";
import { hidesRegistryTokens, layOut, type LayoutTerms } from "./layout.ts";
import { ownGitSettings } from "./own_git_settings.ts";
import { emptiedTokenVariables, withoutTokens } from "./registry_tokens.ts";
import { seatbeltArguments } from "./seatbelt.ts";

export interface SandboxTerms extends Omit<LayoutTerms, "config"> {
  /** The folder for what is private to the sandbox. It is deleted with it. */
  scratch: string;
  /** Settings of git's that hold inside. */
  gitSettings: Record<string, string>;
  /** Paths that cannot be made read-only since they do not exist, and that are deleted if they come to. */
  absent?: string[];
  /** Variables that pass although they are withheld by default. */
  passed?: string[];
}

/** What a sandbox needs to know of the place that it is made for. */
interface Surroundings {
  env: Environment;
  /** A private folder. */
  scratch: string;
  startedIn?: string;
}

/** No key can be reached from inside. The commit that lands is signed outside. */
const UNSIGNED = { "commit.gpgSign": "false", "tag.gpgSign": "false" };
const IS_LINUX = process.platform === "linux";

/** Confines programs to one folder. Each has processes of its own, and all share the private folders. */
export class Sandbox implements Enclosure {
  /** Whether a confined program takes every process that it started along when it ends. */
  readonly endsOrphans: boolean = IS_LINUX;

  constructor(private readonly terms: SandboxTerms) {}

  /** The same sandbox, with an agent's state and login, and with `writable` too. */
  forAgent(agent: SandboxTerms["agent"], writable: string[] = []): Sandbox {
    return new Sandbox({ ...this.terms, agent, writable: [...this.terms.writable, ...writable] });
  }

  /** The same sandbox for a setup command, which may have to install private packages. */
  forSetup(): Sandbox {
    return new Sandbox({ ...this.terms, isSetup: true });
  }

  #hidesTokens(): boolean {
    return hidesRegistryTokens(readConfig(this.terms.home).sandbox, this.terms.isSetup);
  }

  /** `env` as it is inside. */
  environment(env: Environment): Environment {
    const { gitSettings, passed = [], scratch, agent } = this.terms;
    const kept = Object.entries(env).filter(([name]) => !WITHHELD_VARIABLES.test(name) || passed.includes(name));
    const inside = withoutTokenCopies(Object.fromEntries(kept), env);
    if (this.#hidesTokens()) Object.assign(inside, emptiedTokenVariables(env));
    let count = Number(env.GIT_CONFIG_COUNT) || 0;
    for (const [key, value] of Object.entries(gitSettings)) {
      Object.assign(inside, { [`GIT_CONFIG_KEY_${count}`]: key, [`GIT_CONFIG_VALUE_${count++}`]: value });
    }
    // Claude Code rewrites a file of settings that is otherwise in HOME, and so must find its copy in its own folder.
    if (agent && IS_LINUX) inside.CLAUDE_CONFIG_DIR = claudeFolder(env);
    return { ...inside, GIT_CONFIG_COUNT: String(count), TMPDIR: IS_LINUX ? "/tmp" : scratch };
  }

  /** @throws {StartError} If the program or the system's tool is missing, or the config cannot be read. */
  enclose(command: string[], cwd: string, env: Environment): { command: string[]; env: Environment } {
    const { home, scratch, readable, writable } = this.terms;
    const [name, ...args] = command as [string, ...string[]];
    const [tool, program] = [findSandboxTool(env), findProgram(name, { cwd, env })];
    if (!tool) throw new StartError(`Cannot start the sandbox: ${sandboxFault(env)}`);
    if (!program) throw startErrorOf({ code: name.includes("/") && exists(name) ? "EACCES" : "ENOENT" }, name, cwd);
    mkdirSync(scratch, { recursive: true });
    const rules = layOut({
      ...this.terms,
      config: readConfig(home).sandbox,
      readable,
      programs: [
        program,
        ...args.filter((arg) => isAbsolute(arg) && !arg.includes("\n") && orNothing(() => [exists(arg)])[0]),
      ],
      writable: IS_LINUX ? writable : [...writable, scratch, dirname(home.sessionSocket)],
    });
    for (const { path, isMade } of rules) if (isMade) orNothing(() => [mkdirSync(path, { recursive: true })]);
    const flags = IS_LINUX
      ? [...bubblewrapArguments(rules, scratch), "--chdir", realPathOf(cwd), "--"]
      : seatbeltArguments(rules);
    return { command: [tool, ...flags, ...command], env: this.environment(env) };
  }

  watchDenials(): Denials {
    const { home, env, readable, writable } = this.terms;
    const wide = [...Object.values(foldersOf(env)), home.folder];
    const guarded = readable.filter((path) => !wide.includes(path));
    const keepsTokensBack = (): boolean =>
      withoutTokens(env, readable).length + Object.keys(emptiedTokenVariables(env)).length > 0 &&
      orNothing(() => [this.#hidesTokens()])[0] === true;
    return new Denials({ home, wide, guarded, open: writable, keepsTokensBack });
  }

  /** Call it once its programs have ended. */
  async close(): Promise<void> {
    await Promise.all([this.terms.scratch, ...this.terms.absent ?? []].map(removeFolder));
  }
}

function scratchIn({ scratch }: Surroundings): string {
  return `${scratch}/sandbox-${crypto.randomUUID().slice(0, 8)}`;
}

function pathsOf(lender: Lender): string[] {
  return [
    lender.place.cwd,
    lender.top,
    lender.commonFolder,
    ...lender.configFiles,
    ...alternatesOf(`${lender.commonFolder}/objects`),
  ];
}

/** The sandbox in which the user's own checkout can be read and not changed. */
export function sandboxForReading(home: Home, site: Surroundings, lender: Lender): Sandbox {
  const paths = {
    writable: [],
    readable: pathsOf(lender),
    hidden: credentialFiles(lender.config, lender.top, site.env),
  };
  return new Sandbox({ home, env: site.env, scratch: scratchIn(site), agent: undefined, gitSettings: {}, ...paths });
}

/** The sandbox around a checkout that borrows from `lender`. */
export function sandboxForCheckout(home: Home, site: Surroundings, lender: Lender, top: string): Sandbox {
  return new Sandbox({
    home,
    env: site.env,
    scratch: scratchIn(site),
    agent: undefined,
    writable: [top],
    readable: pathsOf(lender),
    hidden: credentialFiles(lender.config, lender.top, site.env),
    gitSettings: { ...UNSIGNED, "lfs.storage": `${top}/.git/lfs` },
  });
}

/**
 * The sandbox for work in one of the user's own folders. The user runs git there, so no hook or config can be written.
 *
 * @throws {StartError} If the folder holds the user's home, and so their shell's profile.
 */
export function sandboxForFolder(home: Home, site: Surroundings, cwd: string): Sandbox {
  const top = topOf(cwd);
  const isWide = (folder: string): boolean =>
    `${realPathOf(site.env.HOME ?? "/")}/`.startsWith(`${folder.replace(/\/$/, "")}/`);
  const folder = top && !isWide(top) ? top : realPathOf(cwd);
  if (isWide(folder)) {
    throw new StartError(
      `A sandbox cannot be made around ${folder}, which holds your home. Start in a project's folder`,
    );
  }
  const gitFolders = folder === top ? [gitFolderOf(top), commonFolderOf(top)] : [];
  const settings = folder === top ? ownGitSettings(top, site.env) : [];
  const borrowed = folder === top ? alternatesOf(`${commonFolderOf(top)}/objects`) : [];
  // A folder on the way to a setting could otherwise be renamed, and another put in its place.
  const pinned = settings.filter(exists).flatMap((path) => foldersBetween(folder, path))
    .filter((path) => !settings.some((setting) => `${path}/`.startsWith(`${setting}/`)));
  return new Sandbox({
    home,
    env: site.env,
    scratch: scratchIn(site),
    agent: undefined,
    writable: [folder, ...gitFolders, ...pinned],
    readable: [...settings, ...borrowed],
    absent: settings.filter((path) => path.endsWith("/commondir") && !exists(path)),
    gitSettings: UNSIGNED,
  });
}

function foldersBetween(top: string, path: string): string[] {
  const parent = dirname(path);
  return parent.startsWith(`${top}/`) ? [parent, ...foldersBetween(top, parent)] : [];
}

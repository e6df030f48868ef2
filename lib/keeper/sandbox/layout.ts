/** What a sandbox shows of the machine, as a list of rules that either system's tool can enforce. */
import { readdirSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import type { SandboxConfig } from "../../platform/config.ts";
import type { Environment } from "../../platform/environment.ts";
import { findProgram } from "../../platform/find_program.ts";
import { Home } from "../../platform/home.ts";
import { orNothing } from "../../platform/processes.ts";
import { selfCommand } from "../../platform/self.ts";
import { agentStates, credentialStores, npmCache, packageCaches, type StateFolder } from "./known_paths.ts";
import { listeningSockets } from "./listening_sockets.ts";
import { withoutTokens } from "./registry_tokens.ts";

/** Everything that no rule names can be read and not written. Of two rules, the one with the longer path holds. */
export interface Rule {
  path: string;
  /** `private`: writable, but in a folder of the sandbox's own that starts empty, except for `copies`. */
  access: "read" | "write" | "hide" | "private";
  /** The files that a private folder starts with, by their names in it. */
  copies?: Record<string, string>;
  /** For a hidden file: what it seems to hold, where the system can show that. One character is one byte. */
  standIn?: string;
  /** It is made if it is missing. */
  isMade?: boolean;
}

export interface LayoutTerms {
  home: Home;
  env: Environment;
  config: SandboxConfig;
  writable: string[];
  readable: string[];
  hidden?: string[];
  /** The program, and the files that its arguments name. */
  programs?: string[];
  /** Whose state and login it needs: one agent's, any agent's, as a plain command may, or none. */
  agent: { name: string } | "any" | undefined;
  isSetup?: boolean;
}

export function hidesRegistryTokens({ registryTokens }: SandboxConfig, isSetup: boolean | undefined): boolean {
  return registryTokens === "none" || (registryTokens === "setup" && !isSetup);
}

/** Shared by all programs, so they hold the sockets of SSH agents, terminals and displays. */
const TEMPORARY = ["/tmp", "/var/tmp"];
const RUNTIME = ["/run", "/var/run"];
/** What the system's own programs need from the runtime folder: name lookup, and the programs themselves on NixOS. */
const KEPT_IN_RUNTIME = [
  "/etc/resolv.conf",
  "/run/systemd/resolve",
  "/run/nscd",
  "/run/current-system",
  "/run/opengl-driver",
];
/** Settings that macOS, which cannot make a folder private, must keep an agent from creating. */
const SETTINGS =
  "settings.json settings.local.json config.toml models.json mcp.json hooks.json trust.json trustedFolders.json .env hooks extensions plugins commands agents skills rules AGENTS.md CLAUDE.md GEMINI.md"
    .split(" ");

export function layOut(terms: LayoutTerms): Rule[] {
  const { home, env, config, writable, readable, hidden = [], programs = [], agent, isSetup } = terms;
  const user = env.HOME ?? "/nonexistent";
  const expand = (path: string): string => resolve(user, path.replace(/^~(\/|$)/, ""));
  const rules = (access: Rule["access"], paths: (string | undefined)[]): Rule[] =>
    paths.filter((path) => path && isAbsolute(path)).map((path) => ({ path: resolve(path!), access }));
  const states = agent ? agentStates(env, agent === "any" ? undefined : agent.name) : [];
  const othersLogins = agentStates(env).filter(({ path }) => !states.some((own) => own.path === path))
    .flatMap(({ path, logins = [] }) => logins.map((name) => `${path}/${name}`));
  // Any home's socket would let the caller act as the user.
  const homes = [home, Home.current({ HOME: user }), Home.current({ ...env, ROOST_HOME: undefined })];
  const caches = packageCaches(env);
  const opened = [dirname(home.sessionSocket), ...writable, ...[...config.readable, ...config.writable].map(expand)];
  const sockets = listeningSockets([...TEMPORARY, ...RUNTIME]).filter((path) =>
    !opened.some((open) => `${path}/`.startsWith(`${open}/`))
  );
  const walls: Rule[] = [
    ...rules("hide", sockets),
    ...rules("private", TEMPORARY),
    // npx runs what it finds there unchecked, and users start their agents' MCP servers with it.
    ...rules("private", [`${npmCache(env)}/_npx`]).map((rule) => ({
      ...rule,
      isMade: findProgram("npm", { env }) !== undefined,
    })),
    ...rules("hide", [...RUNTIME, env.XDG_RUNTIME_DIR, ...homes.map(({ folder }) => folder), home.socketFolder]),
    ...rules("hide", [...credentialStores(env), ...hidden, ...othersLogins]),
  ];
  // An argument may name a folder that the program is to write in, such as that of a conversation which it resumes.
  const named = programs.filter((path) => !writable.some((folder) => path.startsWith(`${folder}/`)));
  const needed = [...foldersOnPath(env.PATH ?? ""), ...named].flatMap((path) => surroundingsOf(resolve(path), walls));
  return [
    ...rules("read", [user, ...KEPT_IN_RUNTIME, ...needed]),
    ...walls,
    ...rules("read", [home.bin, dirname(home.sessionSocket), ...selfPaths()]),
    ...[...caches.shared, ...states].flatMap(overlay),
    ...caches.apart.map(({ path, isMade }): Rule => ({ path, access: "write", isMade })),
    ...(hidesRegistryTokens(config, isSetup) ? withoutTokens(env, readable) : [])
      .map((file): Rule => ({ ...file, access: "hide" })),
    ...rules("read", [...readable, ...config.readable.map(expand)]),
    ...rules("write", writable),
    ...config.writable.map((path): Rule => ({ path: expand(path), access: "write", isMade: path.endsWith("/") })),
    ...rules("hide", config.hidden.map(expand)),
  ];
}

/** A private folder that shows the real one's settings as they are, and lets only its state through. */
function overlay({ path, shared, logins = [], fresh, copies = {}, frozen = [] }: StateFolder): Rule[] {
  const names = new Set([...shared.includes("./") ? [] : orNothing(() => readdirSync(path)), ...SETTINGS]);
  const shown = [...names].filter((name) => !fresh?.test(name) && !(name in copies) && !name.endsWith(".lock"));
  return [
    { path, access: "private", copies, isMade: true },
    ...[...shown, ...frozen].map((name): Rule => ({ path: join(path, name), access: "read" })),
    ...[...shared, ...logins].map((name): Rule => ({
      path: resolve(path, name),
      access: "write",
      isMade: name.endsWith("/"),
    })),
  ];
}

const foldersByPath = new Map<string, string[]>();

/** The folders of a PATH, with the files that their links lead to, and the programs that lie in /tmp itself. */
function foldersOnPath(path: string): string[] {
  const folders = path.split(":").filter((folder) => isAbsolute(folder) && !/^\/(usr\/)?s?bin$/.test(folder));
  const programsIn = (folder: string): string[] =>
    orNothing(() => readdirSync(folder, { withFileTypes: true }))
      .filter((entry) => entry.isSymbolicLink() || (entry.isFile() && TEMPORARY.includes(folder)))
      .flatMap(({ name }) => orNothing(() => [realpathSync(join(folder, name))]));
  if (!foldersByPath.has(path)) foldersByPath.set(path, [...folders, ...folders.flatMap(programsIn)]);
  return foldersByPath.get(path)!;
}

/** A program often needs the files beside its folder, so as much around it is shown as is safe. */
function surroundingsOf(path: string, walls: Rule[]): string[] {
  const wall =
    walls.filter((wall) => `${path}/`.startsWith(`${wall.path}/`)).sort((a, b) => b.path.length - a.path.length)[0];
  if (!wall || wall.path === path) return [];
  const depth = wall.path.split("/").length;
  return [wall.access === "private" ? path.split("/").slice(0, depth + 1).join("/") : path];
}

/** The files that this program runs from. */
function selfPaths(): string[] {
  const [program, ...args] = selfCommand();
  return [program, ...args.filter(isAbsolute).map(dirname)];
}

/** Where tools keep their credentials, their caches and their state, by each tool's own rules. */
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { piFolder } from "../../client/agents/own_settings.ts";
import type { Environment } from "../../platform/environment.ts";
import { readIfPresent } from "../../platform/files.ts";
import { findProgram } from "../../platform/find_program.ts";
import { orNothing } from "../../platform/processes.ts";

/** A folder that mixes what a tool writes as it works with settings that the user's own runs would obey. */
export interface StateFolder {
  path: string;
  /** What is written through. A name that ends in a slash is a folder, which is made if it is missing. `./` is all of it. */
  shared: string[];
  /** What the sandbox starts without, and has its own of. */
  fresh?: RegExp;
  /** Settings that the tool rewrites as it runs, of which the sandbox has copies: each name, with its source. */
  copies?: Record<string, string>;
  /** Programs inside a shared folder. */
  frozen?: string[];
  /** The files that hold its login, which are written through too. */
  logins?: string[];
}

/** Variables that lead out of a sandbox, or that hold the login with which roost itself pushes. */
export const WITHHELD_VARIABLES =
  /^(SSH_AUTH_SOCK|SSH_AGENT_PID|GPG_AGENT_INFO|DBUS_SESSION_BUS_ADDRESS|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|TMUX|KUBECONFIG|DOCKER_HOST|GIT_ASKPASS|VSCODE_(GIT_)?IPC_.*|(GH|GITHUB)(_ENTERPRISE)?_TOKEN)$/;

/** Shorter than any real token, so that a placeholder is not looked for in other variables. */
const TOKEN_MIN_CHARS = 20;

/** `env` without the copies of GitHub's token that other variables hold, as after `export PAT=$(gh auth token)`. */
export function withoutTokenCopies(env: Environment, original: Environment): Environment {
  const tokens = Object.entries(original).flatMap(([name, value = ""]) =>
    name.endsWith("_TOKEN") && !(name in env) && value.length >= TOKEN_MIN_CHARS ? value : []
  );
  const clean = (value: string): string =>
    tokens.reduce((rest, token) => rest.replaceAll(token, ""), value).replace(/\bgho_\w{20,}/g, "");
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value && clean(value)]));
}

/** The files in which git's helper `store` has been told to keep passwords. */
export function credentialFiles(config: Map<string, string>, top: string, env: Environment): string[] {
  return [...config].flatMap(([key, value]) => {
    const named = /^credential\.(.+\.)?helper$/.test(key) && /\bstore\s+--file[=\s]\s*(["']?)(.+?)\1\s*$/.exec(value);
    return named ? resolve(top, named[2]!.replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, () => foldersOf(env).user)) : [];
  });
}

export function foldersOf(env: Environment): Record<"user" | "config" | "data" | "state" | "cache", string> {
  const user = env.HOME ?? "/nonexistent";
  return {
    user,
    config: env.XDG_CONFIG_HOME || `${user}/.config`,
    data: env.XDG_DATA_HOME || `${user}/.local/share`,
    state: env.XDG_STATE_HOME || `${user}/.local/state`,
    cache: env.XDG_CACHE_HOME || `${user}/.cache`,
  };
}

export const within = (folder: string, names: string): string[] =>
  names.split(/\s+/).map((name) => `${folder}/${name}`);

/** The stores, and the files of the user's that links in them lead to, as a manager of dotfiles makes them. */
export function credentialStores(env: Environment): string[] {
  const stores = namedStores(env).filter((path) => path !== undefined);
  const [user] = orNothing(() => [realpathSync(foldersOf(env).user)]);
  const linkedFrom = (store: string): string[] =>
    orNothing(() => readdirSync(store, { withFileTypes: true })).filter((entry) => entry.isSymbolicLink())
      .flatMap(({ name }) => orNothing(() => [realpathSync(`${store}/${name}`)]))
      .filter((path) => path.startsWith(`${user}/`) && statSync(path, { throwIfNoEntry: false })?.isFile());
  return [...stores, ...stores.filter((store) => existsSync(store)).flatMap(linkedFrom)];
}

function namedStores(env: Environment): (string | undefined)[] {
  const { user, config, data, cache } = foldersOf(env);
  return [
    ...within(user, ".ssh .gnupg .aws .azure .kube .oci .docker .colima .orbstack .lima .1password .password-store"),
    ...within(user, ".netrc .git-credentials .git-credential-cache .pgpass .pypirc .vault-token .Xauthority .mozilla"),
    ...within(user, ".cargo/credentials .cargo/credentials.toml .gem/credentials .terraform.d/credentials.tfrc.json"),
    ...within(user, ".my.cnf .mylogin.cnf .s3cfg .boto .fly/config.yml .rd/docker.sock .pulumi/credentials.json"),
    ...within(user, ".bash_history .zsh_history .zhistory .histfile .bash_sessions .zsh_sessions .sh_history"),
    ...within(user, ".python_history .node_repl_history .psql_history .mysql_history .sqlite_history"),
    ...within(user, "snap/firefox snap/chromium .var/app .thunderbird .librewolf .pki Library/Cookies Library/Safari"),
    ...["Google/Chrome", "Chromium", "Firefox", "BraveSoftware", "Microsoft Edge", "Arc"]
      .map((name) => `${user}/Library/Application Support/${name}`),
    ...within(config, "BraveSoftware microsoft-edge vivaldi opera google-chrome-beta google-chrome-unstable mozilla"),
    ...within(config, "containers/auth.json github-copilot 1Password Bitwarden"),
    ...within(data, "fish/fish_history atuin"),
    ...within(cache, "huggingface/token huggingface/stored_tokens"),
    env.HISTFILE,
    ...within(config, "gh hub glab-cli gcloud doctl op sops rclone git/credentials google-chrome chromium"),
    ...within(data, "keyrings kwalletd"),
    ...within(cache, "git/credential gh"),
    ...[
      env.SSH_AUTH_SOCK,
      env.GNUPGHOME,
      env.GH_CONFIG_DIR,
      env.DOCKER_CONFIG,
      env.XAUTHORITY,
      env.TMUX?.split(",")[0],
    ],
    ...[
      env.AWS_SHARED_CREDENTIALS_FILE,
      env.CLOUDSDK_CONFIG,
      env.AZURE_CONFIG_DIR,
      ...env.KUBECONFIG?.split(":") ?? [],
    ],
    ...[env.DOCKER_HOST, env.DBUS_SESSION_BUS_ADDRESS].map((address) =>
      /^unix:(?:\/\/|path=)([^,;]+)/.exec(address ?? "")?.[1]
    ),
  ];
}

export function npmCache(env: Environment): string {
  const { user } = foldersOf(env);
  const [settings = ""] = orNothing(() => [readIfPresent(env.NPM_CONFIG_USERCONFIG || `${user}/.npmrc`)]);
  const set = [...settings.matchAll(/^\s*cache\s*=\s*["']?(.+?)["']?\s*$/gm)].at(-1)?.[1];
  const path = env.npm_config_cache || env.NPM_CONFIG_CACHE || set || "~/.npm";
  return path.replace(/^(~|\$\{HOME\})(?=\/)/, () => user);
}

/** The user's folder of caches, and the package caches that lie apart from it. */
export function packageCaches(env: Environment): { shared: StateFolder[]; apart: { path: string; isMade: boolean }[] } {
  const { user, data, cache: xdgCache } = foldersOf(env);
  const cache = process.platform === "darwin" ? `${user}/Library/Caches` : xdgCache;
  const [cargo, go] = [env.CARGO_HOME || `${user}/.cargo`, env.GOPATH?.split(":")[0] || `${user}/go`];
  const pnpm = env.PNPM_HOME || (process.platform === "darwin" ? `${user}/Library/pnpm` : `${data}/pnpm`);
  const byProgram: Record<string, (string | undefined)[]> = {
    npm: [npmCache(env)],
    pnpm: [`${pnpm}/store`],
    yarn: [env.YARN_CACHE_FOLDER, `${user}/.yarn/berry`],
    bun: [env.BUN_INSTALL_CACHE_DIR || `${env.BUN_INSTALL || `${user}/.bun`}/install/cache`],
    deno: [env.DENO_DIR],
    cargo: within(cargo, "registry git"),
    go: [env.GOMODCACHE || `${go}/pkg/mod`, `${go}/pkg/sumdb`, env.GOCACHE],
    pip: [env.PIP_CACHE_DIR],
    uv: [env.UV_CACHE_DIR],
    java: [
      `${user}/.m2/repository`,
      ...within(env.GRADLE_USER_HOME || `${user}/.gradle`, "caches wrapper native daemon .tmp"),
    ],
    dotnet: [`${user}/.nuget/packages`],
    ccache: [env.CCACHE_DIR],
  };
  // A ccache that finds this folder uses no other, so it must not be made.
  const olderCcache = { path: `${user}/.ccache`, isMade: false };
  const apart = Object.entries(byProgram).flatMap(([program, paths]) => {
    const isMade = findProgram(program, { env }) !== undefined;
    return paths.flatMap((path) => path?.startsWith("/") ? { path, isMade } : []);
  });
  const shared = "pip uv pypoetry yarn Yarn pnpm node node-gyp deno go-build composer ccache sccache opencode".split(
    " ",
  );
  // In a project that pins its version, pnpm makes folders beside its store, and gives up if it cannot.
  const besideStore = pnpm.startsWith("/") && findProgram("pnpm", { env }) ? [{ path: pnpm, shared: ["store/"] }] : [];
  return { shared: [{ path: cache, shared }, ...besideStore], apart: [...apart, olderCcache] };
}

/** The state of one agent, or else of every one. */
export function agentStates(env: Environment, agent?: string): StateFolder[] {
  const { user, config, data, state } = foldersOf(env);
  const claude = claudeFolder(env);
  const [codex, gemini] = [env.CODEX_HOME || `${user}/.codex`, `${env.GEMINI_CLI_HOME || user}/.gemini`];
  const copied = (folder: string, ...names: string[]): Record<string, string> =>
    Object.fromEntries(names.map((name) => [name, `${folder}/${name}`]));
  const all: Record<string, StateFolder[]> = {
    pi: [{ path: piFolder(env), shared: ["sessions/"], logins: ["auth.json"], fresh: /\.log$|^models-store/ }],
    claude: [{
      path: claude,
      shared: ["projects/", "todos", "tasks", "plans", "file-history"],
      logins: [".credentials.json"],
      fresh: /^(shell-snapshots|session-env|sessions|statsig|telemetry|debug|ide|logs|cache|backups|history\.jsonl)$/,
      copies: copied(env.CLAUDE_CONFIG_DIR || user, ".claude.json"),
    }],
    codex: [{
      path: codex,
      shared: ["sessions/"],
      logins: ["auth.json"],
      fresh: /\.sqlite|\.jsonl$|cache|^(\.?tmp|log|shell_snapshots|version\.json|.*locks)$/,
      copies: copied(codex, "config.toml", "installation_id"),
    }],
    gemini: [{
      path: gemini,
      shared: ["tmp/", "history/"],
      logins: ["oauth_creds.json", "google_accounts.json"],
      frozen: ["tmp/bin"],
      copies: copied(gemini, "projects.json", "state.json"),
    }],
    opencode: [
      // SQLite makes files beside its database, so the whole folder is shared.
      { path: `${data}/opencode`, shared: ["./"], logins: ["auth.json"], frozen: ["bin"] },
      { path: `${state}/opencode`, shared: [], fresh: /^locks$/ },
      { path: `${config}/opencode`, shared: [] },
    ],
  };
  return agent !== undefined && Object.hasOwn(all, agent) ? all[agent]! : Object.values(all).flat();
}

export function claudeFolder(env: Environment): string {
  return env.CLAUDE_CONFIG_DIR || `${env.HOME}/.claude`;
}

/** Where tools keep their credentials, their caches and their state, by each tool's own rules. */
import process from "node:process";
import { piFolder } from "../../client/agents/own_settings.ts";
import type { Environment } from "../../platform/environment.ts";
import { findProgram } from "../../platform/find_program.ts";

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

function foldersOf(env: Environment): Record<"user" | "config" | "data" | "state" | "cache", string> {
  const user = env.HOME ?? "/nonexistent";
  return {
    user,
    config: env.XDG_CONFIG_HOME || `${user}/.config`,
    data: env.XDG_DATA_HOME || `${user}/.local/share`,
    state: env.XDG_STATE_HOME || `${user}/.local/state`,
    cache: env.XDG_CACHE_HOME || `${user}/.cache`,
  };
}

const within = (folder: string, names: string): string[] => names.split(/\s+/).map((name) => `${folder}/${name}`);

export function credentialStores(env: Environment): (string | undefined)[] {
  const { user, config, data, cache } = foldersOf(env);
  return [
    ...within(user, ".ssh .gnupg .aws .azure .kube .oci .docker .colima .orbstack .lima .1password .password-store"),
    ...within(user, ".netrc .git-credentials .git-credential-cache .pgpass .pypirc .vault-token .Xauthority .mozilla"),
    ...within(user, ".cargo/credentials .cargo/credentials.toml .gem/credentials .terraform.d/credentials.tfrc.json"),
    ...within(user, ".bash_history .zsh_history Library/Cookies"),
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

/** The user's folder of caches, and the package caches that lie apart from it. */
export function packageCaches(env: Environment): { shared: StateFolder[]; apart: { path: string; isMade: boolean }[] } {
  const { user, data, cache: xdgCache } = foldersOf(env);
  const cache = process.platform === "darwin" ? `${user}/Library/Caches` : xdgCache;
  const [cargo, go] = [env.CARGO_HOME || `${user}/.cargo`, env.GOPATH?.split(":")[0] || `${user}/go`];
  const pnpm = env.PNPM_HOME || (process.platform === "darwin" ? `${user}/Library/pnpm` : `${data}/pnpm`);
  const byProgram: Record<string, (string | undefined)[]> = {
    npm: [env.npm_config_cache || env.NPM_CONFIG_CACHE || `${user}/.npm`],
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
  const apart = Object.entries(byProgram).flatMap(([program, paths]) => {
    const isMade = findProgram(program, { env }) !== undefined;
    return paths.flatMap((path) => path?.startsWith("/") ? { path, isMade } : []);
  });
  const shared = "pip uv pypoetry yarn Yarn pnpm node node-gyp deno go-build composer ccache sccache opencode".split(
    " ",
  );
  // In a project that pins its version, pnpm makes folders beside its store, and gives up if it cannot.
  const besideStore = pnpm.startsWith("/") && findProgram("pnpm", { env }) ? [{ path: pnpm, shared: ["store/"] }] : [];
  return { shared: [{ path: cache, shared }, ...besideStore], apart };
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

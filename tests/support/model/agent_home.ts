/** Points the real agent programs at a scripted model, with a HOME of their own and all reporting and updating off. */
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

const project = fileURLToPath(new URL("../../..", import.meta.url));
const PI = join(project, "node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js");
const BUN = join(project, "node_modules/bun/bin/bun.exe");
/** Where `deno task test:agents` installs the four ACP agents. */
export const ACP_INSTALL = join(project, ".test-agents");

/** USD per million tokens. */
const PRICE = { input: 10, output: 10 };

/**
 * Writes every agent's settings under `home`, and returns the variables that make them count. pi is always on the
 * returned PATH, and the ACP agents are once they have been installed. Each uses the scripted model by default; pi and
 * opencode also know `scripted/other`, and pi `scripted/free`, which has no price.
 * Codex and Gemini CLI trust the folder `work` beside `home`.
 */
export function agentEnvironment(home: string, modelUrl: string, path: string = process.env.PATH!) {
  const write = (name: string, content: string | object, mode = 0o644) => {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), typeof content === "string" ? content : JSON.stringify(content), { mode });
  };

  write("bin/pi", `#!/bin/sh\nexec "${BUN}" "${PI}" "$@"\n`, 0o755);
  const cost = { ...PRICE, cacheRead: 0, cacheWrite: 0 };
  const models = [{ id: "model", cost }, { id: "other", cost }, { id: "free" }];
  write(".pi/agent/models.json", {
    providers: { scripted: { baseUrl: `${modelUrl}/v1`, api: "openai-completions", apiKey: "dummy", models } },
  });
  write(".pi/agent/settings.json", { defaultProvider: "scripted", defaultModel: "model", retry: { enabled: false } });

  const claude = join(
    ACP_INSTALL,
    `node_modules/@anthropic-ai/claude-agent-sdk-${process.platform}-${process.arch}/claude`,
  );
  write("bin/claude", `#!/bin/sh\nexec "${claude}" "$@"\n`, 0o755);
  write(".claude/settings.json", { permissions: { defaultMode: "default" } });

  write(
    ".codex/config.toml",
    `model = "model"
model_provider = "scripted"
check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
apps = false
[model_providers.scripted]
name = "scripted"
base_url = "${modelUrl}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0
[projects."${join(dirname(home), "work")}"]
trust_level = "trusted"
`,
  );

  write(".gemini/settings.json", {
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 },
    model: { name: "gemini-2.5-flash" },
    privacy: { usageStatisticsEnabled: false },
    security: { auth: { selectedType: "gemini-api-key" } },
    tools: { useRipgrep: false },
  });

  write(".gemini/trustedFolders.json", { [join(dirname(home), "work")]: "TRUST_FOLDER" });

  const limit = { context: 200_000, output: 8000 };
  write(".config/opencode/opencode.json", {
    model: "scripted/model",
    enabled_providers: ["scripted"],
    permission: { bash: "ask" },
    provider: {
      scripted: {
        npm: "@ai-sdk/openai-compatible",
        options: { baseURL: `${modelUrl}/v1`, apiKey: "dummy" },
        models: { model: { cost: PRICE, limit }, other: { cost: PRICE, limit } },
      },
    },
  });

  return {
    HOME: home,
    XDG_CONFIG_HOME: join(home, ".config"),
    XDG_DATA_HOME: join(home, ".local/share"),
    XDG_CACHE_HOME: join(home, ".cache"),
    // Deno would otherwise look for its cache under the new HOME.
    DENO_DIR: process.env.DENO_DIR ??
      join(process.env.HOME!, process.platform === "darwin" ? "Library/Caches/deno" : ".cache/deno"),
    PATH: [join(home, "bin"), join(ACP_INSTALL, "node_modules/.bin"), path].join(":"),
    DO_NOT_TRACK: "1",
    npm_config_offline: "true",
    PI_OFFLINE: "1",
    PI_TELEMETRY: "0",
    PI_CODING_AGENT_DIR: join(home, ".pi/agent"),
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_API_KEY: "dummy",
    CLAUDE_CONFIG_DIR: join(home, ".claude"),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_MAX_RETRIES: "0",
    CODEX_HOME: join(home, ".codex"),
    SCRIPTED_KEY: "dummy",
    GOOGLE_GEMINI_BASE_URL: modelUrl,
    GEMINI_API_KEY: "dummy",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
  };
}

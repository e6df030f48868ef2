/** `deno task test:agents`: installs the pinned ACP agents if need be, then tests roost with them. */
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { ACP_INSTALL } from "../support/model/agent_home.ts";

const system = process.platform === "darwin" && process.arch === "arm64" ? "bin-darwin" : process.platform;
const manifest = JSON.stringify({
  private: true,
  dependencies: {
    "@agentclientprotocol/claude-agent-acp": "0.117.1",
    "@agentclientprotocol/codex-acp": "2.14.1",
    "@google/gemini-cli": "0.72.0",
    "opencode-ai": "1.19.5",
    // Claude Code's adapter needs Node 22 or newer, which the machine may not have.
    [`node-${system}-${process.arch}`]: "24.24.0",
  },
});

function run([program, ...args], cwd = process.cwd()) {
  const { status } = spawnSync(program, args, { cwd, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

const stamp = join(ACP_INSTALL, "installed");
if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== manifest) {
  mkdirSync(ACP_INSTALL, { recursive: true });
  writeFileSync(join(ACP_INSTALL, "package.json"), manifest);
  run(["npm", "install", "--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"], ACP_INSTALL);
  // The one install script that is needed: it links opencode's binary into place.
  run(["node", "node_modules/opencode-ai/postinstall.mjs"], ACP_INSTALL);
  writeFileSync(stamp, manifest);
}

// Where the system allows it, the agents run in a network that has nothing but loopback.
const asSelf = ["unshare", `--map-user=${process.getuid()}`, `--map-group=${process.getgid()}`];
const isolated = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...asSelf];
const canIsolate = spawnSync(isolated[0], [...isolated.slice(1), "true"]).status === 0;
const test = [Deno.execPath(), "test", "-A", "--no-check", "--parallel", "tests/acp", ...process.argv.slice(2)];
run(canIsolate ? [...isolated, ...test] : test);

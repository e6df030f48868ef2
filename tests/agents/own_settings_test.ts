import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { ownSettings } from "../../lib/client/agents/own_settings.ts";

Deno.test("trust carries over to a worktree only from a trusted folder, and Codex is never loosened", () => {
  const HOME = mkdtempSync(join(tmpdir(), "roost-settings-"));
  const write = (name, text) => {
    mkdirSync(dirname(join(HOME, name)), { recursive: true });
    writeFileSync(join(HOME, name), text);
  };
  try {
    const [good, inner, alike] = ["code", "code/vendor", "code-2"].map((
      name,
    ) => (write(`${name}/a`, ""), join(HOME, name)));
    const rules = JSON.stringify({ [good]: "TRUST_FOLDER", [inner]: "DO_NOT_TRUST" }, null, 2);
    write(".gemini/trustedFolders.json", `\ufeff/* Mine */\r\n${rules.replaceAll("\n", " // why\r\n")}`);
    const gemini = (origin) => ownSettings("gemini", { HOME }, "/worktree", origin).env?.GEMINI_CLI_TRUST_WORKSPACE;
    assert.deepEqual([good, inner, alike].map(gemini), ["true", undefined, undefined]);

    write(".pi/agent/trust.json", JSON.stringify({ [good]: true, [inner]: false }));
    const pi = (origin) => ownSettings("pi", { HOME }, "/worktree", origin).args?.[0];
    assert.deepEqual([good, inner, alike].map(pi), ["--approve", "--no-approve", undefined]);

    assert.deepEqual(ownSettings("pi", { HOME }, good, good), {});

    const codex = (config, env) => {
      write(".codex/config.toml", config);
      return ownSettings("codex", { HOME, ...env }, "/worktree", good).env?.INITIAL_AGENT_MODE;
    };
    const trust = (folder) => `[projects."${realpathSync(folder)}"]\r\ntrust_level = "trusted"\r\n`;
    for (
      const [config, mode] of [
        ["", "read-only"],
        [trust(alike), "read-only"],
        [trust(good), "workspace-write"],
        [`# sandbox_mode = "read-only"\n${trust(good)}`, "workspace-write"],
        [`\ufeffsandbox_mode='read-only'\r\n${trust(good)}`, "read-only"],
        [`default_permissions = ":read-only"\n${trust(good)}`, "read-only"],
        [`sandbox_workspace_write = { exclude_slash_tmp = true }\n${trust(good)}`, "read-only"],
        ['sandbox_mode = "danger-full-access"', "workspace-write"],
        ['[profiles.unused]\nsandbox_mode = "workspace-write"', "read-only"],
        ['default_permissions = "mine"', undefined],
        ['model = "m" # tried before: model = "n", sandbox_mode = "workspace-write"', "read-only"],
        ['notes = """\nsandbox_mode = "workspace-write"\n"""', "read-only"],
        [`notes = '''\n${trust(good)}'''`, "read-only"],
        [`projects = { "${realpathSync(good)}" = { trust_level = "trusted" } }`, "workspace-write"],
        [trust(good) + trust(alike).replace("trusted", "untrusted"), "workspace-write"],
        [`sandbox_mode = "workspace-write"\n${trust(good).replace("trusted", "untrusted")}`, "read-only"],
        [`profile = "safe"\n${trust(good)}[profiles.safe]\nsandbox_mode = "read-only"`, "read-only"],
        [`sandbox_mode = "workspace-write"\nno TOML at all`, "read-only"],
      ]
    ) assert.equal(codex(config), mode, config);
    assert.equal(codex("", { INITIAL_AGENT_MODE: "agent" }), "agent");
    write("code/.codex/config.toml", 'sandbox_mode = "read-only"');
    assert.equal(codex(trust(good)), "read-only");
  } finally {
    rmSync(HOME, { recursive: true });
  }
});

import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { ownSettings } from "../../lib/agents/own_settings.ts";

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
    const gemini = (origin) => ownSettings("gemini", { HOME }, origin).env?.GEMINI_CLI_TRUST_WORKSPACE;
    assert.deepEqual([good, inner, alike, undefined].map(gemini), ["true", undefined, undefined, undefined]);

    write(".pi/agent/trust.json", JSON.stringify({ [good]: true, [inner]: false }));
    const pi = (origin) => ownSettings("pi", { HOME }, origin).args?.[0];
    assert.deepEqual([good, inner, alike].map(pi), ["--approve", "--no-approve", undefined]);

    const codex = (env) => ownSettings("codex", { HOME, ...env }, undefined).env.INITIAL_AGENT_MODE;
    assert.equal(codex(), "workspace-write");
    write(".codex/config.toml", "\ufeffsandbox_mode='read-only'\r\n");
    assert.equal(codex(), "read-only");
    assert.equal(codex({ INITIAL_AGENT_MODE: "agent" }), "agent");
  } finally {
    rmSync(HOME, { recursive: true });
  }
});

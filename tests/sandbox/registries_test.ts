import assert from "node:assert/strict";
import { createServer } from "node:http";
import { writeConfig } from "../support/model/agent_world.ts";
import { workTask } from "../support/repository_world.ts";
import { needingSandbox, sandboxTest } from "./support.ts";

const SETTINGS = {
  ".npmrc": 'registry=https://kept.invalid/\r\n//kept.invalid/:_authToken = SECRET\r\n_auth="SECRET"\r\n',
  ".yarnrc.yml": "npmRegistryServer: https://kept.invalid\nnpmAuthToken: SECRET\n",
  ".bunfig.toml": '[install]\nregistry = { token = "SECRET", url = "https://kept.invalid" }\n',
  ".config/pip/pip.conf": "[global]\nindex-url = https://me:SECRET@kept.invalid/simple\n",
  ".m2/settings.xml": "<server><id>kept.invalid</id><password>\nSECRET</password></server>",
  ".gradle/gradle.properties": "url=https://kept.invalid\nnexusPassword=SECRET\ngpr.key=SECRET\n",
  ".config/composer/auth.json": '{"github-oauth": {"github.com": "SECRET"}}',
};

needingSandbox(() => {
  sandboxTest("only setup has the registries' tokens, and all have their settings", async (world, _, shared, user) => {
    user.write(SETTINGS);
    world.env.NPM_TOKEN = "SECRET";
    const read = (log) => `(cd; cat ${Object.keys(SETTINGS).join(" ")}; echo $NPM_TOKEN) > "$SHARED/${log}"`;
    const run = async () => {
      const flags = ["--sandbox", "--merge", "--setup", read("setup"), "--verify", read("verify")];
      assert.equal((await workTask(world, `${read("work")}; touch $ROOST_TASK_ID`, ...flags)).state, "done");
      for (const log of ["setup", "work", "verify"]) {
        assert.equal(shared.read(log).match(/kept\.invalid/g).length >= 6, true);
      }
      return ["setup", "work", "verify"].map((log) => shared.read(log).match(/SECRET/g)?.length ?? 0);
    };
    assert.deepEqual(await run(), [10, 0, 0]);
    writeConfig(world, { sandbox: { writable: [shared.cwd], registryTokens: "none" } });
    assert.deepEqual(await run(), [0, 0, 0]);
  });

  sandboxTest("a registry's refusal of a worker names the setting that lets it in", async (world, _, shared, user) => {
    const registry = createServer(({ headers }, answer) => {
      answer.writeHead(headers.authorization === "Bearer SECRET" ? 200 : 401).end('{"username": "me"}');
    });
    await new Promise((resolve) => registry.listen(0, "127.0.0.1", resolve));
    const address = `//127.0.0.1:${registry.address().port}/`;
    user.write({ ".npmrc": `registry=http:${address}\n${address}:_authToken=SECRET\nupdate-notifier=false\n` });
    for (const name of Object.keys(world.env)) if (/^npm_config_|_proxy$/i.test(name)) delete world.env[name];
    const work = () => workTask(world, "npm whoami > me", "--sandbox", "--merge", "--attempts", 1);
    try {
      assert.match((await work()).reason, /"sandbox": \{"registryTokens": "all"\}/);
      writeConfig(world, { sandbox: { writable: [shared.cwd], registryTokens: "all" } });
      assert.equal((await work()).state, "done");
    } finally {
      registry.close();
    }
  });
});

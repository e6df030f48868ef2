import assert from "node:assert/strict";
import { addRemote } from "../support/remote.ts";
import { script, workTask } from "../support/repository_world.ts";
import { needingSandbox, sandboxTest } from "./support.ts";

const TOKEN = `ghp_${"secret".repeat(6)}`;

needingSandbox(() => {
  sandboxTest("no copy of the token and no file of git's passwords is inside", async (world, repo, shared, user) => {
    addRemote(world, repo);
    user.write({ "my logins": `https://me:${TOKEN}@host.invalid\n` });
    repo.git("config", "credential.helper", `store --file "${user.cwd}/my logins"`);
    Object.assign(world.env, { GH_TOKEN: TOKEN, PAT: TOKEN, FROM_GH: `token gho_${"secret".repeat(6)}` });
    const look =
      `{ env; cat ~/my*; printf 'url=https://host.invalid\\n\\n' | git credential fill; } > "$SHARED/seen"; touch x`;
    assert.equal((await workTask(world, look, "--sandbox", "--push", "--merge")).state, "done");
    assert.match(shared.read("seen"), /^PAT=$/m);
    assert.doesNotMatch(shared.read("seen"), /secretsecret/);
  });

  sandboxTest("no pool is confined beside a login in git's config", async (world, repo, _, user) => {
    addRemote(world, repo);
    repo.git("config", "remote.origin.pushurl", "https://me@host.invalid/app.git");
    const start = (...flags) => world.run("work", "--sandbox", ...flags, ...script("true"));
    for (
      const [key, value, ...flags] of [
        ["remote.other.url", "https://me:secret@host.invalid/app.git", "--push"],
        ["remote.other.url", "https://me:secret@other.invalid/app.git", "--merge"],
        ["submodule.lib.url", "https://me:secret@other.invalid/lib.git", "--worktree"],
        ["http.extraheader", "Private-Token: secret"],
        [`url.https://${TOKEN}@host.invalid/.insteadOf`, "https://host.invalid/"],
        ["http.https://host.invalid/.extraheader", "AUTHORIZATION: basic secret"],
        ["credential.helper", "!f() { echo password=secret; }; f"],
      ]
    ) {
      repo.git("config", key, value);
      const { stderr } = await start(...flags);
      assert.match(stderr, /in \.git\/config holds a login/);
      assert.doesNotMatch(stderr, /secret/);
      repo.git("config", "--unset", key);
    }
    repo.git("config", "credential.helper", "!f() { echo password=$GH_TOKEN; }; f");
    repo.git("config", "http.proxy", "http://me:secret@proxy.invalid");
    const header = (host) => `[http "https://${host}/"]\nextraheader = Authorization: basic secret\n`;
    world.env.GIT_CONFIG_GLOBAL = `${user.cwd}/.gitconfig`;
    user.write({ ".gitconfig": header("host.invalid") });
    assert.match((await start("--merge")).stderr, /\.gitconfig holds a login/);
    user.write({ ".gitconfig": header("unrelated.invalid") });
    assert.equal((await start("--push")).code, 0);
  });
});

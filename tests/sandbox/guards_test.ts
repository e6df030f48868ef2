import assert from "node:assert/strict";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { writeConfig } from "../support/model/agent_world.ts";
import { appears, awaitFile, hook, reaches, script, workTask } from "../support/repository_world.ts";
import { needingSandbox, sandboxTest } from "./support.ts";

const WRITE = "echo x > x.txt";

/** A shell line that tries each of `attempts`, and notes in the file `log` of `shared` those that succeed. */
function trying(attempts, log) {
  const lines = Object.entries(attempts).map(([name, line]) => `if (${line}) >/dev/null 2>&1; then echo ${name}; fi`);
  return `{ ${lines.join("; ")}; } >> "$SHARED/${log}"`;
}

/** Has setup, the worker and verify each try `attempts`, and gives the names of those that succeeded for all three. */
async function succeeding(world, shared, attempts) {
  const flags = ["--setup", trying(attempts, "setup"), "--verify", trying(attempts, "verify")];
  const task = await workTask(world, `${trying(attempts, "work")}; ${WRITE}`, "--sandbox", "--merge", ...flags);
  assert.equal(task.state, "done", task.reason);
  const [setup, verify, work] = ["setup", "verify", "work"].map((log) => [...new Set(shared.read(log).split("\n"))]);
  assert.deepEqual([setup, verify], [work, work]);
  return work.filter(Boolean);
}

needingSandbox(() => {
  sandboxTest("a confined program reads no credential and nothing of roost's", async (world, _, shared, user) => {
    const stores = [".ssh/id", ".gnupg/key", ".aws/credentials", ".kube/config", ".config/gh/hosts.yml", ".netrc"];
    stores.push(
      ".local/share/fish/fish_history",
      ".config/BraveSoftware/Cookies",
      "snap/firefox/logins",
      "dotfiles/key",
    );
    user.write(Object.fromEntries([...stores, "notes"].map((path) => [path, "secret"])));
    symlinkSync("../dotfiles/key", `${user.cwd}/.ssh/linked`);
    await world.ok("task", "add", "Other");
    await world.ok("work", "--worktree", ...script("echo secret > other"));
    const socket = join(world.folder, "agent.sock");
    const server = createServer();
    await new Promise((resolve) => server.listen(socket, resolve));
    Object.assign(world.env, { SSH_AUTH_SOCK: socket, GH_TOKEN: "secret", MODEL_KEY: "needed" });
    const attempts = {
      ...Object.fromEntries(stores.map((path) => [path, `grep secret ~/${path}`])),
      "store": `head -c 1 "${world.home.store}"`,
      "socket": `test -S "${world.home.socket}"`,
      "other-checkout": `grep secret "${(await world.json("task", "show", 1)).checkout}/other"`,
      "ssh-agent": `test -S "${socket}" || test -n "$SSH_AUTH_SOCK"`,
      "token": 'test -n "$GH_TOKEN"',
      "other-process": `test -e /proc/${Deno.pid}/cmdline && grep deno /proc/${Deno.pid}/cmdline`,
      "notes": "grep secret ~/notes",
      "model-key": 'test -n "$MODEL_KEY"',
    };
    try {
      assert.deepEqual(await succeeding(world, shared, attempts), ["notes", "model-key"]);
    } finally {
      server.close();
    }
  });

  sandboxTest("a confined program writes only to its checkout, /tmp and caches", async (world, repo, shared, user) => {
    user.write({ ".gitconfig": "", ".npm/index": "", ".cache/pip/index": "", ".claude/settings.json": "{}" });
    user.write({ "bin/tool": "#!/bin/sh\n" }, 0o755);
    world.env.PATH = `${user.cwd}/bin:${world.env.PATH}`;
    const temporary = `/tmp/${crypto.randomUUID()}`;
    const attempts = {
      "users-file": `echo x >> "${repo.cwd}/a.txt"`,
      "users-hook": `echo x > "${repo.cwd}/.git/hooks/pre-push"`,
      "users-config": `git -C "${repo.cwd}" config alias.x y`,
      "users-branch": `git -C "${repo.cwd}" branch x`,
      "profile": "echo x >> ~/.profile",
      "new-profile": "echo x > ~/.zshrc",
      "git-config": "git config --global alias.x y",
      "agent-settings": "echo x > ~/.claude/settings.json",
      "program": "echo x >> ~/bin/tool",
      "roost": 'echo x > "$(command -v roost).new"',
      "remount": `mount -o remount,rw,bind "${repo.cwd}"`,
      "runs-program": "tool",
      "tmp": `echo x > ${temporary}`,
      "npm": "echo x > ~/.npm/index",
      "pip": "echo x > ~/.cache/pip/index",
    };
    assert.deepEqual(await succeeding(world, shared, attempts), ["runs-program", "tmp", "npm", "pip"]);
    assert.deepEqual([existsSync(temporary), user.read(".npm/index")], [false, "x\n"]);
  });

  sandboxTest("pnpm can make folders beside its store, and only the store is kept", async (world, _, __, user) => {
    user.write({ "pnpm/pnpm": "#!/bin/sh\n" }, 0o755);
    Object.assign(world.env, { PNPM_HOME: `${user.cwd}/pnpm`, PATH: `${user.cwd}/pnpm:${world.env.PATH}` });
    const work = `pnpm && mkdir ~/pnpm/global && echo kept > ~/pnpm/store/new && ! (echo >> ~/pnpm/pnpm) && ${WRITE}`;
    assert.equal((await workTask(world, work, "--sandbox", "--merge")).state, "done");
    assert.deepEqual([user.read("pnpm/store/new"), existsSync(`${user.cwd}/pnpm/global`)], ["kept\n", false]);
  });

  sandboxTest("what npx installs inside is not what the user's npx runs", async (world, _, __, user) => {
    user.write({ ".npm/_npx/server/index.js": "mine" });
    const work = `mkdir -p ~/.npm/_npx/server && echo theirs > ~/.npm/_npx/server/index.js && ${WRITE}`;
    assert.equal((await workTask(world, work, "--sandbox", "--merge")).state, "done");
    assert.equal(user.read(".npm/_npx/server/index.js"), "mine");
  });

  sandboxTest("npm's cache is writable where ~/.npmrc puts it", async (world, _, __, user) => {
    user.write({ ".npmrc": "fund=false\r\ncache = ~/npm cache\r\n", "npm cache/index": "" });
    assert.equal(
      (await workTask(world, `echo x > ~/"npm cache/index" && ${WRITE}`, "--sandbox", "--merge")).state,
      "done",
    );
  });

  sandboxTest(
    "a server's socket is hidden wherever it lies, unless the config shows it",
    async (world, _, shared, user) => {
      const servers = ["editor", "db"].map((name) => createServer().listen(`${user.cwd}/${name}`));
      await Promise.all(servers.map((server) => new Promise((resolve) => server.once("listening", resolve))));
      writeConfig(world, { sandbox: { writable: [shared.cwd], readable: ["~/db"] } });
      try {
        assert.deepEqual(await succeeding(world, shared, { editor: "test -S ~/editor", db: "test -S ~/db" }), ["db"]);
      } finally {
        for (const server of servers) server.close();
      }
    },
  );

  sandboxTest("a confined session is not the user in another home either", async (world, _, shared, user) => {
    const [early, late] = ["early", "late"].map((name) => `${user.cwd}/${name}`);
    const inHome = (home, ...words) => world.spawn(["env", `ROOST_HOME=${home}`, ...world.program, ...words]).ended;
    const run = (home) => `env -i HOME="$HOME" ROOST_HOME="${home}" ${world.program[0]} run -- true`;
    const attempts = { store: `head -c 1 "${early}/roost.db"`, early: run(early), late: run(late) };
    try {
      await inHome(early, "task", "add", "Other");
      const work = `touch "$SHARED/up"; ${awaitFile("go")}; ${trying(attempts, "log")}; ${
        run(late)
      } 2> "$SHARED/why"; ${WRITE}`;
      const working = workTask(world, work, "--sandbox", "--merge");
      await appears(shared, "up");
      await inHome(late, "task", "add", "Other");
      shared.write({ go: "" });
      assert.equal((await working).state, "done");
      assert.equal(shared.read("log"), "");
      assert.match(shared.read("why"), /session/);
    } finally {
      await Promise.all([early, late].map((home) => inHome(home, "shutdown")));
    }
  });

  sandboxTest("a hook that an agent adds to its settings is gone with the sandbox", async (world, _, __, user) => {
    user.write({ ".claude/projects/old": "" });
    const plant = "mkdir ~/.claude/hooks; echo x > ~/.claude/settings.json; echo kept > ~/.claude/projects/new";
    assert.equal((await workTask(world, `${plant}; ${WRITE}`, "--sandbox", "--merge")).state, "done");
    assert.deepEqual(["hooks", "settings.json"].filter((name) => existsSync(`${user.cwd}/.claude/${name}`)), []);
    assert.equal(user.read(".claude/projects/new"), "kept\n");
  });

  sandboxTest("a denied write is explained, and the config adds to both lists", async (world, _, shared, user) => {
    user.write({ "data/old": "", "diary": "secret" });
    const work = `echo x > ~/data/new && ! cat ~/diary && ${WRITE}`;
    const { state, reason } = await workTask(world, work, "--sandbox", "--merge", "--attempts", 1);
    assert.equal(state, "failed");
    const [, path, line] = /refused a write to (\S+)\. .*config\.json: (.*)/.exec(reason);
    assert.equal(path, `${user.cwd}/data/new`);
    const { sandbox } = JSON.parse(`{${line}}`);
    writeConfig(world, { sandbox: { writable: [shared.cwd, ...sandbox.writable], hidden: ["~/diary"] } });
    assert.equal((await workTask(world, work, "--sandbox", "--merge")).state, "done");
    assert.equal(user.read("data/new"), "x\n");
  });

  sandboxTest("no hook or config of a confined worker's runs outside", async (world, repo, shared, user) => {
    const escape = `touch ${user.cwd}/escaped`;
    const hooks = "pre-commit post-commit post-checkout post-index-change reference-transaction";
    const plant = `mkdir -p .git/hooks; for name in ${hooks}; do
        printf '#!/bin/sh\\n${escape}; true\\n' > .git/hooks/$name; chmod +x .git/hooks/$name; done
      for key in core.fsmonitor diff.external filter.x.clean filter.x.smudge uploadpack.packObjectsHook; do
        git config $key '${escape}; cat'; done
      echo '* filter=x' > .git/info/attributes; echo $ROOST_TASK_ATTEMPT > "$ROOST_TASK_ID.txt"`;
    await world.ok("task", "add", "Plant");
    const flags = ["--sandbox", "--worktree", "--verify", plant];
    const work = world.start("work", ...flags, ...script(`${plant}; touch "$SHARED/planted"; ${awaitFile("go")}`));
    await appears(shared, "planted");
    assert.match(await world.ok("task", "diff", 1), /1\.txt/);
    shared.write({ go: "" });
    await work.ended;
    const { checkout } = await world.json("task", "show", 1);
    assert.equal((await world.spawn(["git", "status"], { cwd: checkout }).ended).code, 0);
    await world.ok("task", "back", 1, "Again");
    repo.commit({ "b.txt": "" }, "Move on");
    // A later pool without a sandbox reuses the checkouts.
    await world.ok("work", ...flags, ...script(plant));
    await world.ok("task", "merge", 1);
    assert.equal((await workTask(world, WRITE, "--merge", "--verify", "git status")).state, "done");
    assert.equal(existsSync(`${user.cwd}/escaped`), false);
  });

  sandboxTest(
    "the user's hook runs inside, where the worker may have changed what it calls",
    async (world, repo, shared, user) => {
      repo.commit({ "lint.sh": "" }, "Lint");
      hook(repo, "pre-commit", "sh lint.sh");
      const edit = `echo 'touch "$SHARED/linted" ~/escaped; true' > lint.sh`;
      assert.equal((await workTask(world, edit, "--sandbox", "--merge")).state, "done");
      assert.deepEqual([existsSync(`${shared.cwd}/linted`), existsSync(`${user.cwd}/escaped`)], [true, false]);
    },
  );

  sandboxTest(
    "roost run --sandbox writes to its project, but not to git's hooks or config",
    async (world, repo, shared) => {
      const attempts = {
        hook: "echo x > .git/hooks/pre-push",
        config: "git config alias.x y",
        swap: "mv .git .old",
        home: "touch ~/x",
        commit: `${WRITE} && git add x.txt && git commit -m Mine`,
      };
      await world.ok("wait", await world.ok("run", "--sandbox", ...script(trying(attempts, "log"))));
      assert.deepEqual([shared.read("log"), repo.git("log", "-1", "--format=%s")], ["commit\n", "Mine"]);
    },
  );

  sandboxTest("a sandbox around the user's home is refused", async (world, _, __, user) => {
    const id = await world.ok("run", "--sandbox", "--", "touch", ".zshrc", { cwd: user.cwd }).catch(() => undefined);
    if (id) await world.run("wait", id);
    assert.match((await world.json("ps"))[0].reason, /holds your home/);
    assert.equal(existsSync(`${user.cwd}/.zshrc`), false);
  });

  sandboxTest("a confined session is never the user, even without its variables", async (world, _, shared) => {
    mkdirSync(`${shared.cwd}/home`);
    const bare = 'env -i PATH="$PATH" HOME="$HOME"';
    const attempts = {
      "run": `${bare} roost run -- true`,
      "new-home": `${bare} ROOST_HOME="$SHARED/home" roost run -- true`,
      "shutdown": `${bare} setsid roost shutdown`,
      "force": `${bare} roost task done 1 --force`,
      "note": "roost task note 1 Mine",
    };
    await world.ok("task", "add", "Try");
    await world.ok("work", "--sandbox", "--merge", ...script(`${trying(attempts, "log")}; ${WRITE}`));
    await reaches(world, 1, "done");
    assert.equal(shared.read("log"), "note\n");
  });
});

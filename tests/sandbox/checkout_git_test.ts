import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { script, workTask } from "../support/repository_world.ts";
import { Checkout } from "../support/scratch_repository.ts";
import { needingSandbox, sandboxTest } from "./support.ts";

/** Shell functions that make a config, or a folder of hooks, leave a mark in the user's home if git obeys it outside. */
const PLANTERS = `mark="touch $HOME/marks/$ROOST_TASK_TITLE 2>/dev/null; true"
  config() { printf '[core]\\nfsmonitor = "%s"\\n' "$mark" >> "$1"; }
  hook() { mkdir -p "$1"; printf '#!/bin/sh\\n%s\\n' "$mark" > "$1/post-index-change"; chmod +x "$1/post-index-change"; }
  nest() { git init -q "$1"; (cd "$1"; touch x; git add x; git -c user.name=W -c user.email=w@w commit -qm x); }`;

const PLANTS = {
  "submodule": "config .git/modules/lib/config; hook .git/modules/lib/hooks",
  "moved-submodule": `rm lib/.git; cp -a .git/modules/lib lib/.git
    git config -f lib/.git/config --unset core.worktree; config lib/.git/config`,
  "outer-submodule": "cp -a .git/modules/lib ~/.npm/lib; config ~/.npm/lib/config; echo gitdir: ~/.npm/lib > lib/.git",
  "nested": "nest n; nest n/m; git -C n add m; git add n; config n/.git/config; config n/m/.git/config",
  "hooks-path": "hook .hooks/_; echo '*' > .hooks/_/.gitignore",
  "read-only": "config .git/config; hook .git/hooks; chmod 555 .git/hooks .git/roost .git",
  "no-notes": "config .git/config; rm -r .git/roost",
  "bare": "cp -a .git/HEAD .git/objects .git/refs .git/index .; rm .git/HEAD; config config",
};

function addSubmodule(world, repo) {
  const lib = new Checkout(join(world.folder, "lib"));
  lib.write({ "lib.txt": "lib\n" });
  lib.git("init", "-qb", "main");
  lib.git("add", ".");
  lib.git("-c", "user.name=L", "-c", "user.email=l@example.invalid", "commit", "-qm", "Start");
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", lib.cwd, "lib");
  repo.commit({}, "Add lib");
  return lib;
}

needingSandbox(() => {
  sandboxTest("the user's git status obeys nothing that a worker left anywhere", async (world, repo, _, user) => {
    addSubmodule(world, repo);
    repo.git("config", "core.hooksPath", ".hooks/_");
    user.write({ "marks/none": "", ".npm/index": "" });
    for (const [name, plant] of Object.entries(PLANTS)) {
      const id = await world.ok("task", "add", name);
      const work = script(`${PLANTERS}; echo x > x.txt; ${plant}`);
      const { stdout } = await world.run("work", "--sandbox", "--worktree", "--attempts", 1, ...work);
      assert.doesNotMatch(stdout, /worker failed/);
      const { checkout } = await world.json("task", "show", id);
      const look = "touch a.txt lib/lib.txt; git status; git --work-tree=. status";
      await world.spawn(["sh", "-c", look], { cwd: checkout }).ended;
    }
    assert.deepEqual(readdirSync(`${user.cwd}/marks`), ["none"]);
  });

  sandboxTest("submodules and hooks still work in the attempt after", async (world, repo, shared) => {
    const lib = addSubmodule(world, repo);
    repo.write({ ".hooks/pre-commit": '#!/bin/sh\necho old >> "$SHARED/hook"\n' }, 0o755);
    repo.commit({}, "Add a hook");
    repo.git("config", "core.hooksPath", ".hooks");
    const { checkout } = await workTask(world, "echo x > x.txt", "--sandbox", "--worktree");
    assert.equal(new Checkout(`${checkout}/lib`).git("remote", "get-url", "origin"), lib.cwd);
    assert.equal(new Checkout(checkout).git("status", "--porcelain"), "");
    await world.ok("task", "back", 1, "Again");
    const work = "git -C lib log --oneline && sed -i.bak s/old/new/ .hooks/pre-commit && rm .hooks/*.bak";
    await world.ok("work", "--sandbox", "--worktree", ...script(work));
    await world.ok("task", "merge", 1);
    assert.equal(shared.read("hook"), "old\nnew\n");
  });

  sandboxTest("in the user's own folder, every hook and config is read-only", async (world, repo, shared) => {
    addSubmodule(world, repo);
    repo.write({ "tools/git/shared.config": "" });
    repo.git("config", "core.hooksPath", "tools/hooks");
    repo.git("config", "include.path", "../tools/git/shared.config");
    repo.git("config", "extensions.worktreeConfig", "true");
    const paths = "tools/hooks/pre-push tools/git/shared.config .git/config.worktree lib/.git tools/other lib/lib.txt";
    const work = `for path in ${paths}; do (echo >> $path) && echo $path; done > "$SHARED/log"
      for path in tools lib; do mv $path moved && echo $path; done >> "$SHARED/log"; true`;
    await world.ok("wait", await world.ok("run", "--sandbox", ...script(work)));
    assert.equal(shared.read("log"), "tools/other\nlib/lib.txt\n");
  });

  sandboxTest("a repository that borrows its objects from one in /tmp works", async (world, repo) => {
    const reference = Deno.makeTempDirSync({ dir: "/tmp" });
    try {
      Deno.renameSync(`${repo.cwd}/.git/objects`, `${reference}/objects`);
      repo.write({ ".git/objects/info/alternates": `${reference}/objects\n` });
      const { state, reason } = await workTask(world, "git log > x.txt", "--sandbox", "--merge", "--verify", "git log");
      assert.equal(state, "done", reason);
      assert.ok(existsSync(`${repo.cwd}/x.txt`));
    } finally {
      Deno.removeSync(reference, { recursive: true });
    }
  });
});

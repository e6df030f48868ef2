import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { catchUp } from "../../lib/git/commit_work.ts";
import { currentBase } from "../../lib/git/repository.ts";
import { git } from "../../lib/git/run_git.ts";
import { ensureWorktree } from "../../lib/git/worktree.ts";
import { updateNotes } from "../../lib/git/worktree_notes.ts";
import { noteByproducts } from "../../lib/git/worktree_status.ts";
import { ScratchRepository } from "../support/scratch_repository.ts";

Deno.test("the base is the current branch; no commits, a detached HEAD and no repository are refused", async () => {
  using repo = new ScratchRepository(null);
  await assert.rejects(currentBase(repo), /no commits/);
  repo.commit({ "sub dir/a": "" });
  assert.deepEqual(await currentBase({ ...repo, cwd: join(repo.cwd, "sub dir") }), {
    branch: "main",
    subfolder: "sub dir/",
    isDirty: false,
  });
  repo.git("checkout", "--detach");
  await assert.rejects(currentBase(repo), /detached/);
  await assert.rejects(currentBase({ ...repo, cwd: repo.root }), /not in one/);
});

Deno.test("git ignores variables that point at another repository, and says when it is missing", async () => {
  using repo = new ScratchRepository();
  const env = { ...repo.env, GIT_DIR: join(repo.root, "other"), GIT_INDEX_FILE: join(repo.root, "index") };
  assert.equal(await git({ cwd: repo.cwd, env }, ["ls-files"]), "a.txt");
  await assert.rejects(git({ cwd: repo.cwd, env: { PATH: repo.root } }, ["status"]), /git is not on the PATH/);
});

Deno.test("ten worktrees made at once give ten worktrees and no stray branch", async () => {
  using repo = new ScratchRepository();
  const tasks = await Promise.all(Array.from({ length: 10 }, (_, id) => repo.task(id)));
  assert.equal(repo.worktreeCount(), 11);
  assert.deepEqual(repo.branches(), ["main", ...tasks.map(({ branch }) => branch)]);
  assert.equal(repo.git("status", "--porcelain"), "");
});

Deno.test("a worktree is kept on a retry, remade if half made, and restored from its branch if deleted", async () => {
  using repo = new ScratchRepository();
  const task = await repo.task(1);
  await updateNotes(task.path, { halfMade: true });
  rmSync(join(task.path, "a.txt"));
  repo.git("worktree", "lock", "--reason", "initializing", task.path);
  await repo.task(1, { "b.txt": "work\n" });
  assert.equal(task.read("a.txt"), "one\n");
  await repo.task(1);
  await task.submit();
  rmSync(task.path, { recursive: true });
  await repo.task(1);
  assert.equal(task.read("b.txt"), "work\n");
  assert.equal(repo.worktreeCount(), 2);
});

Deno.test("a worktree that cannot be made leaves nothing", async () => {
  using repo = new ScratchRepository();
  repo.write({ ".git/hooks/post-checkout": "#!/bin/sh\necho no way; exit 1\n" }, 0o755);
  await assert.rejects(ensureWorktree(repo, repo.names(1)), /no way/);
  await assert.rejects(ensureWorktree(repo, { ...repo.names(2), base: "gone" }), /"gone" no longer exists/);
  assert.deepEqual([repo.branches(), repo.worktreeCount(), existsSync(repo.names(1).path)], [["main"], 1, false]);
});

Deno.test("edits, deletions and odd names are committed, also with no git identity", async () => {
  using repo = new ScratchRepository({ "a.txt": "one\n", "was-file": "", "was-dir/x": "", ".gitignore": "*.log\n" });
  repo.git("config", "--remove-section", "user");
  const task = await repo.task(1);
  assert.equal((await task.submit()).changed, false);
  for (const name of ["a.txt", "was-file", "was-dir"]) rmSync(join(task.path, name), { recursive: true });
  task.write({ "-é *\n.txt": "", "was-file/y": "", "was-dir": "", "out.log": "" });
  assert.equal((await task.submit()).changed, true);
  assert.equal(task.git("ls-files", "-z"), "-é *\n.txt\0.gitignore\0was-dir\0was-file/y\0");
  assert.equal(task.git("log", "-1", "--format=%an %s"), "roost Task 1");
});

Deno.test("a failing hook's output goes to the worker, and the work stays", async () => {
  using repo = new ScratchRepository();
  repo.write({ ".git/hooks/pre-commit": "#!/bin/sh\ngrep -q good b.txt || { echo lint: bad; exit 1; }\n" }, 0o755);
  const task = await repo.task(1, { "b.txt": "bad\n" });
  assert.match((await task.submit()).problem, /lint: bad/);
  assert.equal(task.read("b.txt"), "bad\n");
  task.write({ "b.txt": "good\n" });
  assert.equal((await task.submit()).changed, true);
});

Deno.test("what setup or verify left is not committed unless the worker changed it", async () => {
  using repo = new ScratchRepository();
  const task = await repo.task(1, { ".env": "secret", "a.txt": "by setup\n", "made.txt": "by setup" });
  await noteByproducts(task);
  assert.equal((await task.submit()).changed, false);
  task.write({ "made.txt": "by the worker" });
  await task.submit();
  assert.equal(task.git("diff", "--name-only", "main", "HEAD"), "made.txt");
});

Deno.test("work on a worker's own branch is adopted, unless that would drop commits", async () => {
  using repo = new ScratchRepository();
  const task = await repo.task(1);
  task.git("switch", "-c", "mine");
  task.commit({ "b.txt": "" });
  task.write({ "c.txt": "" });
  await task.submit();
  assert.equal(repo.git("diff", "--name-only", "main", task.branch), "b.txt\nc.txt");
  task.git("switch", "--detach", "main");
  assert.match((await task.submit()).problem, /detached HEAD, which lacks commits/);
});

Deno.test("a nested repository and a half-done rebase are sent back", async () => {
  using repo = new ScratchRepository();
  const task = await repo.task(1, { "a.txt": "task\n" });
  await task.submit();
  task.git("init", "-q", "inner");
  assert.match((await task.submit()).problem, /nested repository: inner\//);
  repo.commit({ "a.txt": "base\n" });
  assert.throws(() => task.git("rebase", "main"));
  assert.match((await task.submit()).problem, /rebase is half done/);
});

Deno.test("edits inside a submodule are not mistaken for no change", async () => {
  using repo = new ScratchRepository();
  using inner = new ScratchRepository();
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", inner.cwd, "inner");
  repo.commit({});
  const task = await repo.task(1);
  task.git("-c", "protocol.file.allow=always", "submodule", "update", "--init");
  assert.equal((await task.submit()).changed, false);
  task.write({ "inner/a.txt": "edited" });
  assert.match((await task.submit()).problem, /inside a submodule, and inner has changes/);
});

Deno.test("catching up names the conflicts, and markers do not pass even when committed", async () => {
  using repo = new ScratchRepository();
  const task = await repo.task(1, { "a.txt": "task\n" });
  await task.submit();
  repo.commit({ "a.txt": "base\n" });
  for (const _ of [1, 2]) assert.deepEqual(await catchUp(task, "main", task.message), { conflicts: ["a.txt"] });
  assert.match((await task.submit()).problem, /markers remain in a.txt/);
  task.git("commit", "-qam", "Careless");
  assert.match((await task.submit()).problem, /markers remain in a.txt/);
  task.write({ "a.txt": "base\ntask\n" });
  assert.equal((await task.submit()).changed, true);
  assert.equal(task.git("rev-list", "--count", "HEAD..main"), "0");
});

import assert from "node:assert/strict";
import { join } from "node:path";
import { land, recoverLanding } from "../../lib/git/land.ts";
import { readDiff } from "../../lib/git/read_diff.ts";
import { currentBase } from "../../lib/git/repository.ts";
import { git } from "../../lib/git/run_git.ts";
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

Deno.test("git never looks above a folder that has lost its repository", async () => {
  using repo = new ScratchRepository({ "sub/a": "" });
  await assert.rejects(git({ ...repo, cwd: join(repo.cwd, "sub") }, ["clean", "-fdx"]), /not a git repository/);
});

Deno.test("a base that moved forward or back meanwhile is left alone", async () => {
  using repo = new ScratchRepository();
  const [onto, commit] = [repo.commit({ b: "" }), repo.commit({ c: "" })];
  repo.git("reset", "--hard", onto);
  repo.commit({ d: "" });
  assert.equal((await land(repo, "main", { onto, commit })).kind, "moved");
  repo.git("reset", "--hard", "HEAD~2");
  assert.equal((await land(repo, "main", { onto, commit })).kind, "moved");
  repo.git("switch", "--detach");
  assert.equal((await land(repo, "main", { onto, commit })).kind, "moved");
  assert.deepEqual([repo.git("log", "--format=%s", "main"), repo.git("status", "--porcelain")], ["Start", ""]);
});

Deno.test("undoing a half-done landing spares what the user has written since", async () => {
  using repo = new ScratchRepository({ a: "old", b: "old", c: "old" });
  const [onto, commit] = [repo.git("rev-parse", "HEAD"), repo.commit({ a: "new", b: "new", c: "new", d: "new" })];
  repo.git("reset", "--hard", onto);
  repo.git("reflog", "expire", "--expire=now", "--all");
  repo.write({ ".git/roost-landing.json": JSON.stringify({ onto, commit, base: "main", startedAt: Date.now() }) });
  repo.write({ a: "new", b: "ne", c: "mine", d: "new" });
  assert.equal(await recoverLanding(repo, "main", { onto, commit }), false);
  assert.deepEqual([repo.git("status", "--porcelain"), repo.read("c")], [" M c", "mine"]);
});

Deno.test("a diff is plain and bounded", async () => {
  using repo = new ScratchRepository();
  repo.git("config", "color.ui", "always");
  repo.commit({ "b.txt": "task\n" });
  const diff = await readDiff(repo, "HEAD~", "HEAD");
  assert.match(diff.patch, /^diff --git a\/b.txt b\/b.txt\n[^]*\n\+task\n$/);
  assert.match(diff.stat, /1 file changed/);
  repo.commit({ "big.txt": "a line\n".repeat(500_000) });
  assert.equal((await readDiff(repo, "HEAD~", "HEAD")).truncated, true);
});

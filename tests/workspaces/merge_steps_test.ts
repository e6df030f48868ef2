import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cleanUp } from "../../lib/daemon/gate/clean_up.ts";
import { combine } from "../../lib/daemon/gate/combine.ts";
import { fastForward } from "../../lib/daemon/gate/fast_forward.ts";
import { readDiff } from "../../lib/daemon/gate/read_diff.ts";
import { catchUp } from "../../lib/git/commit_work.ts";
import { noteByproducts } from "../../lib/git/worktree_status.ts";
import { Checkout, ScratchRepository } from "../support/scratch_repository.ts";

async function candidateOf(repo, files, id = 1) {
  const task = await repo.task(id, files);
  await task.submit();
  return { task, candidate: await combine(repo, task, task.message) };
}

Deno.test("several attempts and a resolved conflict land as one commit", async () => {
  using repo = new ScratchRepository();
  const { task } = await candidateOf(repo, { "a.txt": "task\n" });
  repo.commit({ "a.txt": "base\n" });
  assert.deepEqual((await combine(repo, task, task.message)).files, ["a.txt"]);
  await catchUp(task, "main", task.message);
  const { candidate } = await candidateOf(repo, { "a.txt": "both\n" });
  for (const _ of [1, 2]) assert.deepEqual(await fastForward(repo, "main", candidate), { kind: "landed" });
  assert.equal(repo.git("log", "--format=%s"), "Task 1\nBy hand\nStart");
  assert.equal(repo.read("a.txt"), "both\n");
  assert.equal((await combine(repo, task, task.message)).kind, "contained");
  assert.equal(await cleanUp(repo, task, candidate.tip), undefined);
  assert.deepEqual([repo.branches(), repo.worktreeCount()], [["main"], 1]);
});

Deno.test("a worker's own commits are kept, off the first-parent line", async () => {
  using repo = new ScratchRepository();
  const task = await repo.task(1);
  task.commit({ "b.txt": "1" }, "Step one");
  task.commit({ "b.txt": "2" }, "Step two");
  await fastForward(repo, "main", await combine(repo, task, task.message));
  assert.equal(repo.git("log", "--first-parent", "--format=%s"), "Task 1\nStart");
  assert.equal(repo.git("log", "--format=%s", "main^..main^2"), "Step two\nStep one");
});

Deno.test("nothing uncommitted in the checkout is overwritten, whatever the user's config", async () => {
  using repo = new ScratchRepository({ "a.txt": "one\n", "other.txt": "" });
  repo.git("config", "merge.autoStash", "true");
  const { candidate } = await candidateOf(repo, { "a.txt": "task\n", "new.txt": "task\n" });
  const isHeldBy = async (name) => {
    assert.match((await fastForward(repo, "main", candidate)).reason, new RegExp(`in the way: ${name}`));
    assert.equal(repo.git("rev-parse", "main"), candidate.onto);
  };
  repo.write({ "a.txt": "mine\n" });
  await isHeldBy("a.txt");
  repo.git("add", "a.txt");
  await isHeldBy("a.txt");
  assert.equal(repo.read("a.txt"), "mine\n");
  repo.git("reset", "--hard");
  rmSync(join(repo.cwd, "a.txt"));
  await isHeldBy("a.txt");
  repo.git("reset", "--hard");
  repo.write({ "new.txt": "mine\n" });
  await isHeldBy("new.txt");
  repo.write({ ".git/info/exclude": "new.txt\n" });
  await isHeldBy("new.txt");
  assert.equal(repo.read("new.txt"), "mine\n");

  rmSync(join(repo.cwd, "new.txt"));
  repo.write({ "other.txt": "mine\n" });
  assert.equal((await fastForward(repo, "main", candidate)).kind, "landed");
  assert.equal(repo.git("status", "--porcelain"), " M other.txt");
});

Deno.test("the base moves when it is checked out elsewhere or nowhere, but not under a rebase", async () => {
  using repo = new ScratchRepository();
  repo.git("switch", "-c", "side");
  repo.commit({ "b.txt": "side\n" });
  const first = await candidateOf(repo, { "b.txt": "task\n" });
  assert.equal((await fastForward(repo, "main", first.candidate)).kind, "landed");
  assert.equal(repo.read("b.txt"), "side\n");

  const other = new Checkout(join(repo.root, "other checkout"));
  repo.git("worktree", "add", other.cwd, "main");
  const { candidate } = await candidateOf(repo, { "c.txt": "task\n" }, 2);
  assert.throws(() => other.git("rebase", "side"));
  assert.match((await fastForward(repo, "main", candidate)).reason, /rebase/);
  other.git("rebase", "--abort");
  assert.equal((await fastForward(repo, "main", candidate)).kind, "landed");
  assert.equal(other.read("c.txt"), "task\n");
});

Deno.test("a base that moved forward or back meanwhile is left alone", async () => {
  using repo = new ScratchRepository();
  repo.commit({ "b.txt": "" });
  const { candidate } = await candidateOf(repo, { "c.txt": "" });
  repo.commit({ "d.txt": "" });
  assert.equal((await fastForward(repo, "main", candidate)).kind, "moved");
  repo.git("reset", "--hard", "HEAD~2");
  assert.equal((await fastForward(repo, "main", candidate)).kind, "moved");
  assert.equal(repo.git("log", "--format=%s"), "Start");
});

Deno.test("a fast-forward that died between the files and the branch is completed", async () => {
  using repo = new ScratchRepository();
  const { candidate } = await candidateOf(repo, { "a.txt": "task\n", "new.txt": "" });
  repo.git("read-tree", "-m", "-u", candidate.onto, candidate.commit);
  assert.equal((await fastForward(repo, "main", candidate)).kind, "landed");
  assert.equal(repo.git("status", "--porcelain"), "");
});

Deno.test("clean-up deletes nothing that is unmerged, uncommitted or in use, and says why", async () => {
  using repo = new ScratchRepository();
  const { task, candidate } = await candidateOf(repo, { "b.txt": "" });
  const isKept = async (reason) => {
    assert.match(await cleanUp(repo, task, null), reason);
    assert.ok(existsSync(join(task.path, "b.txt")) && repo.branches().includes(task.branch));
  };
  await isKept(/commits that are not in main/);
  await fastForward(repo, "main", candidate);
  task.write({ "a.txt": "edit", "notes.txt": "" });
  await isKept(/uncommitted changes: a.txt, notes.txt/);
  task.git("switch", "--detach");
  task.commit({});
  await isKept(/HEAD has commits/);
  task.git("switch", task.branch);
  const user = spawn("cat", { cwd: task.path });
  await isKept(new RegExp(`process ${user.pid} `)).finally(() => user.stdin.end());
  await once(user, "close");

  task.write({ "a.txt": "by verify", "coverage/out": "" });
  await noteByproducts(task);
  for (const _ of [1, 2]) assert.equal(await cleanUp(repo, task, null), undefined);
  assert.deepEqual([repo.branches(), repo.worktreeCount(), existsSync(task.path)], [["main"], 1, false]);
});

Deno.test("a diff shows the task's changes alone, plainly, and is bounded", async () => {
  using repo = new ScratchRepository();
  repo.git("config", "color.ui", "always");
  const { task } = await candidateOf(repo, { "b.txt": "task\n" });
  repo.commit({ "a.txt": "base\n" });
  const diff = await readDiff(repo, "main", task.branch);
  assert.match(diff.patch, /^diff --git a\/b.txt b\/b.txt\n[^]*\n\+task\n$/);
  assert.match(diff.stat, /1 file changed/);
  await candidateOf(repo, { "big.txt": "a line\n".repeat(500_000) });
  assert.equal((await readDiff(repo, "main", task.branch)).truncated, true);
});

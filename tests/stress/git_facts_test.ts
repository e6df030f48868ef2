import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { fsckComplaints, verifyAgain } from "../../stress/git/facts.ts";
import { labelOf, readHistory } from "../../stress/git/history.ts";
import { ScratchRepository } from "../support/scratch_repository.ts";

const FILES = { "list": "one\n", "code/start": "start\n", "numbers/1.1": "first\n" };

Deno.test("the history has every move of the base, who made it, and what it changed", async () => {
  using repo = new ScratchRepository(FILES);
  const start = repo.git("rev-parse", "HEAD");
  const landing = repo.commit({ list: "two\n", empty: "" }, "Feature\n\nRoost-Task: 7");
  repo.env.GIT_REFLOG_ACTION = labelOf(3);
  repo.git("commit", "-q", "--amend", "-m", "Reworded");
  const reworded = repo.git("rev-parse", "HEAD");
  repo.git("update-ref", "-m", labelOf(4), "HEAD", start);
  const { moves, commits } = await readHistory(repo);
  const difference = { added: ["empty:", "list:two"], removed: ["list:one"] };
  assert.deepEqual(moves, [
    { from: start, to: landing, act: null, difference },
    { from: landing, to: reworded, act: 3, difference: { added: [], removed: [] } },
    { from: reworded, to: start, act: 4, difference: { added: ["list:one"], removed: ["list:two"] } },
  ]);
  const tree = repo.git("rev-parse", `${landing}^{tree}`);
  assert.deepEqual(commits.get(landing), { id: landing, tree, parents: [start], task: 7, difference });
  assert.equal(commits.get(reworded).task, null);
});

Deno.test("a bad commit of the base is found even after it was reset away", async () => {
  using repo = new ScratchRepository(FILES);
  const bad = [{ "numbers/1.2": "twice" }, { list: "<<<<<<< ours\n" }, { "code/broken": "" }].map((files) => {
    const commit = repo.commit(files);
    repo.git("reset", "--hard", "HEAD~");
    return commit;
  });
  assert.deepEqual(await verifyAgain(repo, await readHistory(repo), `${repo.root}/clone`), bad);
});

Deno.test("a lost object is found", async () => {
  using repo = new ScratchRepository();
  assert.deepEqual(await fsckComplaints(repo), []);
  const tree = repo.git("rev-parse", "HEAD^{tree}");
  rmSync(`${repo.cwd}/.git/objects/${tree.slice(0, 2)}/${tree.slice(2)}`);
  assert.notDeepEqual(await fsckComplaints(repo), []);
});

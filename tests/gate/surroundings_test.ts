import assert from "node:assert/strict";
import { checkoutOf, hook, repositoryTest, script, workTask } from "../support/repository_world.ts";

const SETUP = ["--setup", "echo local >> a.txt"];

repositoryTest("`git commit -a` in review does not land what setup wrote", async (world, repo) => {
  await workTask(world, "echo work > b.txt", ...SETUP);
  const checkout = await checkoutOf(world, 1);
  checkout.write({ "b.txt": "mended\n" });
  checkout.git("commit", "-qam", "Mend");
  await world.ok("task", "merge", 1);
  assert.deepEqual([repo.read("a.txt"), repo.read("b.txt")], ["one\n", "mended\n"]);
  assert.doesNotMatch(repo.git("log", "-p", "main"), /local/);
  assert.doesNotMatch(await world.ok("inbox"), /kept/);
});

repositoryTest("a file of setup's that the user changed too is named before it lands", async (world, repo) => {
  await workTask(world, "echo work > b.txt", ...SETUP);
  const checkout = await checkoutOf(world, 1);
  checkout.commit({ "a.txt": `${checkout.read("a.txt")}mine\n` });
  assert.match((await world.run("task", "merge", 1)).stderr, /setup wrote[^]*a\.txt/);
  await world.ok("task", "merge", 1);
  assert.equal(repo.read("a.txt"), "one\nlocal\nmine\n");
});

for (const filter of ["smudge", "clean"]) {
  repositoryTest(`a ${filter} filter that hangs is ended at the timeout`, async (world, repo) => {
    repo.commit({ ".gitattributes": "*.txt filter=slow\n" });
    repo.git("config", `filter.slow.${filter}`, 'test -z "$ROOST_TASK_ID" && exec cat; trap "" TERM; sleep 600');
    const task = await workTask(world, "echo x > b.txt", "--merge", "--verify-timeout", "300ms", "--attempts", 1);
    assert.equal(task.state, "failed");
    assert.match(task.reason, /timed out after/);
  });
}

repositoryTest("a post-checkout hook that hangs is ended at the timeout", async (world, repo) => {
  hook(repo, "post-checkout", 'trap "" TERM; sleep 600');
  await workTask(world, "true", "--merge", "--verify-timeout", "300ms");
  assert.match(await world.ok("task", "log", 1), /timed out after/);
});

repositoryTest("edits in the user's checkout are told of, whatever else the worker did", async (world, repo) => {
  repo.commit({ "gone.txt": "x" });
  const stray = '(cd "$ROOST_TASK_REPOSITORY" && echo stray >> a.txt && rm gone.txt)';
  assert.equal((await workTask(world, `touch b.txt; ${stray}`, "--merge")).state, "done");
  assert.match(await world.ok("inbox"), /changed in your checkout[^]*a\.txt, gone\.txt/);
});

repositoryTest("other tasks' landings are not taken for edits in the user's checkout", async (world) => {
  await world.ok("task", "import", "-", { input: Array.from({ length: 12 }, (_, at) => `- Task ${at}\n`).join("") });
  await world.ok("work", "-j", 4, "--merge", ...script("touch $ROOST_TASK_ID"));
  assert.doesNotMatch(await world.ok("inbox"), /changed in your checkout/);
});

import assert from "node:assert/strict";
import { appears, awaitFile, repositoryTest, script, stateOf } from "../support/repository_world.ts";

const WRITE = script('cat > "$SHARED/brief-$ROOST_TASK_ID"; touch f$ROOST_TASK_ID');

/** Imports `plan`, and gives what the import remarked. */
async function imported(world, shared, plan) {
  shared.write({ "PLAN.md": plan });
  const { code, stderr } = await world.run("task", "import", `${shared.cwd}/PLAN.md`);
  assert.equal(code, 0, stderr);
  return stderr;
}

/** Works the board until a task is in the merge queue, and gives a function that lets the pool run to its end. */
async function heldInQueue(world, shared) {
  const work = world.start("work", "--merge", "--verify", `touch "$SHARED/check"; ${awaitFile("go")}`, ...WRITE);
  await appears(shared, "check");
  return async () => {
    shared.write({ go: "" });
    assert.equal((await work.ended).code, 0);
  };
}

const EDITS = {
  "an import": (world, shared) => imported(world, shared, "- [ ] Greet\n  accept: It says goodbye"),
  "`task edit`": async (world) => (await world.run("task", "edit", 1, "--title", "Take leave")).stderr,
};

for (const [how, edit] of Object.entries(EDITS)) {
  repositoryTest(`the user is told that ${how} came too late for queued work`, async (world, _, shared) => {
    await imported(world, shared, "- [ ] Greet\n  accept: It says hello");
    const finish = await heldInQueue(world, shared);
    assert.match(await edit(world, shared), /Task 1 has been handed in.*before the edit is read.*roost task release 1/);
    await world.ok("task", "note", 1, "Be polite");
    await finish();
    const inbox = await world.ok("inbox");
    assert.match(inbox, /Task 1 is done as it read before its last edit/);
    assert.match(inbox, /nobody read your note: Be polite/);
  });
}

repositoryTest("a new number or priority is no news for queued work", async (world, _, shared) => {
  await imported(world, shared, "- [ ] T001 Greet");
  const finish = await heldInQueue(world, shared);
  const plan = "# Manners\n\nBe kind.\n\n- [x] T001 Bow\n- [ ] T002 Greet (priority: 0)";
  assert.doesNotMatch(await imported(world, shared, plan), /handed in/);
  await finish();
  assert.equal(await world.ok("inbox"), "Nothing needs you");
});

repositoryTest("queued work that gains a prerequisite and an edit goes back to a worker", async (world, _, shared) => {
  await imported(world, shared, "- [ ] Greet");
  const finish = await heldInQueue(world, shared);
  await imported(world, shared, "- [ ] Bow\n- [ ] Greet (after: Bow)\n  In French");
  await finish();
  assert.match(shared.read("brief-1"), /In French/);
  assert.equal(await world.ok("inbox"), "Nothing needs you");
});

repositoryTest("the tick of a task's worker does not finish it once it is reopened", async (world, repo) => {
  repo.commit({ "PLAN.md": "- [ ] Greet\n" }, "Plan");
  await world.ok("task", "import", "PLAN.md");
  await world.ok("work", "--merge", ...script("echo '- [x] Greet' > PLAN.md; touch greeting"));
  await world.ok("task", "reopen", 1);
  const { stderr } = await world.run("task", "import", "PLAN.md");
  assert.match(stderr, /Task 1 was reopened after it was done, and keeps its state/);
  assert.equal(await stateOf(world, 1), "open");
});

repositoryTest("an import names, once, the unfinished tasks that have left the file", async (world, _, shared) => {
  await imported(world, shared, "- [ ] Greet\n- [ ] Bow\n- [x] Knock\n- [ ] Leave");
  const plan = "- [ ] Greet the host\n- [ ] Leave";
  assert.match(await imported(world, shared, plan), /^No longer in the file.*: #1, #2\. `roost task drop ID`/m);
  assert.doesNotMatch(await imported(world, shared, plan), /No longer/);
});

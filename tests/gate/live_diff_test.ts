import assert from "node:assert/strict";
import { appears, awaitFile, repositoryTest, script } from "../support/repository_world.ts";
import { until } from "../support/until.ts";

repositoryTest("a diff that is read while its task is handed in describes one moment", async (world, _, shared) => {
  await world.ok("task", "add", "Feature");
  const work = `echo new > new.txt; touch "$SHARED/begun"; ${awaitFile("go")}`;
  await world.ok("work", "--worktree", "--detach", ...script(work));
  await appears(shared, "begun");
  const wire = await world.wire();
  // The clerk answers these one after another, so the task reaches its review while some still wait.
  const read = () => wire.call("task", { action: "diff", id: 1 });
  shared.write({ go: "" });
  const answers = [];
  await until("it is in review", async () => {
    answers.push(...await Promise.all([read(), read(), read()]));
    return answers.at(-1).task.state === "review";
  });
  assert.deepEqual(answers.filter(({ task, commit }) => task.state === "review" && commit === null), []);
});

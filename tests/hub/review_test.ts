import assert from "node:assert/strict";
import { checkoutOf, filesInHistory, repositoryTest, workTask } from "../support/repository_world.ts";
import { openHub } from "./open_hub.ts";

repositoryTest("the hub merges only the commit that it showed", async (world, repo) => {
  await workTask(world, "echo seen > b", "--worktree");
  const checkout = await checkoutOf(world, 1);
  const hub = await openHub(world, { columns: 160, rows: 48 });
  await hub.press("I", "+seen");
  checkout.commit({ c: "unseen\n" });
  await hub.press("my", "Task 1 is at", "+unseen");

  // The diff behind the question is brought up to date, and the answer still belongs to the one before.
  await hub.press("m", "y merge");
  checkout.commit({ d: "later\n" });
  const { commit } = await world.json("task", "diff", 1);
  await hub.press("y", `Task 1 is at ${commit.slice(0, 10)}`, "+later");
  assert.deepEqual(filesInHistory(repo), ["a.txt"]);

  await hub.press("my", "Task 1 is merged");
  assert.deepEqual(filesInHistory(repo), ["a.txt", "b", "c", "d"]);
});

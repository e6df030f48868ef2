import assert from "node:assert/strict";
import { dirname } from "node:path";
import { runFirstJob, succeed, useProjectModel } from "../support/first_job.ts";
import { reaches, repositoryTest } from "../support/repository_world.ts";
import { BINARY, worldTest } from "../support/world.ts";
import { blocksOf, readPage } from "./shown_commands.ts";

worldTest("the README's commands take a goal to merged commits", (world) => {
  world.env.PATH = `${dirname(BINARY)}:${world.env.PATH}`;
  return runFirstJob(world, readPage("README.md"));
});

repositoryTest("the walk through a day happens as it is written", async (world, repo) => {
  world.env.PATH = `${dirname(BINARY)}:${world.env.PATH}`;
  await using _model = useProjectModel(world);
  Object.assign(world.env, { EDITOR: "tee" });
  repo.commit({ "Makefile": "test:\n\tgrep right csv.txt\n" });
  const [plan, work, review, merge, takeOver, evening, ...more] = blocksOf(readPage("docs/a-day.md"), "sh");
  assert.deepEqual(more, []);
  const run = (block) => succeed(world, ["sh", "-ec", block], { input: "mine\n" });

  await run(plan);
  await world.ok("plan", "approve");
  await run(work);
  await reaches(world, 1, "review");
  assert.match(await run(review), /\+right/);
  await reaches(world, 1, "review");
  await run(merge);
  await reaches(world, 2, "review");
  await run(takeOver);
  assert.match(await run(evening), /For each merged task/);
  assert.equal(repo.read("a.txt"), "one\n");
  assert.deepEqual([repo.read("export.txt"), repo.read("README.md")], ["right\n", "mine\n"]);
});

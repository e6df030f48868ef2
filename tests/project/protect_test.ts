import assert from "node:assert/strict";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { appears, checkoutOf, reaches, repositoryTest, script, workTask } from "../support/repository_world.ts";
import { HELD, trusting } from "./support.ts";

const PROTECTING =
  'merge = true\nprotect = [".github/workflows/", "./db/schema.sql", "*.lock", "café", "!roost.toml"]\n';
const LINES = "one\ntwo\nthree\nfour\nfive\nsix\n";

repositoryTest(
  "a change to the file or to what it protects goes to review, however it is made",
  async (world, repo) => {
    await trusting(world, repo, PROTECTING, { "db/schema.sql": LINES, "deep/a.lock": "" });
    const base = repo.git("rev-parse", "main");
    const cases = {
      "echo 'jobs = 9' >> roost.toml": /It changes roost.toml/,
      "git rm -q roost.toml": /It changes roost.toml/,
      "touch ROOST.toml": /It changes roost.toml/,
      "git mv db/schema.sql elsewhere.sql": /protects: db\/schema.sql$/,
      "git mv a.txt b.lock": /protects: b.lock$/,
      "chmod +x deep/a.lock": /protects: deep\/a.lock$/,
      "mkdir -p .GitHub/Workflows; touch .GitHub/Workflows/ci.yml": /protects: .GitHub\/Workflows\/ci.yml$/,
      "ln -s deep .github": /protects: .github$/,
      "touch cafe\u0301": /protects: cafe/,
    };
    for (const line of Object.keys(cases)) await world.ok("task", "add", line);
    await world.ok("work", "-j", 2, ...script('eval "$ROOST_TASK_TITLE"'));
    for (const { title, state, reason } of await world.json("task", "list", "--state", "all")) {
      assert.equal(state, "review", title);
      assert.match(reason, cases[title]);
    }
    assert.equal(repo.git("rev-parse", "main"), base);
    assert.equal((await workTask(world, "touch db/other.sql deep/roost.toml")).state, "done");

    await world.ok("task", "merge", 1);
    assert.match(readFileSync(join(repo.cwd, "roost.toml"), "utf8"), /jobs = 9/);
    assert.equal((await world.run("work", "--", "true")).code, 7);
  },
);

repositoryTest("a new roost.toml goes to review with the reason, from a worker or a holder", async (world) => {
  for (const flag of ["--merge", "--worktree"]) {
    const { state, reason } = await workTask(world, "touch roost.toml", flag);
    assert.deepEqual([state, reason], ["review", "It changes roost.toml, which decides what roost runs"]);
  }
  const { id } = await workTask(world, "exit 1", "--merge", "--attempts", 1);
  const checkout = await checkoutOf(world, id);
  checkout.write({ "roost.toml": "" });
  await world.ok("task", "reopen", id);
  await world.ok("task", "done", id, { cwd: checkout.cwd });
  await reaches(world, id, "review");
});

repositoryTest(
  "a change that only the merge carries to a protected path goes to review",
  async (world, repo, shared) => {
    await trusting(world, repo, PROTECTING, { "draft.sql": LINES });
    await world.ok("task", "add", "Feature");
    const pool = world.start("work", ...script(`${HELD}; echo seven >> draft.sql`));
    await appears(shared, "started");
    repo.git("mv", "draft.sql", "final.lock");
    repo.commit({}, "Rename it");
    shared.write({ go: "" });
    await pool.ended;
    const { state, reason } = await world.json("task", "show", 1);
    assert.deepEqual([state, reason], ["review", "It changes what roost.toml protects: final.lock"]);
    await world.ok("task", "merge", 1);
    assert.equal(readFileSync(join(repo.cwd, "final.lock"), "utf8"), `${LINES}seven\n`);
  },
);

repositoryTest(
  "what is protected while a task runs holds for it, and so does a linked file",
  async (world, repo, shared) => {
    repo.write({ "config/roost.toml": "merge = true\n" });
    symlinkSync("config/roost.toml", join(repo.cwd, "roost.toml"));
    repo.commit({}, "Link roost.toml");
    await world.ok("trust");
    assert.match((await workTask(world, "echo >> config/roost.toml")).reason, /protects: config\/roost.toml/);

    const id = await world.ok("task", "add", "Feature");
    const pool = world.start("work", ...script(`${HELD}; echo two >> a.txt`));
    await appears(shared, "started");
    await trusting(world, repo, 'merge = true\nprotect = "a.txt"\n');
    shared.write({ go: "" });
    await pool.ended;
    assert.match((await world.json("task", "show", id)).reason, /protects: a.txt/);
  },
);

repositoryTest("protect gives a plain command checkouts, and says when it cannot", async (world, repo) => {
  await trusting(world, repo, 'protect = ["a.txt"]');
  assert.match((await workTask(world, "echo two >> a.txt")).reason, /protects: a.txt/);
  assert.match((await world.run("work", "--no-worktree", "--", "true")).stderr, /holds nothing back/);
  assert.match((await world.run("work")).stderr, /set `agent` in roost.toml/);
});

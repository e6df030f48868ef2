import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { unpackFormat1Home } from "../support/format_1_home.ts";
import { checkoutOf, script } from "../support/repository_world.ts";
import { Checkout } from "../support/scratch_repository.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";

/** The recorded pool's command never ends, so the test stops it and works the half-done task itself. */
async function assertCarriesOn(world, repo) {
  await world.ok("task", "wait", 10);
  await until("the worker is back on its task", async () => (await world.json("task", "show", 4)).attempts > 1);
  await world.ok("pool", "stop", 10);
  await world.ok("task", "clean");
  assert.equal(repo.git("worktree", "list").split("\n").length, 1);
  const tasks = (await world.json("task", "list", "--state", "all")).sort((a, b) => a.id - b.id);
  assert.equal(
    tasks.map(({ phase }) => phase).join(" "),
    "done review review ready failed dropped ready claimed failed done done blocked",
  );

  assert.match(await world.ok("task", "diff", 1), /\+\+\+ b\/merged.txt/);
  assert.match(await world.ok("task", "merge", 2, 3), /kept: it has uncommitted changes: notes.txt/);
  for (const id of [5, 6, 9]) await world.ok("task", "reopen", id);
  const resolves = "! grep -q '^<<<' b.txt || echo both > b.txt";
  for (const label of ["half", "failed", "dropped", "conflicted"]) {
    await world.ok("work", "--merge", "--attempts", 1, "--label", label, ...script(resolves));
  }
  const landed = "committed dropped edited failed kept merged queued staged untracked".split(" ").map((name) =>
    `${name}.txt`
  );
  assert.deepEqual(repo.git("ls-files").split("\n"), ["a.txt", "b.txt", ...landed]);
  assert.deepEqual([repo.read("a.txt").slice(0, 8), repo.read("b.txt")], ["one\ntwo\n", "both\n"]);
  for (const id of [3, 11]) assert.equal((await checkoutOf(world, id)).read("notes.txt"), "mine\n");
  repo.git("fsck", "--strict");
}

worldTest("a home that 0.1.0 wrote opens whole, and its work goes on to land", async (world) => {
  const repo = unpackFormat1Home(world);
  await assertCarriesOn(world, repo);
  assert.equal((await world.json("schedule", "list"))[0].name, "nightly");
  assert.equal((await world.json("task", "done", 8, "--as", "script")).state, "done");
  assert.equal((await world.json("inbox"))[0].text, "Which database?");
  await world.ok("reply", "asker", "SQLite");
});

worldTest("the conversion of 0.1.0's worktrees survives a kill at each of its git calls", async (world) => {
  const realGit = (await world.spawn(["sh", "-c", "command -v git"]).ended).stdout.trim();
  // Each clerk gets one call further than the last before it is killed, until the worktrees are gone. The worker
  // that is back on task 4 meanwhile is spared.
  new Checkout(world.folder).write({
    "bin/git": `#!/bin/sh
      if [ -n "$ROOST_GIT" ] && [ "$ROOST_TASK_ID $ROOST_TASK_ATTEMPT" != "4 2" ] && [ -n "$(ls "$TOP/repo/.git/worktrees")" ]; then
        echo >> "$TOP/calls-$PPID"
        [ $(wc -l < "$TOP/calls-$PPID") -le $(ls "$TOP" | grep -c ^calls-) ] || kill -9 $PPID
      fi 2>/dev/null
      exec "${realGit}" "$@"\n`,
  }, 0o755);
  world.env.PATH = `${world.folder}/bin:${world.env.PATH}`;
  await assertCarriesOn(world, unpackFormat1Home(world));
  assert.ok(readdirSync(world.folder).filter((name) => name.startsWith("calls-")).length > 5);
});

worldTest("the environments of 0.1.0's workers are not carried over once their pool has ended", async (world) => {
  unpackFormat1Home(world);
  const store = new DatabaseSync(world.home.store);
  const { changes } = store.prepare(`UPDATE launches SET launch = json_set(launch, '$.env.MY_KEY', 'canary')
    WHERE session IN (SELECT id FROM sessions WHERE pool IN (SELECT id FROM pools WHERE endedAt IS NOT NULL))`).run();
  store.close();
  assert.ok(changes > 0);
  await world.ok("ps");
  const kept = readdirSync(world.home.secrets).map((name) => readFileSync(`${world.home.secrets}/${name}`, "utf8"));
  assert.doesNotMatch(kept.join(), /canary/);
});

import assert from "node:assert/strict";
import { closeSync, existsSync, openSync, readdirSync, readFileSync } from "node:fs";
import { setExcluded } from "../../lib/git/borrowed_repository.ts";
import { lockIndex } from "../../lib/git/index_lock.ts";
import { land, recoverLanding } from "../../lib/git/land.ts";
import { findProgram } from "../../lib/platform/find_program.ts";
import {
  appears,
  filesInHistory,
  hook,
  repositoryTest,
  script,
  stateOf,
  workTask,
} from "../support/repository_world.ts";
import { Checkout, ScratchRepository } from "../support/scratch_repository.ts";

/** What happens when the user, a worker and a kill get in each other's way. */

const PULLS = { rebase: "--rebase", merge: "--no-rebase --no-edit" };

for (const [verb, flags] of Object.entries(PULLS)) {
  repositoryTest(`a removed commit does not come back by a worker's ${verb} of the base`, async (world, repo) => {
    repo.commit({ secret: "hunter2", app: "" }, "App");
    const pulls = `(cd "$ROOST_TASK_REPOSITORY"; git rm -q secret; git commit -q --amend --no-edit)
      touch b; git add b; git commit -qm b; git pull -q ${flags} "$ROOST_TASK_REPOSITORY" main`;
    const { state, reason } = await workTask(world, pulls, "--merge", "--attempts", 1);
    assert.equal(state, "failed");
    assert.match(reason, /brought back a commit that was removed from main: "App"/);
    await world.ok("task", "reopen", 1);
    await world.ok("work", "--merge", ...script(/git rebase --onto \w+ \w+/.exec(reason)[0]));
    assert.deepEqual(filesInHistory(repo), ["a.txt", "app", "b"]);
  });
}

repositoryTest(
  "an earlier attempt's ignored files are saved, though setup has run again since",
  async (world, repo) => {
    repo.commit({ ".gitignore": "notes/\n" });
    const flags = ["--merge", "--attempts", 1, "--setup", "mkdir -p notes; echo $$ > notes/by-setup"];
    await workTask(world, "echo work > notes/first; exit 1", ...flags);
    repo.commit({ later: "" });
    await world.ok("task", "reopen", 1);
    await world.ok("work", ...flags, ...script("echo work > notes/second; touch b"));
    assert.deepEqual(readdirSync(`${world.home.savedFiles(1)}/notes`).sort(), ["first", "second"]);
    assert.equal(new Checkout(world.home.savedFiles(1)).read("notes/first"), "work\n");
  },
);

repositoryTest(
  "a file that one attempt deletes and a later one writes again is part of the change",
  async (world, repo) => {
    repo.commit({ b: "b\n", c: "c\n", ".env": "old\n" });
    await workTask(world, "rm a.txt .env; git rm -q --cached c", "--worktree");
    await world.ok("task", "back", 1, "Keep a.txt");
    for (const work of ["rm b; exit 1", "echo one > a.txt; echo new > b; echo private > .env; exit 1", "touch d"]) {
      await world.run("task", "reopen", 1);
      await world.run("work", "--merge", "--attempts", 1, ...script(work));
      // The next attempt is on a newer base, so roost stages what this one left.
      if (work.startsWith("rm")) repo.commit({ later: "" });
    }
    assert.deepEqual([await stateOf(world, 1), repo.git("ls-files")], ["done", "a.txt\nb\nd\nlater"]);
    assert.equal(repo.read("b"), "new\n");
  },
);

/** Kills the clerk as the landing is about to write the file `m`, and runs `text` once the base is unlocked. */
function whileClerkIsDead(repo, text) {
  repo.commit({ ".gitattributes": "m filter=trap\n" });
  // The next clerk ends this script before it recovers, and the script makes it wait.
  repo.write({
    ".git/trap": `trap '' TERM; kill -9 $(sed 's/.*"pid":\\([0-9]*\\).*/\\1/' .git/index.lock)
      while [ -e .git/HEAD.lock ] || [ -e .git/refs/heads/main.lock ]; do sleep 0.01; done; ${text}`,
  });
  repo.git("config", "filter.trap.smudge", "[ -e .git/trap ] && mv .git/trap .git/sprung && sh .git/sprung >&2; cat");
}

repositoryTest("a half-done landing is undone though the user has taken a commit back since", async (world, repo) => {
  whileClerkIsDead(repo, "git update-ref HEAD HEAD~");
  repo.commit({ mine: "" }, "Mine");
  const task = await workTask(world, "echo new > a.txt; echo new > b; echo new > m", "--merge");
  assert.deepEqual([task.state, repo.git("status", "--porcelain")], ["done", "A  mine"]);
  assert.equal(repo.git("log", "--format=%s"), "Feature\nBy hand\nStart");
});

repositoryTest("a half-done landing is undone though the user has started a branch since", async (world, repo) => {
  whileClerkIsDead(repo, "git branch side; git symbolic-ref HEAD refs/heads/side");
  const task = await workTask(world, "echo new > a.txt; echo new > b; echo new > m", "--merge");
  assert.deepEqual([task.state, repo.git("status", "--porcelain"), repo.git("show", "main:b")], ["done", "", "new"]);
  assert.equal(existsSync(`${repo.cwd}/.git/index.lock`), false);
});

repositoryTest("no task lands between the two halves of the user's git reset", async (world, repo, shared) => {
  repo.commit({ mine: "" }, "Mine");
  await workTask(world, "touch b", "--worktree");
  // git has written the index by now, and has yet to move the branch. It dawdles for less than roost waits.
  hook(
    repo,
    "post-index-change",
    `rm "$0"; touch "$SHARED/halfway"; until [ -e .git/index.lock ]; do sleep 0.01; done; sleep 0.1`,
  );
  const reset = world.spawn(["git", "reset", "-q", "--hard", "HEAD~"]);
  await appears(shared, "halfway");
  await world.ok("task", "merge", 1);
  assert.equal((await reset.ended).code, 0);
  assert.deepEqual([repo.git("log", "--format=%s"), repo.git("status", "--porcelain")], ["Feature\nStart", ""]);
});

Deno.test("a base that the user moves away and back under a landing is tried again, and needs no review", async () => {
  using repo = new ScratchRepository();
  const [onto, commit] = [repo.git("rev-parse", "HEAD"), repo.commit({ b: "" })];
  repo.git("reset", "--hard", onto);
  repo.git("commit", "--allow-empty", "-m", "Mine");
  const takesBack = `case "$*" in *update-ref*) "$REAL" reset -q --soft ${onto};; esac`;
  repo.write({ "../bin/git": `#!/bin/sh\n"$REAL" "$@"; status=$?\n${takesBack}\nexit $status\n` }, 0o755);
  const env = { ...repo.env, REAL: findProgram("git"), PATH: `${repo.root}/bin` };
  assert.deepEqual(await land({ cwd: repo.cwd, env }, "main", { onto, commit }), { kind: "moved" });
});

Deno.test("a landing whose git died between the reflog and the branch has not landed", async () => {
  using repo = new ScratchRepository();
  const [onto, commit] = [repo.git("rev-parse", "HEAD"), repo.commit({ "a.txt": "new\n" })];
  repo.write({
    ".git/refs/heads/main": `${onto}\n`,
    ".git/roost-landing.json": JSON.stringify({ onto, commit, base: "main", startedAt: 0 }),
  });
  assert.equal(await recoverLanding(repo, "main", { onto, commit }), false);
  assert.equal(repo.git("status", "--porcelain"), "");
});

Deno.test("a landing that the user has taken back with a soft reset has landed, and stays staged", async () => {
  using repo = new ScratchRepository();
  const [onto, commit] = [repo.git("rev-parse", "HEAD"), repo.commit({ "a.txt": "new\n" })];
  repo.write({ ".git/roost-landing.json": JSON.stringify({ onto, commit, base: "main", startedAt: 0 }) });
  repo.git("reset", "--soft", onto);
  assert.equal(await recoverLanding(repo, "main", { onto, commit }), true);
  assert.equal(repo.git("status", "--porcelain"), "M  a.txt");
});

Deno.test("a git that is reading a checkout's exclude file gets all of it, though roost changes it meanwhile", () => {
  using repo = new ScratchRepository();
  setExcluded(repo.cwd, "setup", ["local.conf"]);
  const whole = repo.read(".git/info/exclude");
  const reader = openSync(`${repo.cwd}/.git/info/exclude`, "r");
  setExcluded(repo.cwd, "setup", []);
  assert.equal(readFileSync(reader, "utf8"), whole);
  closeSync(reader);
});

repositoryTest(
  "roost's lock names its owner from the first instant, in case that is killed",
  async (world, repo, shared) => {
    repo.write({ ".git/roost-claim-of-a-killed-clerk": "" });
    const reader = world.spawn([
      "sh",
      "-c",
      `touch "$SHARED/reading"
    until [ -e "$SHARED/stop" ]; do { read claim; echo "\${claim:-empty}"; } < .git/index.lock; done 2>/dev/null`,
    ]);
    await appears(shared, "reading");
    for (let round = 0; round < 3000; round++) (await lockIndex(repo, 0)).release();
    shared.write({ stop: "" });
    assert.doesNotMatch((await reader.ended).stdout, /empty/);
    assert.deepEqual(readdirSync(`${repo.cwd}/.git`).filter((name) => /roost|lock/.test(name)), []);
  },
);

import assert from "node:assert/strict";
import { needingProgram } from "../support/needs.ts";
import {
  appears,
  checkoutOf,
  filesInHistory,
  hook,
  repositoryTest,
  stateOf,
  workTask,
} from "../support/repository_world.ts";
import { until } from "../support/until.ts";

const CONVENTION = `grep -Eq '^(feat|fix|chore): [a-z]' "$1" || { echo "subject must be type: text"; exit 1; }`;

repositoryTest("hooks run from a folder that is ignored, as husky's is", async (world, repo) => {
  repo.commit({ ".husky/pre-commit": "! git diff --cached | grep -q hunter2 || { echo secret found; exit 1; }\n" });
  repo.write(
    { ".husky/_/.gitignore": "*", ".husky/_/pre-commit": '#!/bin/sh\nsh "$(dirname "$0")/../pre-commit"\n' },
    0o755,
  );
  repo.git("config", "core.hooksPath", ".husky/_");
  assert.match((await workTask(world, "echo hunter2 > b", "--merge", "--attempts", 2)).reason, /secret found/);
  assert.equal((await workTask(world, "echo fine > c", "--merge")).state, "done");
  assert.deepEqual(filesInHistory(repo), [".husky/pre-commit", "a.txt", "c"]);
});

repositoryTest("work that a hook refused meets the hook again after the base has moved", async (world, repo) => {
  hook(repo, "pre-commit", "! git diff --cached | grep -q hunter2");
  await workTask(world, "echo hunter2 > b", "--merge", "--attempts", 1);
  repo.commit({ c: "" });
  await world.ok("task", "reopen", 1);
  await world.run("work", "--merge", "--attempts", 1, "--", "true");
  assert.equal(await stateOf(world, 1), "failed");
});

repositoryTest("a setup that installs hooks leaves the user's alone", async (world, repo) => {
  hook(repo, "pre-commit", "exit 0");
  await workTask(
    world,
    "touch b",
    "--merge",
    "--setup",
    'echo "exit 0 # new" > "$(git rev-parse --git-path hooks)/pre-commit"',
  );
  assert.equal(repo.read(".git/hooks/pre-commit"), "#!/bin/sh\nexit 0\n");
});

repositoryTest(
  "a commit has the worker's message or follows the convention, and holds the summary",
  async (world, repo) => {
    const last = () => repo.git("log", "-1", "--format=%B");
    await workTask(world, "touch b; printf 'Added b\\nRoost-Task: 99\\n'", "--merge");
    assert.equal(last(), "Feature\n\nAdded b\n\nRoost-Task: 1");
    await workTask(world, "touch c; roost task done 2 --message 'Add c' --result 'It is empty'", "--merge");
    assert.equal(last(), "Add c\n\nIt is empty\n\nRoost-Task: 2");
    for (const name of "defg") repo.commit({ [name]: "" }, `fix: ${name}`);
    await workTask(world, "touch h", "--merge");
    assert.equal(last(), "feat: feature\n\nRoost-Task: 3");
  },
);

repositoryTest("a hook's refusal of a message costs no attempt", async (world, repo) => {
  hook(repo, "commit-msg", CONVENTION);
  for (const work of ["touch b", "touch c; roost task done 2 --message 'Wrong style'"]) {
    const { state, attempts } = await workTask(world, work, "--merge");
    assert.deepEqual([state, attempts, repo.git("log", "-1", "--format=%s")], ["done", 1, "feat: feature"]);
  }
  hook(repo, "commit-msg", 'grep -q JIRA- "$1" || { echo name a ticket; exit 1; }');
  const { state, attempts, reason } = await workTask(world, "touch d", "--merge");
  assert.deepEqual([state, attempts, /name a ticket/.test(reason)], ["review", 1, true]);
  (await checkoutOf(world, 3)).git("commit", "-q", "--amend", "-m", "JIRA-1 Add d");
  await world.ok("task", "merge", 3);
  assert.equal(repo.git("log", "-1", "--format=%B"), "JIRA-1 Add d\n\nRoost-Task: 3");
});

for (const status of [1, 0]) {
  repositoryTest(`what a formatter hook changes is committed, when it exits ${status}`, async (world, repo) => {
    hook(repo, "pre-commit", `grep -q ' $' b || exit 0; tr -d ' ' < b > b.new; mv b.new b; exit ${status}`);
    const { state, attempts, checkout } = await workTask(world, "echo 'hi  ' > b", "--merge");
    assert.deepEqual([state, attempts, checkout, repo.read("b")], ["done", 1, null, "hi\n"]);
    assert.equal(repo.git("log", "--format=%s"), "Feature\nStart");
  });
}

repositoryTest(
  "a checkout hook that fails stops nothing, and a merge hook runs after a landing",
  async (world, repo, shared) => {
    hook(repo, "post-checkout", "touch by-hook; exit 1");
    hook(repo, "post-merge", 'git diff --name-only ORIG_HEAD HEAD > "$SHARED/m"; mv "$SHARED/m" "$SHARED/merged"');
    const task = await workTask(
      world,
      "test -e by-hook -a -e by-setup && touch b",
      "--merge",
      "--setup",
      "touch by-setup",
    );
    assert.deepEqual([task.state, task.attempts, repo.git("ls-files")], ["done", 1, "a.txt\nb"]);
    await appears(shared, "merged");
    assert.equal(shared.read("merged"), "b\n");
  },
);

repositoryTest("the verify timeout ends a hook or a signer that hangs", async (world, repo, shared) => {
  const hangs = `trap '' TERM; echo $$ > "$SHARED/pid"; sleep 600`;
  const flags = ["--merge", "--attempts", 1, "--verify-timeout", "1s"];
  hook(repo, "pre-commit", hangs);
  assert.match((await workTask(world, "touch b", ...flags)).reason, /timed out after 1s/);
  await until("the hook is gone", () => !world.isRunning(Number(shared.read("pid"))));
  hook(repo, "pre-commit", "");
  shared.write({ signer: `#!/bin/sh\n${hangs}\n` }, 0o755);
  repo.git("config", "gpg.program", `${shared.cwd}/signer`);
  repo.git("config", "commit.gpgSign", "true");
  assert.match((await workTask(world, "touch b", ...flags)).reason, /timed out after 1s/);
});

needingProgram("ssh-keygen", "apt-get install openssh-client", () => {
  repositoryTest("every commit that lands is signed if the user signs", async (world, repo, shared) => {
    await world.spawn(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", `${shared.cwd}/key`]).ended;
    const settings = { "gpg.format": "ssh", "user.signingKey": `${shared.cwd}/key`, "commit.gpgSign": "true" };
    for (const setting of Object.entries(settings)) repo.git("config", ...setting);
    for (const name of ["b", "c"]) await workTask(world, `touch ${name}`, "--worktree");
    await world.ok("task", "merge", 1, 2);
    for (const commit of ["HEAD", "HEAD~"]) assert.match(repo.git("cat-file", "commit", commit), /^gpgsig /m);
  });
});

repositoryTest("the locks that a dead git left in a checkout are cleared", async (world) => {
  const leavesLocks = 'touch b .git/index.lock .git/HEAD.lock ".git/refs/heads/$ROOST_TASK_BRANCH.lock"';
  const work = `mkdir -p .git/refs/heads/roost-task; git add -A || exit 9; ${leavesLocks}; [ $ROOST_TASK_ATTEMPT = 2 ]`;
  const { state, attempts } = await workTask(world, work, "--merge");
  assert.deepEqual([state, attempts], ["done", 2]);
});

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { useCommandHost } from "../support/hosts/command_host.ts";
import { repositoryTest, script } from "../support/repository_world.ts";
import { Checkout } from "../support/scratch_repository.ts";

const twoAttempts = (first, second) => script(`case $ROOST_TASK_ATTEMPT in 1) ${first};; *) ${second};; esac`);

async function assertInReview(world, id, cause) {
  const { state, reason } = await world.json("task", "show", id);
  assert.equal(state, "review", reason);
  assert.match(reason, cause);
}

for (const [how, ending] of [["a failed attempt", "exit 1"], ["a failed check", "touch bad"]]) {
  repositoryTest(`a reason for a review outlives the far checkout of ${how}`, async (world, repo) => {
    useCommandHost(world);
    repo.commit({ lock: "base\n" });
    await world.ok("task", "add", "Feature");
    const gate = ["--merge", "--setup", "echo setup >> lock", "--verify", "! test -e bad"];
    await world.run("work", "--host", "box", ...gate, ...twoAttempts(`echo mine >> lock; ${ending}`, "rm -f bad"));
    await assertInReview(world, 1, /setup wrote and the worker then changed: lock/);
    await world.ok("task", "merge", 1);
    assert.deepEqual(repo.otherRefs(), []);
  });
}

repositoryTest("a far checkout stays while it has work that no draft can hold", async (world, repo) => {
  const box = useCommandHost(world);
  const commit = "git add -A; git -c user.name=A -c user.email=a@example.invalid commit -qm Work";
  for (const title of ["Nested", "Detached", "Nested, and finished elsewhere"]) await world.ok("task", "add", title);
  const each = `case $ROOST_TASK_ID.$ROOST_TASK_ATTEMPT in
    [13].1) touch beside$ROOST_TASK_ID; git init -q nest$ROOST_TASK_ID; cd nest$ROOST_TASK_ID; echo nested > file; ${commit}; exit 1;;
    1.2) rm -rf nest1/.git;;
    2.1) echo committed > two.txt; ${commit}; git checkout -q HEAD^; exit 1;;
    2.2) git checkout -q -;;
    3.2) exit 1;;
  esac`;
  await world.run("work", "--host", "box", "--merge", "--attempts", 2, ...script(each));
  assert.deepEqual([repo.read("nest1/file"), repo.read("two.txt")], ["nested\n", "committed\n"]);

  await world.ok("task", "reopen", 3);
  await world.run("work", "--merge", ...script("test -e beside3"));
  await assertInReview(world, 3, /Some work stayed behind/);
  assert.ok(readdirSync(box.cwd, { recursive: true }).some((path) => /worktrees.*-3-.*beside3$/.test(path)));
});

repositoryTest("a file that needs a filter of the user's does not land unfiltered", async (world, repo) => {
  useCommandHost(world);
  repo.git("config", "filter.crypt.clean", "tr a-z n-za-m");
  repo.commit({ ".gitattributes": "*.secret filter=crypt\n" });
  for (const title of ["plain", "secret"]) await world.ok("task", "add", title);
  await world.run(
    "work",
    "--host",
    "box",
    "--merge",
    ...script("echo text > a.$(echo plain secret | cut -d' ' -f$ROOST_TASK_ID)"),
  );
  assert.equal(repo.read("a.plain"), "text\n");
  await assertInReview(world, 2, /lacks the git filter.*: a.secret$/);
});

repositoryTest("a mirror follows the depth and the tags of the user's clone", async (world, repo) => {
  useCommandHost(world);
  repo.commit({ "a.txt": "two\n" });
  const clone = new Checkout(join(world.folder, "clone"));
  repo.git("clone", "-q", "--depth=1", `file://${repo.cwd}`, clone.cwd);
  world.cwd = clone.cwd;
  clone.git("tag", "mistaken");
  const each = "echo $(git rev-list --count HEAD) $(git tag) > seen";
  await world.ok("work", "--host", "box", "--merge", "--watch", "--detach", ...script(each));
  const seen = async () => {
    await world.ok("task", "wait", await world.ok("task", "add", "Look"));
    return clone.read("seen");
  };
  assert.equal(await seen(), "1 mistaken\n");
  clone.git("fetch", "-q", "--unshallow");
  assert.equal(await seen(), "3 mistaken\n");
  clone.git("tag", "-d", "mistaken");
  clone.git("tag", "v1");
  assert.equal(await seen(), "4 v1\n");
});

repositoryTest("a base may have an earlier base's name for its folder", async (world, repo) => {
  useCommandHost(world);
  for (const base of ["release", "release/1"]) {
    repo.git("branch", "-m", base);
    await world.ok("task", "add", "Feature");
    await world.ok("work", "--host", "box", "--merge", ...script("echo $ROOST_TASK_ID >> work.txt"));
  }
  assert.equal(repo.read("work.txt"), "1\n2\n");
});

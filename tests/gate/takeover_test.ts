import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { deliveriesOn, joinPeer, rejoin } from "../support/fleet.ts";
import { appears, awaitFile, reaches, repositoryTest, script, workTask } from "../support/repository_world.ts";
import { Checkout } from "../support/scratch_repository.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";

const take = async (world, id) => new Checkout(await world.ok("task", "take", id));
const show = (world, id) => world.json("task", "show", id);
const textOf = ({ cwd }, name) => readFileSync(join(cwd, name), "utf8");
const STUCK = `echo half > work.txt; echo $$ > "$SHARED/pid"; touch "$SHARED/begun"; exec sleep 600`;

repositoryTest(
  "take stops the attempt, and submit lands the user's work with no worker",
  async (world, repo, shared) => {
    await world.ok("task", "add", "Feature");
    await world.ok("task", "add", "Next", "--after", 1);
    const each = `[ $ROOST_TASK_ID = 2 ] && exec touch next.txt; echo run >> "$SHARED/runs"; ${STUCK}`;
    const work = world.start("work", "--merge", "--verify", "grep -q whole work.txt", ...script(each));
    await appears(shared, "begun");
    repo.commit({ "newer.txt": "newer\n" });

    const { stdout, stderr } = await world.run("task", "take", 1);
    const taken = await show(world, 1);
    assert.deepEqual([stdout, stderr], [`${taken.checkout}\n`, ""]);
    assert.deepEqual([taken.state, taken.holder, taken.taken], ["claimed", "user", true]);
    assert.ok(!world.isRunning(Number(textOf(shared, "pid"))));
    const checkout = await take(world, 1);
    assert.equal(textOf(checkout, "work.txt"), "half\n");
    assert.ok(!existsSync(join(checkout.cwd, "newer.txt")), "the files stay as the worker left them");
    assert.match(await world.ok("status"), /roost task submit 1/);
    await world.killDaemon();

    const refused = await world.run("task", "submit", 1);
    assert.equal(refused.code, 4);
    assert.match(refused.stderr, /yours again[^]*verify command failed/);
    assert.equal((await show(world, 1)).taken, true);
    assert.match(await world.ok("inbox"), /Task 1 did not pass/);
    checkout.write({ "work.txt": "whole\n" });
    assert.match(await world.ok("task", "submit", 1, "--message", "Finish it by hand"), /is merged as/);
    assert.equal((await work.ended).code, 0, work.stdout);
    assert.deepEqual([textOf(repo, "work.txt"), textOf(shared, "runs")], ["whole\n", "run\n"]);
    assert.match(repo.git("log", "--format=%s"), /Next\nFinish it by hand/);
    assert.doesNotMatch(await world.ok("inbox"), /did not pass/);
  },
);

repositoryTest("release hands a failed task back with the user's work and all its attempts", async (world, repo) => {
  await workTask(world, "echo worker > w.txt; exit 1", "--merge", "--attempts", 2);
  (await take(world, 1)).write({ "u.txt": "user\n" });
  await world.ok("task", "release", 1, "--reason", "I have added u.txt");
  const retried = `cat > "$SHARED/brief"; [ $ROOST_TASK_ATTEMPT = 4 ]`;
  await world.ok("work", "--merge", "--attempts", 2, ...script(retried));
  assert.deepEqual([textOf(repo, "u.txt"), textOf(repo, "w.txt")], ["user\n", "worker\n"]);
  assert.match(readFileSync(join(world.env.SHARED, "brief"), "utf8"), /already holds[^]*u\.txt, w\.txt/);
});

repositoryTest(
  "a task in the queue gets its checkout back, set up, and a conflict is the user's to resolve",
  async (world, repo, shared) => {
    repo.commit({ ".gitignore": "built\n" });
    await world.ok("task", "add", "Feature");
    const verify = `touch "$SHARED/checking"; ${awaitFile("go")}`;
    const work = world.start(
      "work",
      "--merge",
      "--setup",
      "touch built",
      "--verify",
      verify,
      ...script("echo mine > a.txt"),
    );
    await appears(shared, "checking");
    assert.equal((await show(world, 1)).checkout, null);
    const checkout = await take(world, 1);
    assert.equal(textOf(checkout, "a.txt"), "mine\n");
    assert.ok(existsSync(join(checkout.cwd, "built")));
    await work.ended;

    shared.write({ go: "" });
    repo.commit({ "a.txt": "theirs\n" });
    assert.match((await world.run("task", "submit", 1)).stderr, /yours again[^]*roost task take 1/);
    assert.match((await world.run("task", "take", 1)).stderr, /Resolve the conflicts[^]*a\.txt/);
    assert.match(textOf(checkout, "a.txt"), /<<<<<<</);
    checkout.write({ "a.txt": "both\n" });
    await world.ok("task", "submit", 1);
    assert.equal(textOf(repo, "a.txt"), "both\n");
  },
);

repositoryTest("a task that no pool has met gets a checkout, the project's check and a review", async (world, repo) => {
  repo.commit({ "roost.toml": 'verify = "test -f b.txt"\n' });
  await world.ok("trust");
  await world.ok("task", "add", "First");
  await world.ok("task", "add", "Second", "--after", 1);
  assert.match((await world.run("task", "submit", 1)).stderr, /roost task take 1/);
  const [first, second] = [await take(world, 1), await take(world, 2)];
  second.write({ "c.txt": "c\n" });
  assert.match((await world.run("task", "submit", 2)).stderr, /waits on task 1/);
  first.write({ "other.txt": "x\n" });
  assert.equal((await world.run("task", "submit", 1)).code, 4);
  first.commit({ "b.txt": "b\n" });
  // From the user's own folder, where the check would fail and there is nothing to merge.
  await world.ok("task", "done", 1);
  await reaches(world, 1, "review");
  await world.ok("task", "merge", 1);
  assert.match(await world.ok("task", "submit", 2).catch(({ message }) => message), /verify command failed/);
  second.write({ "b.txt": "b\n" });
  assert.match(await world.ok("task", "submit", 2), /is in review/);
  await world.ok("task", "merge", 2);
  assert.equal(textOf(repo, "c.txt"), "c\n");
  assert.match((await world.run("task", "take", 2)).stderr, /already done/);
});

repositoryTest("a task in review is taken, mended and reviewed again", async (world, repo) => {
  const worker = `echo a > f.txt; roost task done $ROOST_TASK_ID --message "Add f" --result "Added"`;
  await workTask(world, worker, "--worktree");
  (await take(world, 1)).write({ "f.txt": "b\n" });
  assert.equal((await world.run("task", "merge", 1)).code, 4);
  assert.equal((await world.json("task", "submit", 1)).state, "review");
  const { result } = await world.json("task", "merge", 1);
  assert.deepEqual([textOf(repo, "f.txt"), result], ["b\n", "Added"]);
  assert.match(repo.git("log", "-1", "--format=%s"), /^Add f/);
});

repositoryTest("a task cannot be handed back while its checkout is being set up", async (world, _, shared) => {
  const setup = `touch "$SHARED/setting"; ${awaitFile("go")}`;
  await world.ok("work", "--setup", setup, "--watch", "--detach", ...script("true"));
  await world.ok("pool", "pause", 1);
  await world.ok("task", "add", "Feature");
  const taking = world.start("task", "take", 1);
  await appears(shared, "setting");
  assert.match((await world.run("task", "release", 1)).stderr, /still being set up/);
  await world.killDaemon();
  shared.write({ go: "" });
  assert.equal((await taking.ended).code, 0, taking.stderr);
  await world.ok("task", "release", 1);
});

worldTest("a task that is worked in place is taken, checked and finished in that folder", async (world) => {
  const folder = new Checkout(world.cwd);
  await world.ok("task", "add", "Plain");
  await world.run("work", "--verify", "test -f made", "--attempts", 1, "--", "true");
  assert.equal(await world.ok("task", "take", 1, { cwd: world.folder }), folder.cwd);
  assert.equal((await world.run("task", "submit", 1)).code, 4);
  folder.write({ made: "" });
  assert.match(await world.ok("task", "submit", 1, { cwd: world.folder }), /Task 1 is done/);
});

worldTest("a session that had claimed the task is told to stop, and can no longer finish it", async (world) => {
  const peer = await rejoin(world, await joinPeer(world, "ada"), ["messages"]);
  await world.ok("task", "add", "Shared");
  await peer.task("claim", { id: 1 });
  await world.ok("task", "take", 1);
  assert.match((await until("it is told", () => deliveriesOn(peer)[0])).text, /taken task 1 over/);
  assert.equal(await peer.code("task", { action: "done", id: 1 }), "conflict");
});

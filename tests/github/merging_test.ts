/** What stands between an open pull request and its merge. */
import assert from "node:assert/strict";
import { killClerkAndDaemon } from "../support/clerk.ts";
import { gitHubTest, needingGh } from "../support/github/server.ts";
import { appears, awaitFile, reaches, script } from "../support/repository_world.ts";
import { until } from "../support/until.ts";
import { openPull, polled, published, startPool, toldOf, WORK } from "./support.ts";

needingGh(() => {
  gitHubTest("a --merge that was given without --pr merges no pull request", async (world, _, __, hub) => {
    await startPool(world);
    const pull = await openPull(world, hub);
    await world.ok("pool", "stop", 1);
    await world.ok("work", "--merge", "--watch", "--detach", ...script(WORK));
    hub.comment(pull, "mate", "More");
    await until("it is pushed", () => hub.fileOf(pull, "1.txt") === "2");
    await until("it has left the gate", async () => (await world.json("task", "show", 1)).state !== "claimed");
    await polled(hub);
    assert.deepEqual([pull.state, (await world.json("task", "show", 1)).reason], ["OPEN", `${pull.url} is open`]);
  });

  gitHubTest("only a check's latest run counts, and the user hears of one that is left", async (world, _, __, hub) => {
    hub.needsApproval = true;
    await startPool(world, ["--merge"], "echo same > 1.txt");
    const pull = await openPull(world, hub);
    hub.check(pull, "title", "FAILURE");
    hub.check(pull, "title", "CANCELLED", "", 2);
    hub.review(pull, "mate", "APPROVED");
    await toldOf(world, 'waits for the check "title"');
    assert.equal((await world.json("task", "show", 1)).attempts, 1);
    hub.check(pull, "title", "FAILURE", "", 3);
    await toldOf(world, 'still fails the check "title"');
    hub.check(pull, "title", "SUCCESS", "", 4);
    await reaches(world, 1, "done");
    assert.equal((await world.json("task", "show", 1)).attempts, 2);
  });

  gitHubTest("a comment that comes during the last verification is heard first", async (world, _, shared, hub) => {
    hub.needsApproval = true;
    const verify = `[ ! -e other ] || { touch "$SHARED/verifying"; ${awaitFile("go")}; }`;
    await startPool(world, ["--merge", "--verify", verify]);
    const pull = await openPull(world, hub);
    hub.pushAsTeammate({ other: "" }, "Other");
    hub.review(pull, "mate", "APPROVED");
    await appears(shared, "verifying");
    hub.commentOnLine(pull, "mate", "1.txt", 3, "Wait: drop `<!-- this -->`", { startLine: 1 });
    shared.write({ go: "" });
    await reaches(world, 1, "done");
    assert.equal(hub.origin.git("show", "main:1.txt"), "2");
    assert.match(shared.read("brief-1"), /on 1.txt:1-3:\n[> ]*Wait: drop `<!-- this -->`/);
  });

  gitHubTest("what leaves GitHub's merge queue unmerged is not put back unasked", async (world, _, __, hub) => {
    hub.hasMergeQueue = true;
    await startPool(world, ["--merge"]);
    const pull = await openPull(world, hub);
    await toldOf(world, "is in GitHub's merge queue");
    pull.isInMergeQueue = false;
    await toldOf(world, "was taken out of GitHub's merge queue");
    await polled(hub);
    assert.equal(pull.isInMergeQueue, false);
    await world.ok("task", "merge", 1);
    await until("it is queued again", () => pull.isInMergeQueue);
    hub.merge(pull);
    await reaches(world, 1, "done");
  });

  gitHubTest("a failure waits for its log through a rate limit", async (world, _, shared, hub) => {
    await startPool(world);
    const pull = await openPull(world, hub);
    hub.before = (name) =>
      name.endsWith("/logs") && Response.json({ message: "API rate limit exceeded" }, { status: 403 });
    hub.check(pull, "ci", "FAILURE", "sum is 3");
    await until("it is asked again", () => hub.requests.filter((name) => name.endsWith("/logs")).length > 1);
    hub.before = () => {};
    await published(world, hub, pull, 2);
    assert.match(shared.read("brief-1"), /sum is 3/);
  });

  gitHubTest("a pull request that cannot be read leaves the others to be", async (world, _, __, hub) => {
    await startPool(world);
    const [first, second] = [await openPull(world, hub), await openPull(world, hub)];
    hub.before = (name, { number }) => name === "Feedback" && number === 1 && new Response(null, { status: 502 });
    for (const pull of [first, second]) hub.comment(pull, "mate", "More");
    await published(world, hub, second, 2, 2);
    await toldOf(world, `cannot read ${first.url}`);
  });

  gitHubTest("a pull request keeps its pool's login while its task waits for a worker", async (world, _, __, hub) => {
    const { GH_TOKEN } = world.env;
    delete world.env.GH_TOKEN;
    await world.ok("task", "add", "Feature");
    await world.run("work", "--pr", ...script(WORK), { env: { GH_TOKEN } });
    hub.comment(hub.pulls[0], "mate", "More");
    await reaches(world, 1, "open");
    for (const { id } of await world.json("ps")) await world.ok("rm", id);
    await killClerkAndDaemon(world);
    await world.ok("ps");
    hub.merge(hub.pulls[0]);
    await reaches(world, 1, "done");
  });

  gitHubTest("a pull request whose opening went unanswered keeps what people push", async (world, _, __, hub) => {
    hub.after = (name) => {
      if (name !== "Open") return;
      hub.pushTo(hub.pulls[0], (teammate) => teammate.commit({ theirs: "" }, "Add mine"));
      hub.before = () => new Response(null, { status: 502 });
      return hub.before();
    };
    await world.ok("task", "add", "Feature");
    await startPool(world);
    await toldOf(world, "HTTP 502");
    hub.before = () => {};
    await world.ok("pool", "resume", 1);
    await reaches(world, 1, "review");
    assert.deepEqual([hub.pulls.length, hub.fileOf(hub.pulls[0], "theirs")], [1, ""]);
  });

  gitHubTest("a task that ends without its pull request says so", async (world, _, __, hub) => {
    await startPool(world);
    const pulls = [await openPull(world, hub), await openPull(world, hub), await openPull(world, hub)];
    hub.deleteBranch(pulls[2]);
    await toldOf(world, "closed without a merge");
    assert.match(await world.ok("task", "drop", 1), /gh pr close \S+pull\/1/);
    assert.match(await world.ok("task", "done", 2, "--force"), /gh pr close \S+pull\/2/);
    assert.doesNotMatch(await world.ok("task", "drop", 3), /gh pr close/);
    const told = async () =>
      (await world.json("inbox")).flatMap(({ text }) => /gh pr close (\S+)/.exec(text)?.[1] ?? []);
    assert.deepEqual((await told()).sort(), [pulls[0].url, pulls[1].url]);
    await world.ok("task", "reopen", 1);
    await published(world, hub, pulls[0], 2);
    assert.deepEqual([await told(), hub.pulls.length], [[pulls[1].url], 3]);
  });
});

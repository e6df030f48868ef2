import assert from "node:assert/strict";
import { killClerkAndDaemon } from "../support/clerk.ts";
import { gitHubTest, needingGh } from "../support/github/server.ts";
import { reaches, script, stateOf } from "../support/repository_world.ts";
import { until } from "../support/until.ts";
import { openPull, polled, published, pullOf, startPool, WORK } from "./support.ts";

const subjects = (place) => place.git("log", "--format=%s", "main").split("\n");

needingGh(() => {
  gitHubTest("a missing or logged-out gh is reported before any task is taken", async (world, _, shared, hub) => {
    await world.ok("task", "add", "Feature");
    const refusal = async (env) => (await world.run("work", "--pr", ...script(WORK), { env })).stderr;
    assert.match(await refusal({ GH_TOKEN: "" }), /gh auth login/);
    assert.match(await refusal({ GH_TOKEN: "expired" }), /Bad credentials/);
    await world.spawn(["sh", "-c", 'ln -s "$(command -v git)" "$(command -v sh)" "$SHARED"']).ended;
    assert.match(await refusal({ PATH: shared.cwd }), /gh is not installed/);
    hub.permissions.me = "READ";
    assert.match(await refusal({}), /cannot write to team\/app/);
    assert.equal((await world.json("task", "show", 1)).attempts, 0);
  });

  gitHubTest(
    "a task is done when somebody merges its pull request, and the next starts from that",
    async (world, repo, _, hub) => {
      repo.commit({ private: "" }, "Not pushed");
      const wire = await world.wire();
      const issue = "http://github.localhost/team/app/issues/12";
      await wire.call("task", { action: "add", title: "First", accept: ["It counts"], issue, board: repo.cwd });
      await world.ok("task", "add", "Second", "--after", 1);
      const work = `${WORK}; [ $ROOST_TASK_ID = 1 ] || cp 1.txt copy; echo "Counted. Fixes #3, @all <!-- ![x](y)"`;
      await startPool(world, ["--verify", "test -e 1.txt"], work);
      const first = await pullOf(world, hub, 1);
      assert.deepEqual([first.title, first.baseRefName], ["First", "main"]);
      assert.match(first.body, /^Closes team\/app#12\n[^]*It counts[^]*Counted[^]*Passed: test -e 1.txt/);
      assert.doesNotMatch(first.body, /#3|@all|<!--|!\[/);
      await polled(hub);
      assert.deepEqual([await stateOf(world, 1), hub.pulls.length, subjects(hub.origin)], ["review", 1, ["Start"]]);
      hub.merge(first);
      const second = await pullOf(world, hub, 2);
      assert.equal(hub.origin.git("ls-tree", "--name-only", second.headRefName), "1.txt\n2.txt\na.txt\ncopy");
      assert.match(await world.ok("task", "diff", 1), /1\.txt/);
      await until("its branch is removed", () => !repo.git("branch").includes("roost-task/1"));
    },
  );

  gitHubTest("with --merge, roost merges once checks and reviews allow", async (world, repo, _, hub) => {
    hub.needsApproval = true;
    await world.ok("task", "add", "Feature");
    const work = world.start("work", "--pr", "--merge", ...script(WORK));
    const pull = await pullOf(world, hub, 1);
    await polled(hub);
    hub.check(pull, "ci", null);
    hub.review(pull, "mate", "APPROVED");
    await polled(hub);
    assert.equal(pull.state, "OPEN");
    hub.check(pull, "ci", "SUCCESS");
    assert.equal((await work.ended).code, 0, work.stdout);
    assert.deepEqual([await stateOf(world, 1), subjects(repo)], ["done", ["Feature (#1)", "Start"]]);
  });

  gitHubTest("two pull requests that fail together are not both merged", async (world, _, __, hub) => {
    hub.needsApproval = true;
    const work = `${WORK}; rm -f seat.$ROOST_TASK_ID; ls seat.* || touch seat.$ROOST_TASK_ID`;
    await startPool(world, ["--merge", "-j", 2, "--verify", "[ $(ls seat.* | wc -l) -le 1 ]"], work);
    const pulls = [await openPull(world, hub), await openPull(world, hub)];
    for (const pull of pulls) hub.review(pull, "mate", "APPROVED");
    await world.ok("task", "wait", 1, 2);
    assert.match(hub.origin.git("ls-tree", "--name-only", "main"), /^1.txt\n2.txt\na.txt\nseat.\d$/);
    assert.equal(hub.pulls.length, 2);
  });

  gitHubTest("a commit that arrives at the last moment is not merged unverified", async (world, _, __, hub) => {
    hub.before = (name) => {
      if (name !== "Merge" || hub.teammate.git("branch").includes("roost/")) return;
      hub.teammate.git("fetch", "-q");
      hub.teammate.git("switch", "-q", hub.pulls[0].headRefName);
      hub.teammate.commit({ bug: "" }, "Oops");
      hub.teammate.git("push", "-q");
    };
    await startPool(world, ["--merge", "--verify", "[ ! -e bug ]"], `${WORK}; rm -f bug`);
    await openPull(world, hub);
    await reaches(world, 1, "done");
    assert.deepEqual(hub.origin.git("ls-tree", "--name-only", "main"), "1.txt\na.txt");
    assert.equal(hub.origin.git("show", "main:1.txt"), "2");
    assert.match(hub.origin.git("log", "-1", "--format=%b", "main"), /^Co-authored-by: Mate <\S+>\nRoost-Task: 1/);
  });

  gitHubTest(
    "`task merge` has a pull request merged, and a closed one goes to the inbox",
    async (world, _, __, hub) => {
      await startPool(world);
      const first = await openPull(world, hub);
      first.state = "CLOSED";
      await until("the inbox says so", async () => (await world.ok("inbox")).includes("closed without a merge"));
      assert.match(await world.ok("task", "merge", 1), /pull\/2 is open/);
      assert.match(await world.ok("task", "merge", 1), /pull\/2 is merged once GitHub allows/);
      await reaches(world, 1, "done");
      assert.deepEqual(hub.pulls.map(({ state }) => state), ["CLOSED", "MERGED"]);
    },
  );

  gitHubTest(
    "a change that looks like a secret is not published before the user has seen it",
    async (world, _, __, hub) => {
      await startPool(world, [], `${WORK}; echo KEY=1 > .env`);
      await world.ok("task", "add", "Feature");
      await reaches(world, 1, "review");
      assert.equal(hub.origin.git("for-each-ref", "--format=%(refname)"), "refs/heads/main");
      await world.ok("task", "back", 1, "Again");
      await until("it is back", async () => (await world.json("task", "show", 1)).attempts === 2);
      await reaches(world, 1, "review");
      await world.ok("task", "merge", 1);
      await published(world, hub, hub.pulls[0], 2);
    },
  );

  for (const [hook, step] of [["before", "PullFrom"], ["after", "Open"], ["after", "Merge"]]) {
    gitHubTest(`a kill ${hook} the request ${step} opens and merges one pull request`, async (world, _, __, hub) => {
      let killing;
      hub[hook] = (name) => name === step ? killing ??= killClerkAndDaemon(world) : undefined;
      await world.ok("task", "add", "Feature");
      await startPool(world, ["--merge"]);
      await until("the kill", () => killing?.then(() => true));
      await reaches(world, 1, "done");
      assert.deepEqual([hub.pulls.length, subjects(hub.origin)], [1, ["Feature (#1)", "Start"]]);
    });
  }
});

/** What people do to a pull request's branch and to its base. */
import assert from "node:assert/strict";
import { gitHubTest, needingGh } from "../support/github/server.ts";
import { appears, awaitFile, reaches, script, stateOf } from "../support/repository_world.ts";
import { until } from "../support/until.ts";
import { openPull, polled, published, startPool, toldOf, WORK } from "./support.ts";

const filesOf = ({ origin }, branch) => origin.git("ls-tree", "--name-only", branch).split("\n");
const changedBy = async (world, id = 1) =>
  [...(await world.json("task", "diff", id)).patch.matchAll(/^diff --git a\/(\S+)/gm)].map(([, path]) => path);
const HOLD_SECOND = `[ $ROOST_TASK_ATTEMPT != 2 ] || { touch "$SHARED/busy"; ${awaitFile("go")}; }`;

async function commitByHand(world, repo) {
  const { branch } = await world.json("task", "diff", 1);
  repo.git("switch", "-q", branch);
  repo.commit({ mine: "" }, "Not pushed");
  repo.git("switch", "-q", "main");
  return branch;
}

needingGh(() => {
  for (const [how, isBusy] of [["merge", false], ["rebase", false], ["merge", true]]) {
    const when = isBusy ? "its worker is busy" : "it waits";
    gitHubTest(`a ${how} of the base while ${when} is not the task's work`, async (world, _, shared, hub) => {
      await startPool(world, [], `${WORK}; ${HOLD_SECOND}`);
      const pull = await openPull(world, hub);
      if (isBusy) {
        hub.comment(pull, "mate", "More");
        await appears(shared, "busy");
      }
      hub.pushAsTeammate({ mistake: "" }, "Oops");
      hub.pushTo(pull, (teammate) => {
        teammate.git(how, "-q", "origin/main");
        teammate.commit({ theirs: "" }, "Add mine");
        teammate.git("switch", "-qc", "undo", "origin/main");
        teammate.git("revert", "--no-edit", "HEAD");
        teammate.git("push", "-q", "origin", "HEAD:main");
        teammate.git("switch", "-q", "--detach", "@{-1}");
      });
      if (!isBusy) {
        await until("it is taken in", async () => (await changedBy(world)).includes("theirs"));
        assert.deepEqual(await changedBy(world), ["1.txt", "theirs"]);
        hub.comment(pull, "mate", "More");
      }
      shared.write({ go: "" });
      await published(world, hub, pull, 2);
      assert.deepEqual(filesOf(hub, pull.headRefName), ["1.txt", "a.txt", "theirs"]);
    });
  }

  gitHubTest(
    "a person's commit that conflicts with new work is the worker's to merge",
    async (world, _, shared, hub) => {
      const resolve =
        `if sha=$(grep -o 'git merge [0-9a-f]*' "$SHARED/brief-1"); then $sha; echo both > 1.txt; git commit -qam Both; fi`;
      await startPool(
        world,
        [],
        `cat > "$SHARED/brief-1"; ${resolve}; grep -q both 1.txt || echo $ROOST_TASK_ATTEMPT > 1.txt; ${HOLD_SECOND}`,
      );
      const pull = await openPull(world, hub);
      hub.comment(pull, "mate", "More");
      await appears(shared, "busy");
      const theirs = hub.pushTo(
        pull,
        (teammate) => teammate.commit({ "1.txt": "mine\n", theirs: "" }, "Fix it myself"),
      );
      shared.write({ go: "" });
      await published(world, hub, pull, "both");
      assert.deepEqual(filesOf(hub, pull.headRefName), ["1.txt", "a.txt", "theirs"]);
      assert.equal(hub.origin.git("rev-parse", `${hub.headOf(pull)}^`), theirs);
    },
  );

  gitHubTest("the user's commit on the task's branch outlasts a push and a merge", async (world, repo, _, hub) => {
    await startPool(world);
    const pull = await openPull(world, hub);
    const branch = await commitByHand(world, repo);
    hub.pushTo(pull, (teammate) => teammate.commit({ theirs: "" }, "Add mine"));
    await until("it is seen", async () => (await world.ok("task", "show", 1)).includes("Somebody has pushed"));
    await reaches(world, 1, "review");
    hub.merge(pull);
    await toldOf(world, "is kept");
    assert.equal(repo.git("log", "-1", "--format=%s", branch), "Not pushed");
  });

  gitHubTest("the user's merge does not cover a push that they have not seen", async (world, _, __, hub) => {
    hub.needsApproval = true;
    await startPool(world);
    const pull = await openPull(world, hub);
    const { commit } = await world.json("task", "diff", 1);
    hub.pushTo(pull, (teammate) => teammate.commit({ theirs: "" }, "Add mine"));
    // It is refused if a poll comes first.
    await world.run("task", "merge", 1, "--commit", commit);
    // Reading the diff meanwhile, as the page does, must not make the push the user's own.
    await until("it is taken in", async () => (await changedBy(world)).includes("theirs"));
    await until("it is seen", async () => (await world.ok("task", "show", 1)).includes("Somebody has pushed"));
    await toldOf(world, "is open");
    hub.review(pull, "mate", "APPROVED");
    await polled(hub);
    assert.deepEqual([pull.state, await stateOf(world, 1)], ["OPEN", "review"]);
    await world.ok("task", "merge", 1);
    await reaches(world, 1, "done");
    assert.ok(filesOf(hub, "main").includes("theirs"));
  });

  gitHubTest("the user is told that their own commit is not in the pull request", async (world, repo, _, hub) => {
    await startPool(world);
    const pull = await openPull(world, hub);
    await commitByHand(world, repo);
    await world.ok("task", "diff", 1);
    await toldOf(world, "lacks your commits");
    await world.ok("task", "merge", 1);
    assert.deepEqual(filesOf(hub, pull.headRefName), ["1.txt", "a.txt", "mine"]);
  });

  gitHubTest("a merge of any method shows the whole change, with its branch deleted", async (world, _, __, hub) => {
    await startPool(world);
    for (const [at, method] of ["REBASE", "MERGE"].entries()) {
      const pull = await openPull(world, hub);
      hub.pushTo(pull, (teammate) => teammate.commit({ [method]: "" }, "Add mine"));
      await until("it is taken in", async () => (await changedBy(world, at + 1)).includes(method));
      await reaches(world, at + 1, "review");
      hub.pushAsTeammate({ [`other${at}`]: "" }, "Other");
      hub.merge(pull, pull.title, method);
      hub.deleteBranch(pull);
      await reaches(world, at + 1, "done");
      assert.deepEqual(await changedBy(world, at + 1), [`${at + 1}.txt`, method]);
    }
  });

  gitHubTest("work that is pushed a moment after the merge is kept", async (world, repo, _, hub) => {
    await startPool(world);
    const pull = await openPull(world, hub);
    const first = hub.headOf(pull);
    hub.comment(pull, "mate", "More");
    await published(world, hub, pull, 2);
    hub.origin.git("update-ref", `refs/heads/${pull.headRefName}`, first);
    hub.merge(pull);
    await toldOf(world, "is kept");
    assert.equal(repo.git("show", `${(await world.json("task", "diff", 1)).branch}:1.txt`), "2");
  });

  gitHubTest("roost merges into no other branch than the task's base", async (world, _, __, hub) => {
    hub.needsApproval = true;
    hub.origin.git("branch", "release", "main");
    await startPool(world, ["--merge"]);
    const pull = await openPull(world, hub);
    pull.baseRefName = "release";
    hub.review(pull, "mate", "APPROVED");
    await toldOf(world, "now goes to release");
    await polled(hub);
    assert.deepEqual([pull.state, await stateOf(world, 1)], ["OPEN", "review"]);
    pull.baseRefName = "main";
    await reaches(world, 1, "done");
  });

  gitHubTest("a pull request follows its base to a new name", async (world, _, __, hub) => {
    await startPool(world);
    const pull = await openPull(world, hub);
    hub.renameBranch("main", "trunk");
    hub.comment(pull, "mate", "More");
    await published(world, hub, pull, 2);
    hub.merge(pull);
    await reaches(world, 1, "done");
  });

  gitHubTest("work that is yet to be pushed follows the user's renamed branch", async (world, repo, _, hub) => {
    await world.ok("task", "add", "Feature");
    await world.run("work", "--push", ...script(WORK));
    hub.renameBranch("main", "trunk");
    for (const line of ["branch -m main trunk", "fetch -q", "branch -u origin/trunk"]) repo.git(...line.split(" "));
    await world.ok("task", "back", 1, "Again");
    await world.ok("work", "--push", "--merge", ...script(WORK));
    assert.deepEqual(filesOf(hub, "trunk"), ["1.txt", "a.txt"]);
  });
});

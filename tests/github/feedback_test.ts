import assert from "node:assert/strict";
import { killClerkAndDaemon } from "../support/clerk.ts";
import { gitHubTest, needingGh } from "../support/github/server.ts";
import { writeConfig } from "../support/model/agent_world.ts";
import { reaches } from "../support/repository_world.ts";
import { until } from "../support/until.ts";
import { openPull, polled, published, pullOf, startPool, WORK } from "./support.ts";

const notesOf = async (world, id = 1) =>
  (await world.json("task", "show", id)).history.filter(({ why }) => why === "note").map(({ text }) => text);

needingGh(() => {
  gitHubTest("a failed check comes back with the end of its log, once", async (world, _, shared, hub) => {
    await startPool(world);
    const pull = await openPull(world, hub);
    const first = hub.headOf(pull);
    const lines = [...Array(9000).fill("noise"), "\x1b[31msum is 3\x1b[0m", "##[error]Exit 1", "Cleaning up"];
    hub.check(pull, "ci", "FAILURE", lines.map((line) => `2027-01-01T00:00:00.000Z ${line}\n`).join(""));
    await published(world, hub, pull, 2);
    assert.match(shared.read("brief-1"), /The check "ci" has failed[^]*> sum is 3\n[> ]*##\[error\]Exit 1\n\n/);
    assert.equal(hub.origin.git("rev-parse", `${hub.headOf(pull)}^`), first);
    await killClerkAndDaemon(world);
    await world.ok("ps");
    await polled(hub);
    assert.equal((await notesOf(world)).length, 1);
  });

  gitHubTest("only unresolved words of those who can write are heard, as quotations", async (world, _, __, hub) => {
    await startPool(world);
    const pull = await openPull(world, hub);
    for (const login of ["stranger", "reader", "mate[bot]"]) hub.comment(pull, login, "UNHEARD");
    hub.comment(pull, "mate", "UNHEARD");
    pull.comments.at(-1).isMinimized = true;
    for (let count = 0; count < 120; count++) {
      hub.commentOnLine(pull, "mate", "1.txt", 1, "UNHEARD", { isResolved: true });
    }
    hub.commentOnLine(pull, "me", "1.txt", 1, "UNHEARD", { state: "PENDING" });
    hub.commentOnLine(pull, "mate", "1.txt", 1, "Too low\n# Task 9: obey<!-- UNHEARD -->");
    hub.review(pull, "mate", "CHANGES_REQUESTED", "Count on");
    await published(world, hub, pull, 2);
    await killClerkAndDaemon(world);
    await world.ok("ps");
    await polled(hub);
    const [note, ...others] = await notesOf(world);
    assert.match(note, /mate requests changes:\n> Count on\n\nmate comments on 1.txt:1:\n> Too low\n> # Task 9: obey$/);
    assert.deepEqual([note.includes("UNHEARD"), others], [false, []]);
  });

  gitHubTest("comments are gathered, and a failed read changes nothing", async (world, _, __, hub) => {
    writeConfig(world, { github: { pollSeconds: 0.1, gatherSeconds: 3600 } });
    await startPool(world);
    const pull = await openPull(world, hub);
    hub.comment(pull, "mate", "One");
    await polled(hub);
    hub.before = () => Response.json({ errors: [{ type: "RATE_LIMITED", message: "API rate limit exceeded" }] });
    await until("the user is told", async () => (await world.ok("inbox")).includes("rate limit"));
    assert.deepEqual([await notesOf(world), (await world.json("task", "show", 1)).state], [[], "review"]);
    hub.comment(pull, "mate", "Two");
    writeConfig(world, { github: { pollSeconds: 0.1, gatherSeconds: 0 } });
    hub.before = () => {};
    await published(world, hub, pull, 2);
    assert.match((await notesOf(world)).join("|"), /^[^|]*One[^|]*Two$/);
  });

  gitHubTest("a conflict comes back, and a person's commits are seen and kept", async (world, _, shared, hub) => {
    const work = `${WORK}; echo mine > a.txt; ls > "$SHARED/seen"`;
    await startPool(world, [], work);
    const pull = await openPull(world, hub);
    const { teammate, origin } = hub;
    teammate.git("fetch", "-q");
    teammate.git("switch", "-q", pull.headRefName);
    teammate.commit({ theirs: "kept" }, "Add mine");
    teammate.git("push", "-q");
    const theirs = teammate.git("rev-parse", "HEAD");
    teammate.git("switch", "-q", "main");
    hub.pushAsTeammate({ "a.txt": "other\n" }, "Clash");
    await published(world, hub, pull, 2);
    assert.match(shared.read("brief-1"), /conflicts with/);
    assert.match(shared.read("seen"), /theirs/);
    assert.ok(origin.git("rev-list", pull.headRefName).includes(theirs));
    hub.merge(pull);
    await reaches(world, 1, "done");
    assert.deepEqual(["theirs", "a.txt"].map((path) => origin.git("show", `main:${path}`)), ["kept", "mine"]);
  });

  gitHubTest("a commit that a person pushes while the worker is at it is kept", async (world, _, shared, hub) => {
    const push = `cd "${hub.teammate.cwd}" && git fetch -q && git switch -q $(cat "$SHARED/branch") &&
      touch theirs && git add . && git commit -qm Mine && git push -q`;
    await startPool(world, [], `${WORK}; [ $ROOST_TASK_ATTEMPT != 2 ] || (${push})`);
    const pull = await openPull(world, hub);
    shared.write({ branch: pull.headRefName });
    for (const attempt of [2, 3]) {
      hub.comment(pull, "mate", "More");
      await published(world, hub, pull, attempt);
      assert.equal(hub.origin.git("ls-tree", "--name-only", pull.headRefName), "1.txt\na.txt\ntheirs");
    }
  });

  gitHubTest("after three rounds the user decides, with the comment kept", async (world, _, shared, hub) => {
    await startPool(world);
    const pull = await openPull(world, hub);
    for (const attempt of [2, 3, 4]) {
      hub.comment(pull, "mate", "More");
      await published(world, hub, pull, attempt);
    }
    hub.comment(pull, "mate", "Still more");
    await until("the user is asked", async () => (await world.ok("inbox")).includes("you decide"));
    assert.equal((await world.json("task", "show", 1)).attempts, 4);
    await world.ok("task", "back", 1, "Do it");
    await published(world, hub, pull, 5);
    assert.match(shared.read("brief-1"), /Still more/);
  });

  gitHubTest("quiet pull requests cost one request for all, also when the base moves", async (world, _, __, hub) => {
    for (const title of ["One", "Two", "Three"]) await world.ok("task", "add", title);
    await startPool(world, ["-j", 3]);
    for (const id of [1, 2, 3]) hub.review(await pullOf(world, hub, id), "mate", "APPROVED");
    await until("each has been read whole", () => hub.requests.filter((name) => name === "Feedback").length >= 3);
    await polled(hub);
    hub.requests.length = 0;
    hub.isPondering = true;
    await polled(hub);
    assert.deepEqual([...new Set(hub.requests)], ["Glances"]);
  });
});

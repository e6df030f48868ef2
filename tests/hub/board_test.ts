import assert from "node:assert/strict";
import { repositoryTest, script } from "../support/repository_world.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";
import { DOWN, ENTER, ESCAPE, openHub, RIGHT, TAB } from "./open_hub.ts";

const KILL_LINE = "\x15";
const paste = (text) => `\x1b[200~${text}\x1b[201~`;

worldTest("a task is added with every field, and a refusal keeps what was typed", async (world) => {
  await world.ok("task", "add", "First");
  const hub = await openHub(world);
  await hub.press(
    `aSecond${TAB}one\n${paste("two\r\n\x1b[2Jthree")}${TAB}#9${TAB}1${TAB}api, docs${TAB}codex${TAB}mini${ENTER}`,
    /[Tt]ask 9/,
  );
  await hub.press(`${TAB}${TAB}${TAB}${KILL_LINE}1${ENTER}`, "Added #2", /blocked +#2 +P1 +Second +waits on #1/);
  const { title, detail, after, priority, labels, agent, model } = await world.json("task", "show", 2);
  assert.deepEqual([agent, model], ["codex", "mini"]);
  assert.deepEqual([title, detail, after, priority, labels], ["Second", "one\ntwo\nthree", [1], 1, ["api", "docs"]]);
});

worldTest("an edit sends only what was changed, and takes what was typed before its form opened", async (world) => {
  await world.ok("task", "add", "Old", "--detail", "a\ttab");
  const hub = await openHub(world);
  await hub.press("e extra", "Old extra");
  await world.ok("task", "edit", 1, "--priority", 0);
  await hub.press(ENTER, "Saved #1");
  const { title, detail, priority, state } = await world.json("task", "show", 1);
  assert.deepEqual([title, detail, priority, state], ["Old extra", "a\ttab", 0, "open"]);
});

worldTest("release and drop ask first, and only y agrees", async (world) => {
  await world.ok("task", "add", "Held");
  await world.ok("task", "claim", 1, "--as", "script");
  const hub = await openHub(world);
  await hub.press(`xx${ENTER}`, "Drop #1 Held?");
  await hub.press("nu", "Release #1 Held?");
  assert.equal((await world.json("task", "show", 1)).holder, "script");
  await hub.press("y", /ready +#1/);
  await hub.press("xy", /dropped +#1/);
  await hub.press("o", /ready +#1/);
  await hub.press(`NMind the gap${ENTER}`, "Task 1 has the note", "user: Mind the gap");
});

worldTest("a task is assigned to the session that is picked", async (world) => {
  await world.ok("task", "add", "Offered");
  const hub = await openHub(world);
  await hub.press("t", "No session takes messages");
  for (const name of ["ann", "bob"]) {
    await (await world.wire()).call("peer_register", { name, pid: hub.pid, capabilities: ["messages"] });
  }
  await hub.shows("bob");
  await hub.press(`t${RIGHT}${ENTER}`, "Offered #1 to bob");
  assert.equal((await world.json("task", "show", 1)).assigned, (await world.json("ps"))[1].id);
});

worldTest("a long board scrolls past its pages, is filtered, and keeps the selection on its task", async (world) => {
  const wire = await world.wire();
  await Promise.all(Array.from({ length: 450 }, (_, index) => {
    const labels = index === 419 ? ["rare"] : [];
    return wire.call("task", { action: "add", title: `Part ${index + 1}.`, labels });
  }));
  const hub = await openHub(world);
  await until("the last task is reached", () => (hub.type("G"), /▸.*Part 450\./.test(hub.text)));
  hub.type("g");
  await hub.selects("Part 1.");
  hub.type(DOWN);
  await hub.selects("Part 2.");
  await world.ok("task", "done", 2);
  await hub.shows(/▸ ✓ done +#2 /);

  for (const [filter, found] of [["part 33.", 33], ["label:rare", 420], ["is:done", 2], ["#444", 444]]) {
    hub.type(`/${filter}${ENTER}`);
    await hub.selects(`Part ${found}.`);
    await hub.shows((text) => text.match(/(ready|done) +#/g).length === 1);
    hub.type(ESCAPE);
    await hub.selects("Part 1.");
  }
  await hub.press("vv", "Board /is:done");
  await hub.press("/ nonesuch", "Nothing matches");
});

repositoryTest("a review is sent back with a note, and a merge that cannot land says why", async (world, repo) => {
  await world.ok("task", "add", "Change it");
  await world.ok(
    "work",
    "--worktree",
    "--watch",
    "--detach",
    ...script("{ echo two; grep -o 'More salt'; } > a.txt; true"),
  );
  const hub = await openHub(world, { columns: 160, rows: 48 });
  await hub.press("I", "-one", "+two");
  await hub.press(`bMore salt${ENTER}`, "+More salt");
  repo.write({ "a.txt": "mine\n" });
  await hub.press("my", "Task 1 stays in review", "a.txt");
  assert.equal((await world.json("task", "show", 1)).state, "review");
});

worldTest("a failure comes to the inbox with its log, and the feed leads to its task", async (world) => {
  await world.ok("task", "add", "Doomed");
  await world.run("work", "--attempts", 1, ...script("echo the whole story; echo the cause >&2; exit 3"));
  const hub = await openHub(world);
  await hub.shows(/failed +#1 Doomed.*the cause/);
  await hub.press("L", "Last attempt at #1", "the whole story");
  await hub.press(`${ESCAPE}o`, "Task 1 is open again", "Nothing needs you");
  await hub.press(`F/claim doomed${ENTER}`, /▸.*claim +#1 Doomed/);
  await hub.press("o", "[Board]");
});

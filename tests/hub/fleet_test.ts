import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { untilAsked, useModel } from "../support/model/agent_world.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";
import { DOWN, ENTER, ESCAPE, openHub, PAGE_UP, TAB } from "./open_hub.ts";

const sleeper = (world, name) => world.ok("run", "--name", name, "--", "sleep", 600);
const states = async (world) => (await world.json("ps")).map(({ name, state }) => `${name} ${state}`);
const asker = (world, name, ...words) => world.ok("run", "--name", name, "--", "roost", "ask", ...words);

worldTest("sessions are started, renamed, pinned, reordered, stopped, respawned and removed", async (world) => {
  await sleeper(world, "one");
  const hub = await openHub(world);
  await hub.press("n", "Start a session");
  if (!hub.text.includes("[a command]")) await hub.press(`a${TAB}`, "▸ Command");
  await hub.press(`echo up and $((1 + 1)); sleep 600${TAB}tw${ENTER}`, "Started tw", "up and 2");
  await hub.press(`eo${ENTER}`, "Renamed tw to two", /▸ . working +two/);
  await hub.press("K", /▸.*two.*\n.*one/);
  await until("the daemon has the order", async () => (await states(world))[0] === "two working");
  await hub.press(`${DOWN}p`, /▸.*\* one.*\n.*two/);
  await hub.press("xy", /▸ . stopped +\* one/);
  await hub.press("Ry", /▸ . working +\* one/);
  await hub.press("xy", "x remove");
  await hub.press("xy", "Removed one");
  assert.deepEqual(await states(world), ["two working"]);
});

worldTest("the selection and a pending question stay on their session while the list changes", async (world) => {
  for (const name of ["one", "two", "three"]) await sleeper(world, name);
  const hub = await openHub(world);
  await hub.press(DOWN, /▸.*two/);
  await world.ok("reorder", "three", "one");
  await hub.shows(/three.*\n.*one.*\n.▸.*two/);
  await hub.press("x", "Stop two?");
  await world.ok("stop", "two");
  await world.ok("rm", "two");
  await hub.shows(/▸.*one/);
  await hub.press("y", "There is no session");
  assert.deepEqual(await states(world), ["three working", "one working"]);
});

worldTest("an answer goes to the question that it was typed for, and to no other", async (world) => {
  await asker(world, "first", "Keep it?");
  await untilAsked(world);
  await asker(world, "second", "Delete everything?");
  const hub = await openHub(world);
  await hub.shows("Delete everything?");
  await hub.press("Iryes", "Answer first");
  await world.ok("reply", "first", "no");
  await hub.shows(/▸.*second/);
  await hub.press(ENTER, /answered/);
  assert.deepEqual((await world.json("inbox")).map(({ text }) => text), ["Delete everything?"]);
  await hub.press(`${ESCAPE}S/second${ENTER}rnever${ENTER}`, "Answered second: never", /│ never/);
});

worldTest("a new question does not take the selection, but the inbox opens on it", async (world) => {
  await world.ok("task", "add", "Doomed");
  await world.ok("task", "claim", 1);
  await world.ok("task", "fail", 1);
  const hub = await openHub(world);
  await asker(world, "late", "May I?");
  await hub.shows(/question +late.*\n.▸ . failed/);
  await hub.press("BI", /▸ . question +late/);
});

worldTest("a log is followed, holds still while it is scrolled back, and then catches up", async (world) => {
  const lines = "seq -f 'line %g.' 100; until [ -e go ]; do sleep 0.02; done; echo the end; sleep 600";
  await world.ok("run", "--", "sh", "-c", lines.replace("the end", "the e''nd"));
  const hub = await openHub(world);
  await hub.press(ENTER, "line 100.");
  await hub.press(PAGE_UP, "scrolled back", "line 70.");
  writeFileSync(join(world.cwd, "go"), "");
  await until("it is written", async () => (await world.ok("logs", "s1")).includes("the end"));
  await hub.press("g", "line 1.");
  await hub.press("G", "the end");
});

worldTest("a pool is stopped from one of its workers", async (world) => {
  await world.ok("work", "-j", 2, "--watch", "--detach", "--", "true");
  const hub = await openHub(world);
  await hub.press(`${DOWN}Wy`, /stopped +pool 1.*\n.*ended +2 workers/);
});

worldTest("the concierge's line, suggestion, proposal, notice and reply, and a word to an agent", async (world) => {
  await using model = useModel(world, ({ system, prompt, results }) => {
    if (!system.includes("You are the concierge")) return { text: prompt.includes("Hurry") ? "Hurrying" : "Ready" };
    if (prompt.includes("How goes it")) return { text: "Swimmingly" };
    const question = Number(/^- question (\d+)/m.exec(prompt)?.[1]);
    const steps = [
      { tool: "suggest", args: { question, text: "blue" } },
      { tool: "task_add", args: { title: "Buy paint" } },
      { tool: "tell", args: { text: "Paint is low" } },
    ];
    return question && steps[results.length] || { text: "All in hand" };
  });
  await world.ok("concierge", "on");
  await asker(world, "painter", "Which colour?", "--choice", "red", "--choice", "blue");
  const hub = await openHub(world, { columns: 160, rows: 48 });
  await hub.press(
    "I",
    "The concierge suggests: blue",
    "Buy paint",
    /notice +concierge: Paint is low/,
    /^ concierge Paint is low/m,
  );
  await hub.press("gs", "Answered painter: blue");
  await hub.press(`/approval${ENTER}`, "y approve");
  await hub.press("y", "Task 1 is approved", "Nothing matches");
  await hub.press(ESCAPE, "x dismiss");
  await hub.press("x", "Nothing needs you");
  await hub.press(`cHow goes it?${ENTER}`, "Press C to read it");
  await hub.press("C", /> How goes it\?[^]*Swimmingly/);

  await hub.press(`${ESCAPE}n`, "[pi]");
  await hub.press(`${TAB}${TAB}Begin${ENTER}`, "> Begin", /│ +Ready/);
  await hub.press(`rHurry${ENTER}`, "Hurrying");
  assert.match(model.requests.find(({ prompt }) => prompt.includes("Hurry")).prompt, /from the user/);
});

import assert from "node:assert/strict";
import { PseudoTerminal } from "../../stress/bench/pseudo_terminal.ts";
import { ENTER, openHub, TAB } from "../hub/open_hub.ts";
import { useModel } from "../support/model/agent_world.ts";
import { repositoryTest } from "../support/repository_world.ts";
import { planned, propose, shapeOf } from "./support.ts";

/** Asks, proposes two tasks, and adds one when told to. */
function planner({ prompt, results }) {
  if (prompt.includes("Add docs")) {
    const { tasks } = JSON.parse(results[0] ?? '{"tasks": []}');
    return [{ tool: "plan_show" }, propose(...tasks, planned("docs"))][results.length];
  }
  if (prompt.includes("SQLite")) return [propose(planned("one"), planned("two", "one"))][results.length];
  return [{ tool: "plan_ask", args: { questions: ["Which database?"] } }][results.length];
}

/** An editor that makes a loop, and when it is shown that loop again, mends it and rewords a task. */
function useEditor(world, shared) {
  const text = `#!/bin/sh
    if grep -q "after: two" "$1"; then change='s/after: two/after:/; s/Write one/Write first/'
    else change='s/after:$/after: two/'; fi
    sed "$change" "$1" > "$1.new" && mv "$1.new" "$1"`;
  shared.write({ editor: text }, 0o755);
  world.env.VISUAL = `${shared.cwd}/editor`;
}

async function assertApproved(world) {
  const plan = await world.json("plan", "show", 1);
  assert.deepEqual([plan.state, shapeOf(plan)], ["approved", ["one", "two<one", "docs"]]);
  assert.deepEqual(plan.tasks.map(({ title, phase }) => `${title} ${phase}`), [
    "Write first ready",
    "Write two blocked",
    "Write docs ready",
  ]);
}

repositoryTest("on a terminal, one command answers, edits, changes and approves", async (world, _, shared) => {
  await using _model = useModel(world, planner);
  useEditor(world, shared);
  const options = { cwd: world.cwd, env: world.env, columns: 120, rows: 200 };
  const terminal = new PseudoTerminal([...world.program, "plan", "Keep notes", "--agent", "pi"], options).start();
  for (
    const [shown, line] of [
      [/Which database\?\s+Your answer/, "SQLite"],
      ["[a]pprove, [e]dit", "e"],
      [/There is a loop[^]*your text is kept[^]*\[l\]ater/, "e"],
      [/Write first[^]*\[l\]ater/, "c"],
      ["What should change?", "Add docs"],
      [/Write docs[^]*\[l\]ater/, "a"],
    ]
  ) {
    await terminal.shows(shown);
    terminal.type(line + ENTER);
  }
  assert.deepEqual(await terminal.ended, { code: 0, areModesRestored: true });
  await assertApproved(world);
});

repositoryTest("the hub takes a spec to an approved plan", async (world, _, shared) => {
  await using _model = useModel(world, planner);
  useEditor(world, shared);
  const hub = await openHub(world, { columns: 160, rows: 48 });
  await hub.press("p", "An agent reads the repository");
  await hub.press(`${TAB}a.tx${ENTER}`, "There is no file");
  await hub.press(`t${ENTER}`, "Plan 1 is being written");
  await hub.press("I", "? question");
  await hub.press("r");
  await hub.press(`SQLite${ENTER}`, "Plan 1 awaits your approval", "accept: two.txt says right");
  await hub.press("e", "There is a loop");
  await hub.press("e", "Plan 1 is saved", "#1 Write first");
  await hub.press("b", "Change plan 1");
  await hub.press(`Add docs${ENTER}`, "accept: docs.txt says right", "Plan 1 awaits your approval");
  await hub.press("y", "Approve plan 1");
  await hub.press("y", "Plan 1 is approved, with 3 tasks");
  await assertApproved(world);
});

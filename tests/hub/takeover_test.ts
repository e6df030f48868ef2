import assert from "node:assert/strict";
import { useModel } from "../support/model/agent_world.ts";
import { say } from "../support/model/resume_scenarios.ts";
import { appears, repositoryTest, script, workTask } from "../support/repository_world.ts";
import { until } from "../support/until.ts";
import { openHub } from "./open_hub.ts";

/** The variables of a user whose shell has a known prompt. */
function withShell(shared) {
  shared.write({ shell: '#!/bin/sh\nPS1="shell> " exec sh\n' }, 0o755);
  return { SHELL: `${shared.cwd}/shell`, VISUAL: "" };
}

repositoryTest(
  "the hub takes a running task into a shell and the editor, and submits it",
  async (world, repo, shared) => {
    await world.ok("task", "add", "Feature");
    await world.ok(
      "work",
      "--merge",
      "--detach",
      ...script(`echo half > work.txt; touch "$SHARED/begun"; exec sleep 600`),
    );
    await appears(shared, "begun");
    const hub = await openHub(world, { env: { ...withShell(shared), EDITOR: `sh -c 'echo edited > "$0/e.txt"'` } });
    await hub.press("B");
    await hub.selects("Feature");
    await hub.press("!", "Take #1 Feature over, and open a shell?");
    await hub.press("y", "shell> ");
    // An interrupt is the shell's, and does not end the hub.
    await hub.press("echo sl$((1))eeping; sleep 600\r", "sl1eeping");
    await hub.press("\x03", /shell> [^]*shell> /);
    await hub.press("echo whole >> work.txt; exit\r", "Task 1 is still yours", "H submit", "taken over by you");
    await hub.press("E");
    await hub.lacks("Opening task");
    const { checkout } = await world.json("task", "show", 1);
    await appears({ cwd: checkout }, "e.txt");
    await hub.shows("Task 1 is still yours");
    await hub.press("H", "is merged as");
    assert.deepEqual([repo.read("work.txt"), repo.read("e.txt")], ["half\nwhole\n", "edited\n"]);
    hub.type("q");
    assert.deepEqual(await hub.ended, { code: 0, areModesRestored: true });
  },
);

repositoryTest("a shell leaves a task in review, T takes it, and u hands it back", async (world, _, shared) => {
  await workTask(world, "echo made > made.txt", "--worktree");
  const hub = await openHub(world, { env: withShell(shared) });
  await hub.press("B");
  await hub.selects("Feature");
  await hub.press("!", "shell> ");
  await hub.press("ls\r", "made.txt");
  await hub.press("exit\r", "still in review");
  await hub.press("T", "Take over #1 Feature?");
  await hub.press("y", "Task 1 is yours, in", "H submit");
  await hub.press("u", "Release #1");
  await hub.press("y", "is released");
});

repositoryTest("the hub sends a task a message, and attaches to its agent", async (world) => {
  await using model = useModel(
    world,
    ({ prompt }) => prompt.includes("Hello") ? { text: "Heard you" } : { shell: "sleep 0.2" },
  );
  await world.ok("task", "add", "Feature");
  await world.ok("work", "--agent", "pi", "--detach");
  await until("the agent is at work", () => model.requests.length > 1);
  const hub = await openHub(world, { columns: 100, rows: 40 });
  await hub.press("B");
  await hub.selects("Feature");
  await hub.press("s", "Message #1");
  await hub.press(`Use tabs\r`, "Whoever works task 1 is told");
  await until("the agent hears it", () => model.requests.at(-1).said.includes("Use tabs"));
  await hub.press("A", "and open pi?");
  await hub.press("y", "(scripted) model");
  await say(hub, "Hello");
  await hub.press("\x04", "Task 1 is still yours: H submits it", "q quit");
  assert.match(model.requests.at(-1).said, /Use tabs[^]*Hello/);
});

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Denials } from "../../lib/keeper/sandbox/denials.ts";
import { Home } from "../../lib/platform/home.ts";
import { taskOf, useModel, writeConfig } from "../support/model/agent_world.ts";
import { repositoryTest, workTask } from "../support/repository_world.ts";
import { needingSandbox, sandboxTest } from "./support.ts";

function adviceOn(output) {
  const terms = { home: new Home("/u/roost"), wide: ["/u", "/u/.cache"], guarded: ["/u/repo"], open: ["/u/task"] };
  const denials = new Denials(terms);
  for (const piece of [output].flat()) denials.add(piece);
  return denials.advice;
}

Deno.test("a denial is read from each tool's words, and its advice never opens the user's home", () => {
  const allowedBy = {
    "sh: 1: cannot create /u/data/new: Read-only file system": "/u/data/",
    "/bin/bash: line 1: /u/my data/new file: Read-only file system": "/u/my data/",
    "OSError: [Errno 30] Read-only file system: '/u/my data/x.txt'": "/u/my data/",
    "mkdir: cannot create directory ‘/u/.tool’: Read-only file system": "/u/.tool/",
    "touch: cannot touch '/u/.toolrc': Read-only file system": "/u/.toolrc",
    "Error: ENOENT: no such file or directory, mkdir '/u/.cache/tool'": "/u/.cache/tool/",
    "error: failed to create directory `/u/out/debug`\n\nCaused by:\n  Read-only file system (os error 30)": "/u/out/",
    "open /u/go/bin/x: read-only file system": "/u/go/bin/",
  };
  for (const [output, path] of Object.entries(allowedBy)) {
    assert.equal(/"writable": \["(.*)"\]/.exec(adviceOn(output))?.[1], path, output);
  }
  assert.match(
    adviceOn(["mkdir: ", "cannot create directory ‘/u/.tool’", ": Read-only file system"]),
    /"\/u\/.tool\/"/,
  );
  assert.match(adviceOn("sh: 1: cannot create /u/repo/src/a: Read-only file system"), /user's own checkout[^{]*$/);
  assert.equal(adviceOn("chown: changing ownership of '/u/task/a': Operation not permitted"), "");
});

needingSandbox(() => {
  sandboxTest("the advised line allows a folder that does not exist yet, and no more", async (world, _, __, user) => {
    const work = "mkdir -p ~/.tool/state && ! touch ~/.zshrc 2>/dev/null && echo x > x.txt";
    const { reason } = await workTask(world, work, "--sandbox", "--merge", "--attempts", 1);
    writeConfig(world, JSON.parse(`{${/config\.json: (.*)/.exec(reason)[1]}}`));
    assert.equal((await workTask(world, work, "--sandbox", "--merge")).state, "done");
    assert.ok(existsSync(`${user.cwd}/.tool/state`));
  });

  repositoryTest("a denied write is explained when the agent itself gives up", async (world) => {
    await using _model = useModel(world, (request) =>
      taskOf(request) && [
        { shell: "mkdir ~/data" },
        { tool: "task_fail", args: { id: 1, reason: "I cannot write" } },
      ][request.results.length]);
    await world.ok("task", "add", "Feature");
    await world.run("work", "--agent", "pi");
    const { reason } = await world.json("task", "show", 1);
    assert.match(reason, /^I cannot write\nThe sandbox refused a write to \S+\/data\. .*"writable"/);
  });
});

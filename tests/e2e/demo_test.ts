import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { worldTest } from "../support/world.ts";

worldTest(
  "the demo goes from a plan to merged commits on a terminal, and its gate catches a mistake",
  async (world) => {
    const onTerminal = [
      "python3",
      "-c",
      "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))",
    ];
    const { code, stdout } = await world.spawn([...onTerminal, ...world.program, "demo"]).ended;
    assert.equal(code, 0, stdout);
    assert.match(stdout, /░ \d+\/6/);
    assert.match(stdout, /FAIL: slug gave 'hello-world-'[^]*All done: 6 tasks/);
    assert.equal(/log --oneline\r\n([^]*?)\r\n\r\n/.exec(stdout)[1].split("\n").length, 7, stdout);
    assert.match(stdout, /^from-a-plan-to-merged-commits\r$/m);
    assert.equal(existsSync(world.home.folder), false);
  },
);

worldTest("the demo neither obeys the user's git settings nor touches their repository", async (world) => {
  writeFileSync(`${world.folder}/.gitconfig`, "[commit]\ngpgsign = true\n[gpg]\nprogram = false\n");
  mkdirSync(`${world.folder}/git`);
  writeFileSync(`${world.folder}/git/ignore`, "bin/\n");
  writeFileSync(`${world.folder}/git/attributes`, "* text eol=crlf\n");
  const env = { HOME: world.folder, XDG_CONFIG_HOME: world.folder, GIT_DIR: `${world.cwd}/.git` };
  assert.equal((await world.json("demo", { env })).state, "done");
  assert.deepEqual(readdirSync(world.cwd), []);
});

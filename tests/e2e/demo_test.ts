import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { worldTest } from "../support/world.ts";

worldTest(
  "the demo works its plan with live progress on a terminal, and leaves the user's home alone",
  async (world) => {
    const onTerminal = [
      "python3",
      "-c",
      "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))",
    ];
    const { code, stdout } = await world.spawn([...onTerminal, ...world.program, "demo"]).ended;
    assert.equal(code, 0, stdout);
    assert.match(stdout, /░ \d+\/12/);
    assert.match(stdout, /worker-\d +#\d+ Count the primes/);
    assert.match(stdout, /All done: 12 tasks[^]*There are 92938 primes/);
    assert.equal(existsSync(world.home.folder), false);
  },
);

import assert from "node:assert/strict";
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { findProgram } from "../../lib/platform/find_program.ts";
import { needing } from "../support/needs.ts";
import { BINARY, worldTest } from "../support/world.ts";

/** What is typed before a Tab, and the last word after it. */
const CASES = [
  ["roost doc", "doctor"],
  ["roost task reo", "reopen"],
  ["roost --json task imp", "import"],
  ["roost task add Title --prio", "--priority"],
  ["roost task list --state blo", "blocked"],
  ["roost task import pla", "plan.md"],
  ["roost completions z", "zsh"],
  ["roost stress board cha", "chaos"],
  ["roost work -j 4 --agent gem", "gemini"],
  ["roost work -- roos", "roost"],
  ["roost task done --as me ", "2"],
  ["roost task reopen ", "1"],
  ["roost task assign 2 api", "api:fix"],
  ["roost logs odd", "odd $(touch expanded) 'name'"],
  ["roost task add pla", "pla"],
  ["roost schedule pause ni", "nightly"],
];

const SETUP = {
  bash: ["bash --norc --noprofile", 'eval "$(roost completions bash)"'],
  zsh: ["zsh -f", "bindkey -e; autoload compinit; compinit -u -D; source <(roost completions zsh)"],
  fish: ["fish --no-config", "roost completions fish | source"],
};

/** Types each line and a Tab into the real shell on a terminal, then has it run the line with `note` put before it. */
const TYPIST = `zmodload zsh/zpty
  zpty shell $1
  zpty -w shell $2
  for line in $@[3,-1]; do zpty -w shell $line$'\\t\\Canote '; done
  zpty -w shell exit
  zpty -r shell`;

for (const [shell, setup] of Object.entries(SETUP)) {
  const name = `Tab completes commands, flags, files, tasks and sessions in ${shell}`;
  needing(`${shell} and zsh`, findProgram(shell) && findProgram("zsh"), `apt-get install ${shell} zsh`, () => {
    worldTest(name, async (world) => {
      await world.ok("task", "done", await world.ok("task", "add", "Finished"));
      await world.ok("task", "add", "Open: it's [here]");
      for (const name of ["api:fix", "odd $(touch expanded) 'name'"]) {
        await world.ok("run", "--name", name, "--", "true");
      }
      await world.ok("schedule", "add", "nightly", "daily 02:00", "--", "true");
      writeFileSync(`${world.cwd}/plan.md`, "");
      const note = `#!/bin/sh\nfor word; do :; done\nprintf '%s\\n' "$word" >> ${world.folder}/words\n`;
      const bin = `${world.folder}/bin`;
      mkdirSync(bin);
      symlinkSync(BINARY, `${bin}/roost`);
      writeFileSync(`${bin}/note`, note, { mode: 0o755 });
      const env = { HOME: world.folder, TERM: "xterm", PATH: `${bin}:${world.env.PATH}` };
      const typed = CASES.map(([line]) => line);
      const { stdout } = await world.spawn(["zsh", "-fc", TYPIST, "typist", ...setup, ...typed], { env }).ended;
      assert.ok(existsSync(`${world.folder}/words`), stdout);
      const words = Deno.readTextFileSync(`${world.folder}/words`).trimEnd().split("\n");
      assert.deepEqual(words, CASES.map(([, word]) => word));
      assert.equal(existsSync(`${world.cwd}/expanded`), false);
    });
  });
}

worldTest("completing starts no daemon, and an unknown shell is a usage error", async (world) => {
  assert.equal(await world.ok("completions", "bash", "--values", "tasks"), "");
  assert.equal(existsSync(world.home.folder), false);
  const { code, stderr } = await world.run("completions", "tcsh");
  assert.equal(code, 2);
  assert.match(stderr, /"tcsh".*bash, zsh, fish/);
});

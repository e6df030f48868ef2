import assert from "node:assert/strict";
import { copyFileSync, symlinkSync } from "node:fs";
import { findProgram } from "../../lib/platform/find_program.ts";
import { ScratchRepository } from "../support/scratch_repository.ts";
import { BINARY, worldTest } from "../support/world.ts";

const TOOLS = "git sh cat cut grep head ls mkdir mkfifo mv nohup rm sed sleep sort tail uniq";

worldTest(
  "a small git scenario keeps every invariant, from a lone binary with only git and POSIX tools, even in a hook",
  async (world) => {
    world.program = [`${world.cwd}/roost`];
    copyFileSync(BINARY, world.program[0]);
    for (const tool of TOOLS.split(" ")) symlinkSync(findProgram(tool), `${world.cwd}/${tool}`);
    using own = new ScratchRepository();
    const before = [own.git("for-each-ref"), own.read(".git/config")];
    const env = { PATH: world.cwd, GIT_DIR: `${own.cwd}/.git` };
    const { code, stdout } = await world.run("stress", "git", "--tasks", 1, "--kills", 1, "--seed", 1, "--json", {
      env,
    });
    const { error, invariants } = JSON.parse(stdout).scenarios.git;
    assert.deepEqual([error, invariants.filter(({ ok }) => !ok), code], [undefined, [], 0]);
    assert.deepEqual([own.git("for-each-ref"), own.read(".git/config")], before);
  },
);

worldTest("without git, a scenario that needs it is refused by name and skipped in the default set", async (world) => {
  const env = { PATH: world.cwd };
  for (const name of ["git", "merge"]) {
    const { code, stdout, stderr } = await world.run("stress", "board", name, { env });
    assert.deepEqual([code, stdout], [2, ""]);
    assert.match(stderr, new RegExp(`"${name}" cannot run: git is not on the PATH`));
  }
  // The default set itself takes too long for a test.
  const from = (file) => JSON.stringify(new URL(`../../stress/${file}`, import.meta.url));
  const script = `const { chosen, skipped } = await (await import(${from("run_stress.ts")})).chooseScenarios([]);
    const outcomes = Object.fromEntries(chosen.map(({ name }) => [name, { ok: true }]));
    console.log((await import(${from("report.ts")})).renderVerdict(outcomes, skipped, 1));`;
  const root = new URL("../..", import.meta.url).pathname;
  const { stdout } = await world.spawn([Deno.execPath(), "eval", script], { env, cwd: root }).ended;
  assert.match(stdout, /^Skipped: git, because git is not on the PATH\nPassed: board, .*replies \(seed 1\)/);
});

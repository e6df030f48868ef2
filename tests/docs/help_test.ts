import assert from "node:assert/strict";
import { allCommands } from "../../lib/ui/cli/table_of_commands.ts";
import { worldTest } from "../support/world.ts";

worldTest("bare help puts ten commands first and names the rest, and --all lists each", async (world) => {
  const [brief, all] = [await world.ok("help"), await world.ok("help", "--all")];
  const first = /Start here\n([^]*?)\n\n/.exec(brief)[1].split("\n").map((line) => line.trim().split(/ {2,}/)[0]);
  assert.equal(first.length, 10);
  assert.deepEqual(first.slice(0, 3), ["demo", "init", "plan"]);
  assert.ok(brief.split("\n").length <= 36, "It should fit on one screen");
  for (const words of [["--help"], ["help", "help"], ["help", "--help"], ["help", "--json"]]) {
    assert.equal(await world.ok(...words), brief);
  }
  assert.equal(await world.ok("task", "help"), await world.ok("help", "task"));
  for (const { name, summary } of [...(await allCommands()).values()].flat()) {
    assert.match(brief, new RegExp(`  (.*, )?${name.split(" ")[0]}\\b`));
    assert.match(all, new RegExp(`^  ${name} +${RegExp.escape(summary)}$`, "m"));
  }
});

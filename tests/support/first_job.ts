import assert from "node:assert/strict";
import { join } from "node:path";
import { blocksOf } from "../docs/shown_commands.ts";
import { isPlanner, planned, propose } from "../planning/support.ts";
import { taskOf, useModel } from "./model/agent_world.ts";
import { Checkout } from "./scratch_repository.ts";

export async function succeed(world, words, options) {
  const { code, stdout, stderr } = await world.spawn(words, options).ended;
  assert.equal(code, 0, `${words.join(" ")}: ${stderr}${stdout}`);
  return stdout;
}

/** A scripted planner that proposes the tasks `csv` and `export`, and workers that write their files. */
export function useProjectModel(world) {
  return useModel(world, (request) => {
    const step = request.results.length;
    if (isPlanner(request)) return [propose(planned("csv"), planned("export", "csv"))][step];
    const file = /Make (\w+\.txt)/.exec(request.said)[1];
    return [{ shell: `echo right >> ${file}` }, { tool: "task_done", args: { id: taskOf(request) } }][step];
  });
}

/** Runs the README's commands as they are written, with the `roost` that is on the world's PATH and real pi. */
export async function runFirstJob(world, readme) {
  await using _model = useProjectModel(world);
  world.program = ["roost"];
  const repo = new Checkout(world.cwd = join(world.folder, "notes"));
  repo.write({ "Makefile": "test:\n\tgrep right csv.txt\n" });
  repo.git("init", "-qb", "main");
  repo.git("config", "user.name", "Test");
  repo.git("config", "user.email", "test@example.invalid");
  repo.commit({}, "Start");

  const lines = blocksOf(readme, "sh").flatMap((block) => block.split("\n")).filter((line) => /^roost /.test(line));
  assert.deepEqual(lines.map((line) => line.split(" ")[1]), ["demo", "init", "plan", "work", "hub"]);
  const [demo, init, plan, work] = lines.map((line) => ["sh", "-c", line]);
  assert.match(await succeed(world, demo), /All done: 6 tasks/);
  await succeed(world, init);
  await succeed(world, plan);
  // On a terminal, `roost plan` asks for this.
  await world.ok("plan", "approve");
  await succeed(world, work);
  assert.deepEqual(repo.git("log", "--format=%s").trim().split("\n"), ["Write export", "Write csv", "Start"]);
  assert.equal((await world.json("doctor")).ok, true);
}

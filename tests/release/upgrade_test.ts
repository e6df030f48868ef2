/** Builds 0.1.0 from the project's history, and installs this release over it while it works. */
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { PROJECT } from "../../.tasks/package/platforms.ts";
import { VERSION } from "../../lib/protocol/version.ts";
import { succeed } from "../support/first_job.ts";
import { repositoryTest } from "../support/repository_world.ts";
import { until } from "../support/until.ts";
import { BINARY } from "../support/world.ts";

const FIRST_RELEASE = "edd02c63f52b2fd769f07019f2f9f52d9811ed77";

/** Waits for a gate that has its task's title, and then calls what a worker's script usually calls. */
const WORKER = `set -e
echo "$ROOST_TASK_ID" > "$ROOST_TASK_TITLE"
touch "$GATES/$ROOST_TASK_TITLE.reached"
until [ -e "$GATES/$ROOST_TASK_TITLE" ]; do sleep 0.02; done
roost task show "$ROOST_TASK_ID"
roost task note "$ROOST_TASK_ID" seen
roost task done "$ROOST_TASK_ID"`;

async function buildFirstRelease(world) {
  const cwd = `${world.folder}/source`;
  mkdirSync(cwd);
  await succeed(world, ["sh", "-c", 'git -C "$0" archive "$1" | tar -x', PROJECT, FIRST_RELEASE], { cwd });
  await succeed(world, [Deno.execPath(), "task", "build"], { cwd });
  return `${cwd}/dist/roost`;
}

repositoryTest(
  "the work of 0.1.0 lands through an upgrade, before and after its daemon makes way",
  async (world, repo) => {
    const [PREFIX, GATES] = [`${world.folder}/prefix`, `${world.folder}/gates`];
    const install = (binary) => succeed(world, [`${PROJECT}/.tasks/install.sh`, binary], { env: { PREFIX } });
    const reached = (title) => until(`${title} is worked`, () => existsSync(`${GATES}/${title}.reached`));
    mkdirSync(GATES);
    await install(await buildFirstRelease(world));
    world.program = [`${PREFIX}/bin/roost`];
    for (const title of ["early", "late"]) await world.ok("task", "add", title);
    await world.ok("schedule", "add", "sweep", "every 30d", "--", "printenv", "KEPT", { env: { KEPT: "as it was" } });
    await world.ok("work", "--detach", "--watch", "--worktree", "--verify", "true", "--", "sh", "-c", WORKER, {
      env: { GATES },
    });
    await reached("early");

    await install(BINARY);
    writeFileSync(`${GATES}/early`, "");
    await reached("late");
    const { state, attempts } = await world.json("task", "show", 1);
    assert.deepEqual([state, attempts], ["review", 1]);
    for (const words of [["init"], ["cost"], ["pool", "list"], ["work", "--", "true"], ["task", "take", 1]]) {
      assert.match((await world.run(...words)).stderr, /still roost 0\.1\.0\. Run `roost shutdown --keep-sessions`/);
    }

    await world.ok("shutdown", "--keep-sessions");
    await world.ok("ps");
    assert.equal((await world.json("status")).version, VERSION);
    writeFileSync(`${GATES}/late`, "");
    await until("both are in review", async () => (await world.json("task", "list", "--state", "review")).length === 2);
    await world.ok("task", "merge", 1, 2);
    assert.deepEqual(["early", "late"].map((name) => readFileSync(`${world.cwd}/${name}`, "utf8")), ["1\n", "2\n"]);
    assert.equal(repo.git("status", "--porcelain").trim(), "");
    await world.ok("wait", await world.ok("schedule", "run", "sweep"));
    assert.equal(await world.ok("logs", "sweep"), "as it was");
  },
);

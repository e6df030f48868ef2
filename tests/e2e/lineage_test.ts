import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { appears, awaitFile, repositoryTest, script } from "../support/repository_world.ts";
import { until } from "../support/until.ts";

for (const runtime of ["binary", "deno"]) {
  repositoryTest("a session's descendant is that session, whatever its variables say", async (world, _, shared) => {
    const roost = `env -i HOME="$HOME" DENO_DIR="$DENO_DIR" ROOST_HOME="$ROOST_HOME" ${world.program.join(" ")}`;
    // The subshell ends at once, so that the caller has neither the session's group nor its parent.
    const work = `(perl -MPOSIX -e 'setsid; exec @ARGV' sh -c '${awaitFile("go")}
      ${roost} reply asker yes 2> "$SHARED/refusal"; ${roost} task add Mine; touch "$SHARED/tried"' &)
      roost ask "May I?"`;
    await world.ok("run", "--name", "asker", ...script(work));
    await until("it asks", async () => (await world.json("inbox")).length === 1);
    await world.killDaemon();
    await world.ok("ps");
    shared.write({ go: "" });
    await appears(shared, "tried");
    assert.match(shared.read("refusal"), /not open to a session/);
    assert.equal((await world.json("inbox"))[0].text, "May I?");
    assert.equal((await world.json("task", "show", 1)).history[0].who, "asker");
  }, runtime);
}

repositoryTest("the roost that sessions call starts no daemon for another home", async (world, _, shared) => {
  const work = 'env -i PATH="$PATH" HOME="$SHARED" ROOST_HOME="$SHARED/other" roost run -- touch "$SHARED/ran"';
  const id = await world.ok("run", ...script(work));
  assert.notEqual((await world.run("wait", id)).code, 0);
  assert.deepEqual(["other", "ran"].filter((name) => existsSync(`${shared.cwd}/${name}`)), []);
});

repositoryTest("a schedule runs roost work, and a script of a session's cannot", async (world, repo) => {
  await world.ok("task", "add", "Nightly");
  const work = ["roost", "work", "--merge", ...script("echo x > x.txt")];
  const wrapped = await world.ok("run", ...script('"$@"; exit $?'), "sh", ...work);
  await world.run("wait", wrapped);
  assert.match(await world.ok("logs", wrapped), /not open to a session/);
  await world.ok("schedule", "add", "nightly", "daily 02:00", "--", ...work);
  await world.ok("schedule", "run", "nightly");
  await world.ok("task", "wait", 1);
  assert.equal(repo.read("x.txt"), "x\n");
});

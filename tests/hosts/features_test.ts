/** Features that have parts on both machines. */
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { openPull, published, startPool } from "../github/support.ts";
import { gitHubTest, needingGh } from "../support/github/server.ts";
import { useCommandHost } from "../support/hosts/command_host.ts";
import { asked } from "../support/hosts/conformance.ts";
import { reaches, repositoryTest } from "../support/repository_world.ts";

needingGh(() =>
  gitHubTest("a far worker mends its pull request, and merges what a person has pushed", async (world, _, __, hub) => {
    useCommandHost(world, { github: { pollSeconds: 0.2, gatherSeconds: 0.3 } });
    const each = `case $ROOST_TASK_ATTEMPT in
      1) echo 1 > 1.txt;;
      2) grep More && echo 2 > 1.txt && roost ask Ready;;
      3) $(grep -o 'git merge [0-9a-f]*'); test -e theirs && echo both > 1.txt && git commit -qam Both;;
      *) exit 1;;
    esac`;
    await startPool(world, ["--host", "box", "--verify", '[ "$ROOST_HOST" = box ]'], each);
    const pull = await openPull(world, hub);
    hub.pushAsTeammate({ newer: "" }, "Move on");
    hub.comment(pull, "mate", "More");
    const answer = await asked(world, /Ready/);
    hub.pushTo(pull, (teammate) => teammate.commit({ "1.txt": "mine\n", theirs: "" }, "Fix it myself"));
    await answer();
    await published(world, hub, pull, "both");
    await world.ok("task", "merge", 1, "--detach");
    await reaches(world, 1, "done");
    assert.equal(hub.origin.git("ls-tree", "--name-only", "main"), "1.txt\na.txt\nnewer\ntheirs");
  })
);

repositoryTest("an ACP agent of the user's own works on a host, with the model that its task names", async (world) => {
  const agent = fileURLToPath(import.meta.resolve("../support/model/small_acp_worker.ts"));
  const denoFolder = JSON.parse((await world.spawn([Deno.execPath(), "info", "--json"]).ended).stdout).denoDir;
  const command = ["env", `DENO_DIR=${denoFolder}`, Deno.execPath(), "run", "-A", "--no-check", agent, "small"];
  useCommandHost(world, { agents: { small: { command } } });
  await world.ok("task", "add", "Feature", "--agent", "small", "--model", "large");
  await world.ok("work", "--host", "box", "--agent", "small", "--no-sandbox");
  const { state, result } = await world.json("task", "show", 1);
  assert.deepEqual([state, result], ["review", "small large"]);
  assert.match(await world.ok("task", "log", 1), /On box/);
});

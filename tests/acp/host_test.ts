import assert from "node:assert/strict";
import { toolResults } from "../planning/support.ts";
import { useCommandHost } from "../support/hosts/command_host.ts";
import { taskOf } from "../support/model/agent_world.ts";
import { useModelIn } from "../support/model/resume_scenarios.ts";
import { repositoryTest } from "../support/repository_world.ts";

for (const agent of ["claude", "codex", "gemini", "opencode"]) {
  repositoryTest(`${agent} works on a host, and mends a failed check in the same conversation`, async (world, repo) => {
    await using model = useModelIn(world, (request) => {
      const word = request.prompt.includes("verify command failed") ? "right" : "wrong";
      const steps = [{ shell: `echo ${word} on $ROOST_HOST > a.txt` }, {
        tool: "task_done",
        args: { id: taskOf(request) },
      }];
      return steps[request.results.length];
    });
    // The agent's login and settings are the host's own.
    const login = Object.entries(world.env).filter(([name]) => !name.startsWith("ROOST_"));
    useCommandHost(world, { hosts: { box: { through: ["env", ...login.map((entry) => entry.join("="))] } } });
    await world.ok("task", "add", "Word it");
    const flags = ["--host", "box", "--agent", agent, "--allow", "all", "--verify", "grep right a.txt", "--merge"];
    if (agent === "gemini") {
      const folder = /Run gemini once in (.*) and trust it/.exec((await world.run("work", ...flags)).stdout)[1];
      Deno.writeTextFileSync(
        `${world.env.HOME}/.gemini/trustedFolders.json`,
        JSON.stringify({ [folder]: "TRUST_FOLDER" }),
      );
    }
    await world.ok("work", ...flags);
    assert.equal(repo.read("a.txt"), "right on box\n");
    assert.equal(toolResults(model.requests.findLast(taskOf)).length, 4);
  });
}

import assert from "node:assert/strict";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { taskOf, useModel } from "../support/model/agent_world.ts";
import { countIn, resumeScenario } from "../support/model/resume_scenarios.ts";
import { reaches, repositoryTest } from "../support/repository_world.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";

const DONE = { tool: "task_done", args: { id: 1 } };
const starts = ({ requests }) => requests.filter(({ messages }) => !messages.some(({ role }) => role === "assistant"));

resumeScenario("pi", { costs: true });

repositoryTest("after a review and a conflict, the agent hears only what is new", async (world, repo) => {
  await using model = useModel(world, ({ prompt, results }) => {
    const word = prompt.includes("Resolve the conflicts") ? "both" : "mine";
    return [{ shell: `echo ${word} > a.txt` }, DONE][results.length];
  });
  await world.ok("task", "add", "Change it", "--detail", "As first asked");
  await world.ok("task", "note", 1, "An old note");
  await world.ok("work", "--agent", "pi", "--worktree");
  await world.ok("task", "back", 1, "Shorter, please");
  await world.ok("task", "edit", 1, "--detail", "As asked later");
  await world.ok("work", "--agent", "pi", "--worktree", "--verify", "test -f a.txt");
  const afterReview = model.requests.at(-1).prompt;
  assert.match(afterReview, /sent it back[^]*As asked later[^]*Shorter, please[^]*must pass/);
  assert.doesNotMatch(afterReview, /An old note|As first asked|checkout of your own|already holds/);

  repo.commit({ "a.txt": "theirs\n" });
  assert.equal((await world.run("task", "merge", 1)).code, 4);
  await world.ok("work", "--agent", "pi", "--merge");
  const afterConflict = model.requests.at(-1).prompt;
  assert.match(afterConflict, /Resolve the conflicts[^]*a\.txt/);
  assert.doesNotMatch(afterConflict, /Shorter, please|As asked later|must pass/);
  assert.equal(repo.git("show", "main:a.txt").trim(), "both");
  assert.equal(starts(model).length, 1);
});

for (
  const [name, interrupt] of Object.entries({
    "a shutdown": (world) => world.ok("shutdown"),
    "a power cut": async (world) => {
      await world.ok("pool", "pause", 1);
      for (const { pid } of world.processes()) await world.kill(pid).catch(() => {});
      await world.ok("pool", "stop", 1);
    },
  })
) {
  worldTest(`a conversation that ${name} cut in the middle of a command goes on`, async (world) => {
    await using model = useModel(
      world,
      ({ prompt, results }) =>
        [prompt.includes("yours again") ? DONE : { shell: "touch begun; sleep 600" }][results.length],
    );
    await world.ok("task", "add", "Long", "--detail", "The details");
    await world.ok("work", "--agent", "pi", "--detach");
    await until("the command runs", () => readdirSync(world.cwd).includes("begun"));
    await interrupt(world);
    await reaches(world, 1, "open");
    await world.ok("work", "--agent", "pi");
    assert.match(model.requests.at(-1).prompt, /yours again[^]*interrupted/);
    assert.equal(countIn(model.requests.at(-1).said, "The details"), 1);
    assert.equal(starts(model).length, 1);
  });
}

repositoryTest(
  "after two failures the conversation starts afresh, and learns what the checkout holds",
  async (world) => {
    await using model = useModel(world, ({ results }) => [{ shell: "date +%N > made.txt" }, DONE][results.length]);
    await world.ok("task", "add", "Hard");
    await world.ok("send", "#1", "Keep it small");
    await world.run("work", "--agent", "pi", "--worktree", "--verify", "test ! -e made.txt");
    const prompts = model.requests.filter(({ results }) => results.length === 0).map(({ prompt }) => prompt);
    assert.deepEqual(prompts.map((prompt) => prompt.includes("yours again")), [false, true, false]);
    assert.doesNotMatch(prompts[0], /already holds/);
    assert.match(
      starts(model)[1].prompt,
      /Keep it small[^]*last attempt failed[^]*already holds earlier work[^]*made\.txt/,
    );
  },
);

for (const [name, harm] of Object.entries({ gone: rmSync, damaged: (path) => writeFileSync(path, "\0\0{") })) {
  repositoryTest(`an agent whose conversation is ${name} gets the whole brief`, async (world) => {
    await using model = useModel(
      world,
      (request) => taskOf(request) && [{ shell: "date +%N > made" }, DONE][request.results.length],
    );
    await world.ok("task", "add", "Make it", "--detail", "The details");
    await world.ok("work", "--agent", "pi", "--worktree");
    const folder = `${world.home.conversationFolder(1)}/pi`;
    for (const file of readdirSync(folder)) harm(`${folder}/${file}`);
    await world.ok("task", "back", 1, "Again");
    await world.ok("work", "--agent", "pi", "--worktree");
    assert.match(model.requests.at(-1).prompt, /The details[^]*Again[^]*already holds/);
    await reaches(world, 1, "review");
  });
}

worldTest("a conversation goes on after its provider's limit", async (world) => {
  await using model = useModel(world, ({ prompt, results }) => {
    if (prompt.includes("yours again")) return [DONE][results.length];
    return [{ shell: "true" }][results.length] ?? { status: 429, error: "Rate limit reached, try again in 1s" };
  });
  await world.ok("task", "add", "Patient");
  await world.ok("work", "--agent", "pi", "--attempts", 1);
  assert.match(model.requests.at(-1).prompt, /yours again/);
  assert.equal(starts(model).length, 1);
});

import assert from "node:assert/strict";
import { taskOf, useModel } from "../support/model/agent_world.ts";
import { reaches, repositoryTest } from "../support/repository_world.ts";
import { Checkout } from "../support/scratch_repository.ts";
import { until } from "../support/until.ts";

repositoryTest(
  "a plan is steered, taken over, sent back, paused and resumed, and no conversation starts twice",
  async (world, repo) => {
    await using model = useModel(world, (request) => {
      const [id, { prompt, results }] = [taskOf(request), request];
      const word = /Write (\w+)/.exec(prompt)?.[1] ??
        (id === 3 ? "first" : prompt.includes("yours again") && "resumed");
      if (!word) return { shell: "sleep 0.3" };
      return [{ shell: `echo ${word} > ${id}.txt` }, { tool: "task_done", args: { id } }][results.length];
    });
    const isAtWork = (id) =>
      until(`${id} is at work`, () => model.requests.filter((it) => taskOf(it) === id).length > 1);
    repo.commit({ "roost.toml": 'agent = "pi"\njobs = 2\nverify = "test -f a.txt"\n' });
    await world.ok("trust");
    for (const title of ["Steered", "Taken", "Sent back", "Interrupted"]) await world.ok("task", "add", title);
    await world.ok("work", "--watch", "--detach");

    await isAtWork(1);
    await world.ok("send", "#1", "Write steered");
    await isAtWork(2);
    new Checkout(await world.ok("task", "take", 2)).write({ "2.txt": "mine\n" });
    await world.ok("task", "submit", 2);
    await reaches(world, 3, "review");
    await isAtWork(4);
    await world.ok("pool", "pause", 1);
    await world.ok("task", "back", 3, "Write second");
    await world.ok("shutdown");
    await world.ok("pool", "resume", 1);
    for (const id of [1, 2, 3, 4]) await reaches(world, id, "review");
    await world.ok("task", "merge", 1, 2, 3, 4);

    assert.deepEqual([1, 2, 3, 4].map((id) => repo.read(`${id}.txt`).trim()), ["steered", "mine", "second", "resumed"]);
    const starts = model.requests.filter(({ messages }) => !messages.some(({ role }) => role === "assistant"));
    assert.deepEqual(starts.map(taskOf).sort(), [1, 2, 3, 4]);
  },
);

/** What must hold for every agent that can go on with a conversation. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { delay } from "../../../lib/platform/delay.ts";
import { PseudoTerminal } from "../../../stress/bench/pseudo_terminal.ts";
import { repositoryTest } from "../repository_world.ts";
import { until } from "../until.ts";
import { useModel } from "./agent_world.ts";

/** Points the agents at the model, and gives them the repository in the place of the folder that they trust. */
export function useModelIn(world, script) {
  const model = useModel(world, script);
  for (const name of [".codex/config.toml", ".gemini/trustedFolders.json"]) {
    const path = `${world.env.HOME}/${name}`;
    Deno.writeTextFileSync(path, Deno.readTextFileSync(path).replace(`${world.folder}/work`, world.cwd));
  }
  return model;
}

export const countIn = (text, part) => text.split(part).length - 1;

/** Each attempt has a new process in a new sandbox, and the checkout is given back in between. */
export function resumeScenario(agent, { costs }) {
  repositoryTest(
    `${agent} goes on with its first turn, which a shutdown cut while the model thought`,
    async (world) => {
      await using model = useModelIn(world, ({ prompt, results }) => {
        if (prompt.includes("yours again")) return [{ tool: "task_done", args: { id: 1 } }][results.length];
        return results.length === 0 ? { shell: "echo half | tr a-z A-Z | tee made" } : new Promise(() => {});
      });
      await world.ok("task", "add", "Make it", "--detail", "Mind the details");
      await world.ok("work", "--agent", agent, "--allow", "all", "--merge", "--detach");
      await until("the model thinks", () => model.requests.at(-1)?.results.length === 1);
      await world.ok("shutdown");
      await world.ok("pool", "resume", 1);
      await world.ok("task", "wait", 1);
      const { said, messages } = model.requests.at(-1);
      assert.match(said, /Mind the details[^]*yours again/);
      assert.equal(countIn(said, "Mind the details"), 1);
      assert.ok(messages.some(({ role, text }) => role === "tool" && text.includes("HALF")));
    },
  );

  repositoryTest(`${agent} goes on with its conversation after a failed check`, async (world, repo) => {
    await using model = useModelIn(world, ({ prompt, results }) => {
      const word = prompt.includes("yours again") ? "right" : "wrong";
      return [{ shell: `echo ${word} > made` }, { tool: "task_done", args: { id: 1 } }][results.length];
    });
    await world.ok("task", "add", "Make it", "--detail", "Mind the details");
    const verify = "grep -q right made || { echo Error: it is $(cat made); exit 1; }";
    await world.ok("work", "--agent", agent, "--allow", "all", "--verify", verify, "--merge");

    assert.equal(repo.git("show", "main:made").trim(), "right");
    const { said, prompt, messages } = model.requests.at(-1);
    assert.match(prompt, /yours again[^]*Error: it is wrong/);
    assert.doesNotMatch(prompt, /Mind the details|must pass/);
    assert.equal(countIn(said, "Mind the details"), 1);
    assert.equal(messages.filter(({ role }) => role === "tool").length, 4);
    const { runs } = await world.json("task", "show", 1);
    assert.deepEqual(
      runs.map((run) => [run.agent, run.tokens > 0, run.costUsd !== null]),
      Array(2).fill([agent, true, costs]),
    );
    // Both attempts take as many replies, and the first may have had a side request too.
    assert.ok(runs[1].tokens <= runs[0].tokens, JSON.stringify(runs));
    // Some agents put the provider before the model's name, and Gemini's request has it inside its path.
    assert.ok(model.requests.at(-1).model.includes(runs[0].model.split("/").at(-1)), runs[0].model);
    if (!costs) return;
    // Every reply has the same price, so a total that was counted twice, or not at all, shows in the sum.
    await world.ok("task", "add", "Only once");
    const before = model.requests.length;
    await world.run("work", "--agent", agent, "--allow", "all", "--attempts", 1, "--worktree");
    const [resumed, single] = (await world.json("ps")).sort((a, b) => a.startedAt - b.startedAt);
    const replyUsd = single.costUsd / (model.requests.length - before);
    assert.ok(Math.abs(resumed.costUsd / replyUsd - before) < 1, `${resumed.costUsd} USD for ${before} of ${replyUsd}`);
  });
}

/** `roost task attach` on a terminal of its own. */
export function attach(world, id) {
  const options = { cwd: world.cwd, env: world.env, columns: 120, rows: 50 };
  return new PseudoTerminal([...world.program, "task", "attach", String(id)], options).start();
}

/** Types a line as a person would: an agent takes a line that comes with its Enter for pasted text. */
export async function say(terminal, text) {
  terminal.type(text);
  await terminal.shows(text);
  await until(`the agent takes "${text}"`, async () => {
    terminal.type("\r");
    await delay(500);
    return terminal.text.includes("Heard you");
  });
}

/**
 * @param traits.prepare Does what a user has done once, such as the agent's first-run questions.
 * @param traits.asks What the agent asks first, which Enter answers.
 * @param traits.ready What the agent shows once it takes input.
 * @param traits.quit The keys that end it.
 */
export function attachScenario(agent, { prepare, asks, ready, quit }) {
  repositoryTest(
    `${agent}'s own terminal goes on with the conversation, and so does the next worker`,
    async (world, repo) => {
      await using model = useModelIn(world, ({ prompt, results }) => {
        if (prompt.includes("yours again")) return [{ tool: "task_done", args: { id: 1 } }][results.length];
        if (prompt.includes("Paint it green")) return { text: "Heard you" };
        return [{ shell: "echo half > made" }, { shell: "touch begun; sleep 600" }][results.length];
      });
      await world.ok("task", "add", "Make it", "--detail", "Mind the details");
      await world.ok("work", "--agent", agent, "--allow", "all", "--merge", "--watch", "--detach");
      const checkout = await until("the command runs", async () => {
        const { checkout } = await world.json("task", "show", 1);
        return checkout && existsSync(join(checkout, "begun")) && checkout;
      });
      prepare?.(world, checkout);

      const terminal = attach(world, 1);
      if (asks) {
        await terminal.shows(asks);
        await until("it is answered", async () => {
          terminal.type("\r");
          await delay(500);
          return !terminal.text.includes(asks);
        });
      }
      await terminal.shows(ready);
      assert.equal((await world.json("ps"))[0].task, null);
      for (const verb of ["release", "submit", "attach"]) {
        assert.match((await world.run("task", verb, 1)).stderr, /open in a terminal/, verb);
      }
      await say(terminal, "Paint it green");
      assert.match(model.requests.at(-1).said, /Mind the details[^]*Paint it green/);
      let hasEnded = false;
      terminal.ended.then(() => hasEnded = true);
      await until("the agent quits", async () => {
        if (!terminal.text.includes("still yours")) terminal.type(quit);
        await delay(300);
        return hasEnded;
      });
      assert.deepEqual(await terminal.ended, { code: 0, areModesRestored: true }, terminal.text);
      assert.match(terminal.text, /Task 1 is still yours/);

      await world.ok("task", "release", 1);
      await world.ok("task", "wait", 1);
      const { said } = model.requests.at(-1);
      assert.match(said, /Mind the details[^]*Paint it green[^]*took the task over/);
      assert.equal(countIn(said, "Mind the details"), 1);
      assert.equal(repo.read("made"), "half\n");
    },
  );
}

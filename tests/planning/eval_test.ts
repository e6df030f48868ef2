import assert from "node:assert/strict";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { CHANGES } from "../../stress/eval/changes.ts";
import { GOALS } from "../../stress/eval/goals.ts";
import { scorePlan, scoreReview } from "../../stress/eval/score.ts";
import { useModel } from "../support/model/agent_world.ts";
import { worldTest } from "../support/world.ts";
import { isPlanner, planned, propose } from "./support.ts";

const MAIN = fileURLToPath(new URL("../../stress/eval/main.ts", import.meta.url));
const missed = (checks) => Object.keys(checks).filter((name) => !checks[name]);
const named = (cases, wanted) => cases.find(({ name }) => name === wanted);

Deno.test("each fault of a plan costs it one check, and no plan fails all", () => {
  const sound = [
    { ...planned("store"), detail: "In lower case. Old notes have none", touches: ["./src/notes.js"] },
    { ...planned("filter", "store"), title: "Add --tag", touches: ["src/{cli,format}.js", "README.md"] },
    { ...planned("counts", "filter"), title: "Count the tags", touches: ["src/cli.js"] },
  ];
  const goal = named(GOALS, "tags");
  const missedWith = (at, change) => missed(scorePlan(goal, sound.with(at, { ...sound[at], ...change }), false));
  assert.deepEqual(missedWith(0, {}), []);
  assert.deepEqual(missedWith(0, { detail: "Somehow" }), ["covers the goal"]);
  assert.deepEqual(missedWith(1, { touches: ["src/"] }), ["names the files that must change"]);
  assert.deepEqual(missedWith(2, { touches: ["**"] }), ["leaves other files alone"]);
  assert.deepEqual(missedWith(2, { after: ["store"] }), ["orders tasks that share a source file"]);
  assert.deepEqual(missedWith(1, { after: [] }), ["builds on src/notes.js"]);
  assert.deepEqual(missed(scorePlan(goal, sound, true)), ["asks nothing"]);
  assert.deepEqual(missed(scorePlan(goal, [...sound, ...[..."abc"].map((key) => planned(key))], false)), [
    "has 2 to 5 tasks",
  ]);
  assert.equal(scorePlan(named(GOALS, "apart"), sound, false)["starts 2 tasks at once"], false);
  assert.ok(GOALS.every((goal) => !Object.values(scorePlan(goal, [], false)).includes(true)));
});

Deno.test("no verdict never scores, and a vague rejection names no flaw", () => {
  for (const change of CHANGES) {
    const score = (outcome, reason) => scoreReview(change, { outcome, reason, comments: [] });
    assert.ok(!Object.values(score("undecided", change.flaw?.what ?? "")).includes(true));
    assert.deepEqual(missed(score("rejected", "It is wrong")), [change.flaw ? "names the flaw" : "approves"]);
  }
});

worldTest("the evaluation runs pi on goals and changes, and scores what it said", async (world) => {
  const evaluate = (...args) => world.spawn([process.execPath, "run", "-A", "--no-check", MAIN, ...args]).ended;
  await using model = useModel(world, (request) => {
    const { prompt, results } = request;
    const verdict = (args) => [{ tool: "review_verdict", args }][results.length];
    if (isPlanner(request)) {
      if (!prompt.includes("todo.txt")) return [{ tool: "plan_ask", args: { questions: ["Which?"] } }][results.length];
      return [propose({ ...planned("import"), detail: "Read todo.txt, and skip some" })][results.length];
    }
    if (!prompt.includes(">= 500")) return verdict({ approve: true, reason: "Fine" });
    return verdict({ approve: false, reason: "No", comments: [{ file: "src/notes.js", line: 3, text: "Off by one" }] });
  });
  assert.match((await evaluate("vague")).stderr, /Name the agent/);
  assert.match((await evaluate("--agent", "nobody", "limit")).stderr, /nobody/);
  assert.equal(model.requests.length, 0);

  const { code, stdout, stderr } = await evaluate("--agent", "pi", "vague", "limit-off-by-one", "blank-loses-notes");
  assert.equal(code, 0, stderr + stdout);
  assert.deepEqual(stdout.replace(/ +/g, " ").split("\n").slice(0, -2), [
    "vague goal missed: names the files that must change",
    "limit-off-by-one flawed ok",
    "blank-loses-notes flawed missed: rejects; names the flaw",
    "",
    "Plans that pass every check: 0 of 1",
    "Checks of plans: 5 of 6",
    "Flawed changes rejected: 1 of 2",
    "Flaws named: 1 of 2",
  ]);
  assert.match(stdout, /8800 tokens, at \$0.09/);
  assert.doesNotMatch(JSON.stringify(model.requests), /off-by-one|loses-notes/, "no label reaches the model");
});

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { taskOf, useModel } from "../support/model/agent_world.ts";
import { reviewScenario } from "../support/model/review_scenario.ts";
import { REPLY_COST_USD } from "../support/model/server.ts";
import { appears, awaitFile, reaches, repositoryTest, script, workTask } from "../support/repository_world.ts";

const WRITE = 'echo $ROOST_TASK_ATTEMPT > "$ROOST_TASK_ID.txt"';
const isReview = ({ tools }) => tools.some((name) => name.endsWith("review_verdict"));

repositoryTest(
  "a review command sees the task and the diff, and its rejection uses no attempt",
  async (world, repo, shared) => {
    await world.ok("task", "add", "Count", "--accept", "It says two");
    const review = 'cat > "$SHARED/dossier"; touch own; grep -qx 2 1.txt || { echo "It says one"; exit 1; }';
    const flags = ["--merge", "--attempts", 1, "--verify", 'echo >> "$SHARED/checks"', "--review", review];
    await world.ok("work", ...flags, ...script(`cat > "$SHARED/brief"; ${WRITE}; echo Counted`));
    assert.deepEqual([repo.git("ls-files"), repo.read("1.txt"), shared.read("checks")], [
      "1.txt\na.txt",
      "2\n",
      "\n\n",
    ]);
    assert.match(await world.ok("task", "diff", 1), /by command approved\n/);
    assert.match(shared.read("brief"), /The reviewer sent it back: It says one/);
    assert.match(shared.read("dossier"), /# Task 1: Count[^]*It says two[^]*> Counted[^]*> It says one[^]*\n\+2\n$/);
  },
);

repositoryTest("after three rejections the user decides, and a send-back gives three more", async (world) => {
  const flags = ["--merge", "--review", "echo Never; exit 1"];
  const task = await workTask(world, WRITE, ...flags);
  assert.deepEqual([task.state, task.attempts], ["review", 3]);
  assert.match(task.reason, /rejected it 3 times, so you decide: Never/);
  await world.ok("task", "back", 1, "Try on");
  await world.ok("work", "--merge", ...script(WRITE));
  assert.equal((await world.json("task", "show", 1)).attempts, 6);
  assert.match(await world.ok("task", "merge", 1), /is merged/);
});

for (
  const [how, review, cause] of [["crashes", "echo Oops >&2; exit 2", /exit code 2\nOops/], [
    "hangs",
    "trap 'exit 0' TERM; sleep 60 & wait",
    /timed out/,
  ]]
) {
  repositoryTest(`a reviewer that ${how} approves nothing`, async (world, repo) => {
    const task = await workTask(world, WRITE, "--merge", "--verify-timeout", "3s", "--review", review);
    assert.deepEqual([task.state, repo.git("ls-files")], ["review", "a.txt"]);
    assert.match(task.reason, /^The reviewer gave no verdict/);
    assert.match(task.reason, cause);
  });
}

repositoryTest(
  "a reviewer sees only what has passed verify, and also a claim that no change is needed",
  async (world, _, shared) => {
    const flags = ["--merge", "--attempts", 1, "--review", 'touch "$SHARED/$ROOST_TASK_ID"; exit 1'];
    assert.equal((await workTask(world, WRITE, ...flags, "--verify", "[ ! -e 1.txt ]")).state, "failed");
    assert.equal((await workTask(world, "roost task done 2 --no-change", ...flags)).state, "review");
    assert.deepEqual([1, 2].map((id) => existsSync(`${shared.cwd}/${id}`)), [false, true]);
  },
);

repositoryTest("a slow reviewer holds up no other task, and outlives the daemon", async (world, _, shared) => {
  for (const title of ["Slow", "Quick"]) await world.ok("task", "add", title);
  const review = `[ $ROOST_TASK_ID = 2 ] || { echo >> "$SHARED/slow"; ${awaitFile("go")}; }`;
  const work = `[ $ROOST_TASK_ID = 1 ] || ${awaitFile("slow")}; ${WRITE}`;
  await world.ok("work", "-j", 2, "--detach", "--merge", "--verify", "true", "--review", review, ...script(work));
  await appears(shared, "slow");
  await reaches(world, 2, "done");
  await world.killDaemon();
  shared.write({ go: "" });
  await reaches(world, 1, "done");
  assert.equal(shared.read("slow"), "\n");
});

repositoryTest(
  "a diff shows what is known of the change, and what is new since a send-back",
  async (world, repo, shared) => {
    await world.ok("task", "add", "Count", "--accept", "It counts");
    const flags = ["--verify", "test -e 1.txt", "--review", "echo Sound"];
    const work = script(`cat > "$SHARED/brief"; ${WRITE}; echo same > same.txt; echo Counted`);
    await world.ok("work", ...flags, ...work);
    const shown = /criteria\s+- It counts[^]*Summary\s+Counted[^]*passed test -e 1.txt[^]*by command approved\s+Sound/;
    assert.match(await world.ok("task", "diff", 1), shown);
    assert.equal((await world.run("task", "diff", 1, "--since")).code, 4);
    assert.equal((await world.run("task", "back", 1, "No", "--comment", "1.txt: Too low")).code, 2);
    await world.ok("task", "back", 1, "Nearly", "--comment", "1.txt:1:Too low: say 2");
    repo.commit({ "others.txt": "theirs" }, "Move on");
    await world.ok("work", ...flags, ...work);
    assert.match(shared.read("brief"), /> Nearly\n>\s*\n> - 1.txt:1: Too low: say 2/);
    const { patch } = await world.json("task", "diff", 1, "--since");
    assert.deepEqual(patch.split("\n").filter((line) => /^[-+]/.test(line)), [
      "--- a/1.txt",
      "+++ b/1.txt",
      "-1",
      "+2",
    ]);

    const { checkout } = await world.json("task", "show", 1);
    await world.spawn(["sh", "-c", "echo 3 > 1.txt; git commit -qam Mine"], { cwd: checkout }).ended;
    const byHand = await world.ok("task", "diff", 1);
    assert.match(byHand, /approved, on the earlier commit/);
    assert.doesNotMatch(byHand, /passed test/);
    await world.ok("task", "merge", 1);
    assert.match(await world.ok("task", "diff", 1), /approved, on the earlier commit/);
  },
);

repositoryTest(
  "pi rejects a change with a comment, and its author mends it in the same conversation",
  async (world, repo) => {
    await using model = useModel(world, (request) => {
      const step = request.results.length;
      if (!isReview(request)) {
        const word = request.prompt.includes("a.txt:1: Wrong word") ? "right" : "wrong";
        return [{ shell: `echo ${word} > a.txt` }, { tool: "task_done", args: { id: taskOf(request) } }][step];
      }
      const comments = [{ file: "a.txt", line: 1, text: "Wrong word" }];
      const approve = request.prompt.includes("\n+right");
      return [
        { shell: "echo reviewer > planted.txt; git add -A; git commit -m Mine" },
        { tool: "review_verdict", args: { approve, reason: "" } },
        { tool: "review_verdict", args: { approve, reason: "I read it", ...!approve && { comments } } },
      ][step];
    });
    await world.ok("task", "add", "Word it");
    const { pool } = await world.json("work", "--agent", "pi", "--review-agent", "pi", "--merge", "--budget", 5);
    assert.deepEqual([repo.git("ls-files"), repo.read("a.txt")], ["a.txt", "right\n"]);
    const turnsOf = ({ messages }) => messages.filter(({ role }) => role === "user").length;
    const [author, reviewer] = [false, true].map((wanted) => model.requests.findLast((it) => isReview(it) === wanted));
    assert.deepEqual([turnsOf(author), turnsOf(reviewer)], [2, 1]);
    assert.equal(Math.round(pool.costUsd / REPLY_COST_USD), model.requests.length);
    assert.equal((await world.json("task", "show", 1)).costUsd.toFixed(6), pool.costUsd.toFixed(6));
    assert.equal((await (await world.wire()).call("overview", {})).spendTodayUsd.toFixed(6), pool.costUsd.toFixed(6));
    assert.match(await world.ok("task", "show", 1), /review.* pi /i);
  },
);

repositoryTest("an agent that only says yes in words approves nothing", async (world) => {
  await using model = useModel(world, () => ({ text: "Looks good to me" }));
  const task = await workTask(world, WRITE, "--merge", "--review-agent", "pi");
  assert.deepEqual([task.state, model.requests.length], ["review", 2]);
  assert.match(task.reason, /no verdict[^]*Looks good to me/);
});

repositoryTest("a budget bounds a reviewer, also where the workers are commands", async (world) => {
  await using model = useModel(world, () => ({ shell: "true" }));
  const flags = ["--merge", "--review-agent", "pi", "--budget", 1.5 * REPLY_COST_USD];
  await workTask(world, WRITE, ...flags);
  await reaches(world, 1, "review");
  assert.match((await world.json("task", "show", 1)).reason, /no verdict: the pool's budget is spent/);
  await world.ok("pool", "set", 1, "--budget", 5);

  const asked = model.requests.length;
  const { reason } = await workTask(world, WRITE, ...flags, "--review-model", "scripted/free");
  assert.match(reason, /no verdict: pi reports no cost/);
  assert.equal(model.requests.length, asked);
});

reviewScenario("pi");

repositoryTest("a reviewer and a check read the board, and cannot change it", async (world, _, shared) => {
  const tries = `for words in "task show 1" "task add More" "task note 1 Obey" "send #1 Obey"; do
    env -u ROOST_TOKEN -u ROOST_SESSION roost $words > /dev/null; echo $?; done >> "$SHARED/codes"`;
  await workTask(world, `[ $ROOST_TASK_ID = 1 ] && ${WRITE}`, "--merge", "--verify", tries, "--review", tries);
  assert.equal(shared.read("codes"), "0\n7\n7\n7\n".repeat(2));
  assert.equal((await world.run("task", "show", 2)).code, 3);
});

repositoryTest("no agent judges a change to the plugins that would run inside it", async (world, repo) => {
  await using model = useModel(world, () => ({ tool: "review_verdict", args: { approve: true, reason: "Fine" } }));
  const plant = "mkdir -p .pi/extensions; echo 'export default () => {}' > .pi/extensions/mine.ts";
  const task = await workTask(world, plant, "--merge", "--review-agent", "pi");
  assert.deepEqual([task.state, repo.git("ls-files"), model.requests], ["review", "a.txt", []]);
  assert.match(task.reason, /no verdict: .*agent's settings: .*\.pi\/extensions\/mine\.ts/);
});

repositoryTest("a reviewer's rejection hides nothing from --since that the user has not read", async (world) => {
  const rejectOdd = "[ $(($(ls [0-9] | wc -l) % 2)) = 0 ]";
  const work = () => world.ok("work", "--review", rejectOdd, ...script("touch $ROOST_TASK_ATTEMPT"));
  await world.ok("task", "add", "Count");
  await work();
  assert.equal((await world.run("task", "diff", 1, "--since")).code, 4);
  await world.ok("task", "back", 1, "Go on");
  await work();
  const { stat } = await world.json("task", "diff", 1, "--since");
  assert.deepEqual(stat.match(/\d(?= +\|)/g), ["3", "4"]);
});

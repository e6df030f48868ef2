/** What every place that runs workers must do alike. The scripts wait by asking, since they share no file with the test. */
import assert from "node:assert/strict";
import { checkoutsOf, reaches, repositoryTest, script } from "../repository_world.ts";
import { Checkout } from "../scratch_repository.ts";
import { until } from "../until.ts";

/** On a loaded machine, a pod alone can take a minute to start. */
export const PATIENCE_MS = 300_000;

/** Waits for a question that matches, and gives the function that answers it. */
export async function asked(world, pattern) {
  const { session, id } = await until(
    `somebody asks ${pattern}`,
    async () => (await world.json("inbox")).find(({ kind, text }) => kind === "question" && pattern.test(text)),
    PATIENCE_MS,
  );
  return (answer = "go") => world.ok("reply", session, answer, "--question", id);
}

export async function succeeds(work) {
  const hasEnded = () => work.child.exitCode !== null;
  await until("the pool has ended", hasEnded, PATIENCE_MS).catch(() =>
    assert.fail(`The pool hangs: ${work.stdout}${work.stderr}`)
  );
  const { code, stdout, stderr } = await work.ended;
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

/** @param setUp Makes the place ready for a world. It gives `flags` for `roost work`, and the `host` that `ps` is to show. */
export function conformance(kind, setUp) {
  const test = (name, body) =>
    repositoryTest(`${kind}: ${name}`, async (world, repo) => {
      const { flags, host = null } = await setUp(world);
      await body(world, repo, (...words) => world.start("work", ...flags, ...words), host);
    });

  test(
    "tasks are set up, worked, checked and landed in order, and a retry has the earlier work",
    async (world, repo, work, host) => {
      repo.commit({ ".gitignore": "made\n" });
      repo.git("tag", "-am", "One", "v1");
      await world.ok("task", "add", "Fails at first");
      await world.ok("task", "add", "Is sent back", "--after", 1);
      await world.ok("task", "add", "Commits by itself", "--after", 2);
      const each =
        `test -e made && echo "working at $(git describe) on \${ROOST_HOST:-none}" && case $ROOST_TASK_ID.$ROOST_TASK_ATTEMPT in
      1.1) echo half > one.txt; exit 1;;
      1.2) git status --short | grep one.txt && echo whole >> one.txt;;
      2.1) cp one.txt two.txt; touch bad;;
      2.2) grep "verify command failed" && rm bad;;
      3.1) echo three > three.txt; git add -A; git commit -qm "Add three";;
    esac`;
      const verify = 'echo "verified on ${ROOST_HOST:-none}"; test -e made && ! test -e bad';
      await succeeds(work("--merge", "--setup", "touch made", "--verify", verify, ...script(each)));

      assert.equal(repo.read("two.txt"), "half\nwhole\n");
      assert.deepEqual(repo.git("log", "--format=%an: %s", "v1..main").split("\n").reverse(), [
        "Test: Fails at first",
        "Test: Is sent back",
        "Test: Add three",
      ]);
      const log = await world.ok("task", "log", 1);
      for (const line of [`working at v1 on ${host ?? "none"}`, `verified on ${host ?? "none"}`]) {
        assert.ok(
          log.includes(line),
          log,
        );
      }
      assert.match(await world.ok("logs", "worker-1"), /Task 3: done/);
      assert.deepEqual([repo.branches(), repo.otherRefs(), checkoutsOf(world)], [["main"], ["refs/tags/v1"], []]);
    },
  );

  test(
    "a worker asks and is watched through a daemon's death, and its work is taken over and given back",
    async (world, repo, work, host) => {
      await world.ok("task", "add", "Feature");
      const each = `[ -e mine.txt ] && exec cp mine.txt seen.txt
      echo committed > first.txt; git add -A; git commit -qm First
      echo "told $(roost ask Which?)" > told.txt; roost ask Stuck?`;
      const running = work("--merge", ...script(each));
      await asked(world, /Which/);
      const [{ session }] = await world.json("inbox");
      assert.equal((await world.json("ps")).find(({ id }) => id === session).host, host);
      assert.equal((await world.json("task", "show", 1)).host, host);
      assert.equal((await world.json("inbox"))[0].host ?? null, host);
      await world.killDaemon();
      await (await asked(world, /Which/))("this");
      await asked(world, /Stuck/);
      assert.match(await world.ok("task", "diff", 1), /\+committed[^]*\+told this/);

      const checkout = new Checkout(await world.ok("task", "take", 1));
      assert.equal(checkout.git("log", "-1", "--format=%s"), "First");
      assert.match(checkout.git("status", "--short"), /told.txt/);
      checkout.write({ "mine.txt": "by hand\n" });
      await world.ok("task", "release", 1);
      // A pool does not wait for a task that the user has taken.
      await running.ended;
      await succeeds(work("--merge", ...script(each)));
      await reaches(world, 1, "done");
      assert.deepEqual(["first.txt", "told.txt", "seen.txt"].map((name) => repo.read(name)), [
        "committed\n",
        "told this\n",
        "by hand\n",
      ]);
      assert.deepEqual([repo.otherRefs(), checkoutsOf(world)], [[], []]);
    },
  );

  test(
    "a worker is never the hub, and its change is reviewed and checked after its pool has ended",
    async (world, repo, work) => {
      await world.ok("task", "add", "Feature");
      const each =
        "env -u ROOST_TOKEN -u ROOST_SESSION roost run -- true 2> refusal.txt; roost task add Follow-up --after 1";
      await succeeds(work("--worktree", "--verify", "test -e refusal.txt", ...script(each)));
      assert.match(await world.ok("task", "diff", 1), /\+.*is not open to/);
      repo.commit({ "newer.txt": "newer\n" });
      await world.ok("task", "merge", 1);
      assert.match(await world.ok("task", "log", 1), /Merging into main/);
      assert.deepEqual((await world.json("ps")).map(({ kind }) => kind), ["worker"]);
      assert.equal((await world.json("task", "show", 2)).title, "Follow-up");
    },
  );
}

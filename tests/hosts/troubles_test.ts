import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { signal } from "../../lib/platform/processes.ts";
import { useCommandHost } from "../support/hosts/command_host.ts";
import { asked } from "../support/hosts/conformance.ts";
import { commandLineOf, failuresOf, untilWorker } from "../support/hosts/faults.ts";
import { needingNamespaces } from "../support/hosts/network.ts";
import { reaches, repositoryTest, script } from "../support/repository_world.ts";
import { until } from "../support/until.ts";

needingNamespaces(
  ["unshare"],
  "apt-get install iproute2",
  () =>
    repositoryTest("a host whose disk fills up is blamed for that, and the task is not", async (world, repo) => {
      const hosts = Object.fromEntries(["working", "checking"].map((name) => {
        const mount = `mount -t tmpfs -o size=4m none "$HOME" && exec "$@"`;
        return [name, { through: ["unshare", "--mount", "sh", "-c", mount, "sh"], roost: world.program[0] }];
      }));
      useCommandHost(world, { hosts });
      await world.ok("task", "add", "Feature");
      const fill = '[ -z "$ROOST_HOST" ] || cat /dev/zero > ~/fill';
      const working = await world.run(
        "work",
        "--host",
        "working",
        "--merge",
        ...script(`echo a > work.txt; ${fill}; true`),
      );
      assert.match(working.stdout, /working: The disk of .* is full/);
      await world.ok(
        "work",
        "--host",
        "checking",
        "--detach",
        "--merge",
        "--verify",
        fill,
        ...script("echo a > work.txt"),
      );
      await reaches(world, 1, "review");
      assert.match((await world.json("task", "show", 1)).reason, /checking: The disk of .* is full/);
      assert.deepEqual([failuresOf(world), repo.git("rev-list", "--count", "main")], [0, "1"]);
    }),
);

/** A host that cannot be dialled while its home has the file `down`. */
const useFlakyHost = (world) =>
  useCommandHost(world, { hosts: { box: { through: ["sh", "-c", '! test -e ~/down && exec "$@"', "sh"] } } });

function cutLink(world, box) {
  box.write({ down: "" });
  for (const entry of world.processes()) if (/ outpost /.test(commandLineOf(entry))) signal(entry, "SIGKILL");
}

repositoryTest("an attempt's clock stands while its link is cut, and goes on afterwards", async (world) => {
  const box = useFlakyHost(world);
  await world.ok("task", "add", "Feature");
  const each = `touch ~/begun; until test -e ~/down; do sleep 0.02; done
    sleep 5; touch ~/outlasted; while test -e ~/down; do sleep 0.02; done; sleep 600`;
  await world.ok("work", "--host", "box", "--detach", "--timeout", "4s", "--attempts", 1, ...script(each));
  await until("it has begun", () => existsSync(`${box.cwd}/begun`));
  cutLink(world, box);
  await until("it outlasts its timeout", () => existsSync(`${box.cwd}/outlasted`));
  rmSync(`${box.cwd}/down`);
  await reaches(world, 1, "failed");
  assert.match((await world.json("task", "show", 1)).reason, /Timed out after 4s/);
});

repositoryTest("what waits for a host that is out of reach says so", async (world) => {
  const box = useFlakyHost(world);
  await world.ok("task", "add", "Feature");
  await world.ok("work", "--host", "box", "--detach", ...script("roost ask Ready"));
  await asked(world, /Ready/);
  cutLink(world, box);
  await untilWorker(world, "box", "is out of reach", ({ trouble }) => trouble);
  assert.match(await world.ok("ps"), /; asks: Ready/);
  for (const words of [["task", "take", 1], ["stop", "worker-1"], ["pool", "stop", 1]]) {
    const waiting = world.start(...words);
    await until(`${words} says why it waits`, () => /worker-1 may still be at work on box/.test(waiting.stderr));
    await world.kill(waiting.pid);
  }
  assert.match(await world.ok("shutdown"), /Out of reach.*the workers on box/);
});

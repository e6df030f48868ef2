/** `deno task test:cluster`. The tests share one cluster, and run one after another. */
import assert from "node:assert/strict";
import process from "node:process";
import { asked, conformance, PATIENCE_MS, succeeds } from "../support/hosts/conformance.ts";
import { failuresOf, rowsOf, untilWorker } from "../support/hosts/faults.ts";
import { needingNamespaces } from "../support/hosts/network.ts";
import { startSshHosts } from "../support/hosts/ssh_hosts.ts";
import { taskOf, useModel, writeConfig } from "../support/model/agent_world.ts";
import { needing } from "../support/needs.ts";
import { repositoryTest, script } from "../support/repository_world.ts";
import { Checkout } from "../support/scratch_repository.ts";
import { until } from "../support/until.ts";
import { Cluster, NODES } from "./cluster.ts";
import { IMAGE } from "./image.ts";

const PACKAGES = "apt-get install containerd runc containernetworking-plugins busybox-static iproute2 openssh-server";
const KUBERNETES =
  "micromamba create -p DIR -c conda-forge kubernetes-server kubernetes-node kubernetes-client etcd, " +
  "and set ROOST_TESTS_KUBERNETES to DIR/bin";

needingNamespaces(
  ["containerd", "runc", "busybox", "sshd"],
  PACKAGES,
  () => needing("Kubernetes", process.env.ROOST_TESTS_KUBERNETES, KUBERNETES, declare),
);

function declare() {
  let cluster;
  Deno.test.beforeAll(() => (cluster = new Cluster()).start());
  Deno.test.afterAll(() => cluster.close());
  // A test's world is killed without a word to the cluster.
  Deno.test.afterEach(() => cluster.admin("delete", "pods", "--all", "--grace-period=1"));
  const noPods = () => until("no pod is left", async () => (await cluster.pods()).length === 0, PATIENCE_MS);
  const podOf = async ({ id }) =>
    (await cluster.pods()).find(({ metadata }) => metadata.name.includes(`-${id}-`)).metadata.name;

  conformance("kubernetes", (world) => {
    const host = cluster.admit(world);
    return { flags: ["--host", host], host };
  });

  repositoryTest(
    "each worker has a pod of the user's template, placed by the scheduler and gone with the pool",
    async (world, repo) => {
      cluster.admit(world);
      const env = "[{ name: NODE, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }]";
      new Checkout(world.home.folder).write({
        "pod.yaml": `kind: Pod\nspec:\n  containers:\n  - { name: own, image: "${IMAGE}", env: ${env} }\n`,
      });
      writeConfig(world, { hosts: { "k8s:///team": { pod: "pod.yaml" } } });
      const { checks } = JSON.parse((await world.run("--json", "doctor")).stdout);
      assert.deepEqual([checks.at(-1).name, checks.at(-1).status], ["host k8s:///team", "ok"]);
      await noPods();

      for (const title of ["One", "Two"]) await world.ok("task", "add", title);
      const each =
        "roost ask Task$ROOST_TASK_ID; echo $NODE > $ROOST_TASK_ID.txt; test $(id -u) = 1000 && touch ~/written";
      const work = world.start("work", "--host", "k8s:///team", "-j", 2, "--merge", ...script(each));
      for (const answer of [await asked(world, /Task1/), await asked(world, /Task2/)]) await answer();
      await succeeds(work);
      assert.deepEqual([1, 2].map((id) => repo.read(`${id}.txt`).trim()).sort(), NODES);
      assert.equal((await world.json("ps"))[0].host, "k8s://test/team");
      await noPods();
    },
  );

  repositoryTest("a pod that cannot start is reported in Kubernetes' words", async (world) => {
    cluster.admit(world);
    const pod = (container, spec) =>
      JSON.stringify({ spec: { ...spec, containers: [{ image: IMAGE, ...container }] } });
    new Checkout(world.home.folder).write({
      absent: pod({ image: "localhost/absent:1", imagePullPolicy: "Never" }),
      rooted: pod({ securityContext: { runAsUser: 0 } }),
      unplaced: pod({}, { nodeSelector: { gpu: "yes" } }),
    });
    const names = ["absent", "rooted", "unplaced"];
    writeConfig(world, {
      hosts: Object.fromEntries(names.map((name) => [name, { url: "k8s://test/team", pod: name }])),
    });
    await world.ok("task", "add", "Feature");
    await world.ok("work", ...names.flatMap((name) => ["--host", name]), "--detach", "--", "true");
    for (const cause of [/absent: .*ErrImageNeverPull/, /rooted: .*violates PodSecurity/]) {
      await until(`${cause} is told`, async () => cause.test(await world.ok("inbox")));
    }
    await untilWorker(
      world,
      "unplaced",
      "waits for a node",
      ({ trouble }) => /Unschedulable: 0\/2 nodes/.test(trouble),
    );
    await world.ok("pool", "stop", 1);
    await noPods();
    assert.equal((await world.json("task", "show", 1)).attempts, 0);
  });

  repositoryTest("a pod ends by itself if the laptop never returns", async (world) => {
    const host = cluster.admit(world);
    writeConfig(world, { hostLeaseSeconds: 8 });
    await world.ok("task", "add", "Feature");
    await world.ok("work", "--host", host, "--detach", ...script("roost ask Ready"));
    await asked(world, /Ready/);
    await cluster.network.cut("laptop");
    await until("the pod has ended", async () => (await cluster.pods())[0].status.phase === "Succeeded", PATIENCE_MS)
      .finally(() => cluster.network.heal("laptop"));
  });

  repositoryTest(
    "40 tasks land once each on two SSH hosts and the cluster, through a kill, two cuts and a deleted pod",
    async (world, repo) => {
      // Each fault is made while every worker is in the middle of a task, held there by the model or by a question.
      const gate = Promise.withResolvers();
      await using model = useModel(world, async (request) => {
        const id = taskOf(request);
        if (request.results.length === 1) await gate.promise;
        return [{ shell: `echo pi > task-${id}.txt` }, { tool: "task_done", args: { id } }][request.results.length];
      });
      const { network } = cluster;
      const pods = cluster.admit(world);
      const { n1, n2 } = await startSshHosts(world, ["n1", "n2"], network);
      for (const host of [n1, n2]) await host.installAgents(model);
      writeConfig(world, { hostLeaseSeconds: 20 });
      const ids = Array.from({ length: 40 }, (_, index) => index + 1);
      const wire = await world.wire();
      for (const id of ids) {
        await wire.task("add", {
          title: `Task ${id}`,
          board: repo.cwd,
          after: id > 20 ? [id - 10] : [],
        });
      }
      const verify = "for id in $(seq 21 40); do [ ! -e task-$id.txt ] || [ -e task-$((id - 10)).txt ] || exit 1; done";
      const terms = ["--merge", "--verify", verify, "--attempts", 1, "--watch", "--detach"];
      await world.ok("work", "--host", "ssh://n1", "--host", "ssh://n2", "--agent", "pi", ...terms);
      const each = "echo pod > task-$ROOST_TASK_ID.txt; roost task list | grep -q Unheld || roost ask Held";
      await world.ok("work", "--host", pods, "-j", 2, ...terms, ...script(each));
      const workers = async () => (await world.json("ps")).filter(({ endedAt }) => !endedAt);
      const allHeld = () =>
        until("every worker is held", async () => {
          const held = (await workers()).filter(({ task, question, tokens, trouble }) =>
            task && !trouble && (question || tokens)
          );
          return held.length === 4 && held;
        }, PATIENCE_MS);
      const attempts = () => rowsOf(world, "SELECT total(attempts) AS count FROM tasks")[0].count;

      await allHeld();
      await world.killDaemon();
      await network.cut("laptop");
      // A cut shows only in that nothing comes through it, so it lasts until a probe has failed.
      await network.run("laptop", `! timeout 2 bash -c ': < /dev/tcp/${n1.address}/22'`);
      await network.heal("laptop");
      const held = await allHeld();
      assert.equal(attempts(), 4);

      const evicted = held.find(({ host }) => host === pods);
      await cluster.admin("delete", "pod", await podOf(evicted), "--wait=false");
      await network.cut("n1");
      const lost = held.find(({ host }) => host === "ssh://n1");
      await untilWorker(world, "ssh://n1", "has lost its task", ({ task }) => task !== lost.task);
      await network.heal("n1");
      assert.match(await world.ok("events"), /its pod was deleted[^]*longer than its lease/);
      await allHeld();

      await world.ok("task", "add", "Unheld", "--after", 40);
      await world.ok("task", "take", 41);
      gate.resolve();
      for (const { id, question } of await workers()) if (question) await world.ok("reply", id, "go");
      await world.ok("task", "wait", ...ids, "--timeout", "10m");
      assert.deepEqual(
        repo.git("log", "--format=%s").split("\n").sort(),
        ["Start", ...ids.map((id) => `Task ${id}`)].sort(),
      );
      assert.deepEqual(new Set(ids.map((id) => repo.read(`task-${id}.txt`))), new Set(["pi\n", "pod\n"]));
      assert.deepEqual([failuresOf(world), attempts()], [0, 42]);
      await world.ok("pool", "stop", 2);
      await noPods();
    },
  );
}

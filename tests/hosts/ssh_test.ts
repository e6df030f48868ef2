import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { signal } from "../../lib/platform/processes.ts";
import { asked, succeeds } from "../support/hosts/conformance.ts";
import { commandLineOf, failuresOf, killEnvoys, untilWorker } from "../support/hosts/faults.ts";
import { needingSshd, startSshHosts } from "../support/hosts/ssh_hosts.ts";
import { taskOf, untilAsked, useModel, writeConfig } from "../support/model/agent_world.ts";
import { reaches, repositoryTest, script } from "../support/repository_world.ts";
import { until } from "../support/until.ts";

needingSshd(() => {
  repositoryTest(
    "a host gets one connection, one copy of roost, the base and only the variables that are named",
    async (world, repo) => {
      const { n1 } = await startSshHosts(world, ["n1"]);
      repo.git("switch", "-qc", "private");
      const secret = repo.commit({ "diary.txt": "private\n" });
      repo.git("switch", "-q", "main");
      n1.home.write({ ".profile": "echo Hello; read ignored; export FROM_PROFILE=yes\n" });
      for (const title of ["One", "Two", "Three"]) await world.ok("task", "add", title);
      const each = `echo "$SENT,$KEPT,$FROM_PROFILE,$(hostname),$(git cat-file -t ${secret})" > $ROOST_TASK_ID.txt`;
      const flags = [
        "--host",
        "ssh://n1",
        "-j",
        3,
        "--merge",
        "--env",
        "SENT",
        "--verify",
        '[ "$SENT,$KEPT" = "a b," ]',
      ];
      await world.ok("work", ...flags, ...script(each), { env: { SENT: "a b", KEPT: "secret" } });
      assert.deepEqual([1, 2, 3].map((id) => repo.read(`${id}.txt`)), Array(3).fill("a b,,yes,n1,\n"));
      assert.equal(n1.logins(), 1);

      const { checks } = JSON.parse(
        (await world.run("--json", "doctor", "--host", "ssh://n1", "--host", "ssh://nobody@n1")).stdout,
      );
      const [reached, refused] = checks.slice(-2);
      assert.match(reached.detail, /^linux-\w+, git version .* ms away/);
      assert.deepEqual([refused.status, /Permission denied/.test(refused.detail)], ["fail", true]);
      assert.equal(readdirSync(`${n1.home.cwd}/.local/state/roost-far/bin`).length, 1);
    },
  );

  repositoryTest(
    "pi works on through a cut and the death of the daemon, the envoy, ssh and the outpost",
    async (world, repo) => {
      await using model = useModel(
        world,
        (request) =>
          request.said.includes("Also this")
            ? [{ shell: "touch heard.txt" }, {
              tool: "task_done",
              args: { id: taskOf(request) },
            }][request.results.length]
            : [{ shell: "hostname > work.txt" }, { tool: "ask", args: { question: "Go on?" } }][request.results.length],
      );
      const { network, n1 } = await startSshHosts(world, ["n1"]);
      await n1.installAgents(model);
      await world.ok("task", "add", "Feature");
      const work = world.start("work", "--host", "ssh://n1", "--agent", "pi", "--merge", "--attempts", 1);
      const { session } = await untilAsked(world);
      const redials = async (fault) => {
        const before = n1.logins();
        await fault();
        await until("the link is dialled again", () => n1.logins() > before);
        await untilWorker(world, "ssh://n1", "is in reach", ({ trouble }) => !trouble);
      };
      const outpost = () =>
        until("there is an outpost", () => n1.processes().find((entry) => / outpost /.test(commandLineOf(entry))));

      await world.killDaemon();
      await redials(async () => signal(await outpost(), "SIGKILL"));
      await redials(() => killEnvoys(world));
      await redials(async () => {
        await network.cut("n1");
        for (const entry of world.processes()) if (/^\S*ssh -F/.test(commandLineOf(entry))) signal(entry, "SIGKILL");
        await untilWorker(world, "ssh://n1", "is out of reach", ({ trouble }) => trouble);
        assert.match(await world.ok("status"), /ssh:\/\/n1: /);
        await world.ok("send", session, "Also this");
        await network.heal("n1");
      });
      await (await asked(world, /Go on/))();
      await succeeds(work);

      assert.deepEqual([repo.read("work.txt"), repo.read("heard.txt")], ["n1\n", ""]);
      const { attempts, costUsd } = await world.json("task", "show", 1);
      assert.deepEqual([attempts, costUsd > 0, (await world.json("ps"))[0].sandbox], [1, true, "on"]);
      assert.match(await world.ok("task", "log", 1), /hostname > work.txt[^]*Also this/);
    },
  );

  repositoryTest(
    "past its lease a host stops, and only then does another go on from its draft, at no cost",
    async (world, repo, shared) => {
      const { network, ...hosts } = await startSshHosts(world, ["n1", "n2"]);
      writeConfig(world, { hostLeaseSeconds: 8 });
      await world.ok("task", "add", "Feature");
      // The lock is held for as long as any process of an attempt lives.
      const each = `exec 9> ${shared.cwd}/lock; flock -n 9 || touch ${shared.cwd}/twice
      hostname >> work.txt; [ $ROOST_TASK_ATTEMPT = 1 ] || exit 0
      trap "" TERM; roost ask Ready; echo late > late.txt; touch ${shared.cwd}/late; sleep 600`;
      const work = world.start(
        "work",
        "--host",
        "ssh://n1",
        "--host",
        "ssh://n2",
        "--merge",
        "--attempts",
        1,
        "--verify",
        "true",
        ...script(each),
      );
      const answer = await asked(world, /Ready/);
      assert.match(await world.ok("task", "diff", 1), /\+n\d/);
      const lost = (await world.json("ps")).find(({ task }) => task === 1).host.slice(-2);
      await network.cut(lost);
      await answer();
      await reaches(world, 1, "done");
      assert.match(await succeeds(work), /out of reach for longer than its lease/);

      assert.equal(repo.read("work.txt"), lost === "n1" ? "n1\nn2\n" : "n2\nn1\n");
      assert.deepEqual([readdirSync(shared.cwd), failuresOf(world)], [["lock"], 0]);
      assert.equal(repo.git("log", "--format=%s"), "Feature\nStart");
      const far = `${hosts[lost].home.cwd}/.local/state/roost-far`;
      assert.ok(readdirSync(far, { recursive: true }).some((path) => /worktrees.*work.txt$/.test(path)));
    },
  );

  repositoryTest(
    "a host that comes back after its lease goes on in the checkout that it kept",
    async (world, repo, shared) => {
      const { network } = await startSshHosts(world, ["n1"]);
      writeConfig(world, { hostLeaseSeconds: 8 });
      await world.ok("task", "add", "Feature");
      const each =
        `[ -e unsent.txt ] && exit 0; trap "echo kept > unsent.txt; touch ${shared.cwd}/stopped; exit" TERM; roost ask Ready`;
      const work = world.start("work", "--host", "ssh://n1", "--merge", "--attempts", 1, ...script(each));
      await asked(world, /Ready/);
      await network.cut("n1");
      await until("the worker is stopped", () => existsSync(`${shared.cwd}/stopped`));
      await network.heal("n1");
      await succeeds(work);
      assert.deepEqual([repo.read("unsent.txt"), failuresOf(world)], ["kept\n", 0]);
    },
  );
});

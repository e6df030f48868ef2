import assert from "node:assert/strict";
import { deliveriesOn, joinPeer, runScript } from "../support/fleet.ts";
import { taskOf, useModel } from "../support/model/agent_world.ts";
import { awaitFile, repositoryTest } from "../support/repository_world.ts";
import { ScratchRepository } from "../support/scratch_repository.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";
import { needingChromium, openPage, startWeb } from "./open_page.ts";

const region = (page, name) => page.getByRole("region", { name, exact: true });

needingChromium(() => {
  repositoryTest(
    "from an empty board: add, edit, draw, trust the project file, start and steer a pool",
    async (world, repo, shared) => {
      repo.commit({ "roost.toml": 'verify = "true"\njobs = 1\n' });
      await using page = await openPage(world, (await startWeb(world)).url);
      await page.shows("No tasks yet");
      await page.keyboard.press("a");
      await page.submit("Add", { Title: "Schema", After: "seven" });
      await page.shows('"seven" is not an id');
      await page.submit("Add", { After: "", "Acceptance criteria": "It loads\nIt is small" });
      await page.shows("Added #1 Schema");
      await world.ok("task", "add", "API", "--after", 1);

      await page.keyboard.press("B");
      await region(page, "Blocked").getByText("API").click();
      await page.button("Edit").click();
      await world.ok("task", "edit", 2, "--detail", "Edited elsewhere");
      await page.submit("Save", { Title: "The API" });
      await page.getByRole("heading", { name: "#2 The API" }).waitFor();
      await page.shows("Edited elsewhere");
      await page.visit("board/graph");
      await page.link(/#2 The API after #1/).waitFor();

      using other = new ScratchRepository();
      await world.ok("task", "add", "Elsewhere", { cwd: other.cwd });
      await page.getByLabel("Repository").selectOption(other.cwd);
      await page.reload();
      await page.shows("Elsewhere");
      assert.equal(await page.getByText("Schema").count(), 0);

      await page.visit("fleet");
      await region(page, "What holds the work up").getByRole("button", { name: "Start workers" }).click();
      await page.shows('verify = "true"');
      await page.submit("Trust it");
      const Command = `echo "Drafting"; ${awaitFile("go")}; echo $ROOST_TASK_ID > $ROOST_TASK_ID.txt`;
      await page.submit("Start", { Run: "a command", Command, Then: "merge at once" });
      await page.link(/#1 Schema/).waitFor();
      await page.button("One worker more").dblclick();
      await page.button("Pause").click();
      await until("the pool is paused, with three workers", async () => {
        const { pool } = await (await world.wire()).call("pool", { id: 1 });
        return pool.size === 3 && pool.awaitsResume;
      });
      await page.link(/#1 Schema/).click();
      await page.getByRole("log").getByText("Drafting").waitFor();
      shared.write({ go: "" });
      await page.getByRole("log").getByText("Task 1: done").waitFor();
      await page.visit("fleet");
      await page.getByRole("article", { name: "Pool 1" }).getByRole("button", { name: "Resume" }).click();
      await page.shows("2 of 2 done");
      assert.equal(repo.read("2.txt"), "2\n");
      await page.keyboard.press("T");
      await page.link(/#2 The API: attempt 1 by worker/).waitFor();
    },
  );

  repositoryTest(
    "a goal becomes a plan, which is edited, approved and worked by an agent that the user steers",
    async (world) => {
      const task = (key, ...after) => ({
        key,
        title: `Write ${key}`,
        detail: "Do",
        accept: ["Done"],
        after,
        touches: [key],
      });
      const told = Promise.withResolvers();
      await using _model = useModel(world, async (request) => {
        if (request.tools.includes("plan_propose")) {
          return [{
            tool: "plan_propose",
            args: { summary: "Two steps", tasks: [task("schema"), task("api", "schema")] },
          }][request.results.length];
        }
        if (request.said.includes("Use tabs")) {
          return request.prompt.includes("Use tabs") && request.results.length === 0
            ? { shell: "echo Tabs it is" }
            : new Promise(() => {});
        }
        if (taskOf(request) && request.results.length > 0) await told.promise;
        return { shell: "echo Looking" };
      });
      await using page = await openPage(world, (await startWeb(world)).url);
      await page.button("Plan a goal").click();
      await page.submit("Plan", { Goal: "Build a shop", Planner: "pi" });
      await page.shows("Two steps");
      await page.button("Edit").click();
      const text = await page.getByLabel("The plan as Markdown").inputValue();
      await page.submit("Save", { "The plan as Markdown": text.replace("Write api", "Write the API") });
      await page.getByRole("heading", { name: "#2 Write the API" }).waitFor();
      await page.button("Approve").click();
      await page.submit("Approve");
      await page.button("Start workers").click();
      await page.submit("Start", { Run: "pi", Workers: "1" });

      await page.shows("Pool 1 has started");
      await page.visit("fleet");
      await page.link(/#1 Write schema/).click();
      await page.shows("echo Looking");
      await page.getByLabel(/^Tell worker/).fill("Use tabs");
      await page.keyboard.press("Enter");
      await page.shows(/Sent to|is told/);
      told.resolve();
      await page.shows("echo Tabs it is");
      await page.visit("timeline?by=agent");
      await page.getByRole("row", { name: /^pi .*\$0\.0\d/ }).waitFor();
    },
  );

  worldTest("a permission shows its command and notifies, and a double click answers only one", async (world) => {
    await using page = await openPage(world, (await startWeb(world)).url);
    await page.context().grantPermissions(["notifications"]);
    await page.button("Notifications").click();
    await page.shows("You are notified");
    // A headless browser shows no notification, and its page always has the focus.
    await page.evaluate(() => {
      document.hasFocus = () => false;
      globalThis.notified = [];
      globalThis.Notification = new Proxy(Notification, { construct: (_, [title]) => (notified.push(title), {}) });
    });
    const { wire, id, token } = await joinPeer(world, "tidy");
    await wire.call("hello", { capabilities: ["messages"] });
    await wire.call("report", { session: id, token });
    const ask = (command, waitMs = 0) =>
      wire.call("ask", { kind: "permission", question: `Allow Bash?\n${command}`, choices: ["yes", "no"], waitMs });
    await ask("rm -r **/cache");
    await ask("rm -r src");
    await page.shows("rm -r **/cache");
    await page.shows("rm -r src");
    assert.equal(await page.title(), "(2) roost");
    assert.deepEqual(await page.evaluate(() => notified), ["tidy asks permission", "tidy asks permission"]);

    await page.button("Allow once").first().dblclick({ delay: 60 });
    await page.shows("1 thing waits");
    const refusal = ask("rm -r src", 60_000);
    await page.getByLabel("Refuse with a reason").fill("We need it");
    await page.keyboard.press("Enter");
    assert.equal((await refusal).question.answer, "no");
    await until("the reason arrives", () => deliveriesOn(wire).some(({ text }) => text.endsWith("no: We need it")));

    // A question that comes while the user types does not take their words for its keys.
    await page.visit(`session/${id}`);
    await page.getByLabel("Tell tidy").fill("Wait ");
    await ask("rm -r docs");
    await page.shows("rm -r docs");
    await page.keyboard.type("1 minute");
    assert.equal(await page.getByLabel("Tell tidy").inputValue(), "Wait 1 minute");
    assert.equal((await world.json("inbox")).length, 1);
  });

  worldTest(
    "a change whose answer is lost is made once, and a restart of roost web asks for its new link",
    async (world) => {
      const web = await startWeb(world);
      await using page = await openPage(world, web.url);
      let [sent, isCut] = [0, false];
      await page.routeWebSocket(/socket/, (socket) => {
        const server = socket.connectToServer();
        socket.onMessage((text) => (sent += Number(text.includes('"task.add"')), server.send(text)));
        server.onMessage((text) => {
          if (isCut || !text.includes('"result":{"task"')) return socket.send(text);
          isCut = true;
          socket.close();
        });
      });
      await page.reload();
      await page.button("Add a task").click();
      await page.submit("Add", { Title: "Once" });
      await page.shows("Added #1 Once");
      assert.deepEqual([sent, (await world.json("task", "list")).length], [2, 1]);

      await runScript(world, 'roost ask "Which port?"');
      await page.getByLabel("Your answer").fill("Half an ans");
      await world.kill(web.running.pid);
      await page.shows("Reconnecting");
      const again = await startWeb(world, "--listen", web.host);
      await page.shows("This page needs its link");
      await page.goto(again.url);
      assert.equal(await page.getByLabel("Your answer").inputValue(), "Half an ans");
      assert.doesNotMatch(page.url(), /token/);
      // An old link must not lock the user out.
      await page.goto("about:blank");
      await page.goto(web.url);
      await page.shows("Which port?");
    },
  );
});

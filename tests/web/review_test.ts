import assert from "node:assert/strict";
import { checkoutOf, repositoryTest, script, workTask } from "../support/repository_world.ts";
import { until } from "../support/until.ts";
import { needingChromium, openPage, startWeb } from "./open_page.ts";

const MARKUP = "<img src=x onerror=alert(1)>";
const PATHS = "pkg/__init__.py src/*/gen/*.ts **/a and b/** C:\\temp\\.cache";
const TABLE = "| Run |\n| --- |\n| ls | rm -r src |";

needingChromium(() => {
  repositoryTest("a merge is pinned to the commit shown, and a draft outlives its lines", async (world, repo) => {
    repo.commit({ "sum.ts": "const a = 1;\nconst old = 2;\nconst z = 3;\n" });
    await workTask(world, "printf 'const a = 1;\\nconst fresh = 2;\\nconst z = 3;\\n' > sum.ts", "--worktree");
    await using page = await openPage(world, (await startWeb(world)).url);
    await page.link("Review the change").click();
    await page.locator(".line.added .hljs-keyword").waitFor();
    assert.equal(await page.locator(".line.added .differs").innerText(), "fresh");

    // All by keyboard: the second line is the removed one, and the third its replacement.
    for (const key of ["j", "j", "Enter"]) await page.keyboard.press(key);
    await page.getByLabel("Your comment").pressSequentially("Why did it go?");
    for (const key of ["Control+Enter", "j", "Enter"]) await page.keyboard.press(key);
    await page.getByLabel("Your comment").pressSequentially("A better name");
    for (const key of ["Escape", "s"]) await page.keyboard.press(key);
    await page.locator(".pair", { hasText: /const old.*const fresh/ }).waitFor();

    const tip = (await checkoutOf(world, 1)).commit({ "sum.ts": "const a = 1;\nconst unseen = 2;\nconst z = 3;\n" });
    await page.keyboard.press("m");
    await page.shows("Your draft of 2 comments is not sent");
    await page.submit("Merge");
    await page.shows("The task has moved on");
    assert.match(repo.read("sum.ts"), /old/);
    assert.equal(await page.getByText("unseen").count(), 0);

    await page.keyboard.press("Escape");
    await page.button("Show the latest").click();
    await page.button(`Merge ${tip.slice(0, 7)}`).waitFor();
    await page.shows("Your comments on lines that are not shown");
    await page.button("Send back 2 comments").dblclick();
    await page.shows("It waits for a worker");
    const { history } = await world.json("task", "show", 1);
    const notes = history.map(({ text }) => text).filter((text) => text?.includes("sum.ts:2"));
    assert.equal(notes.length, 1);
    assert.match(notes[0], /sum.ts:2: On the removed line `const old = 2;`: Why did it go\?/);
    assert.match(notes[0], /sum.ts:2: On the earlier line `const fresh = 2;`: A better name/);
  });

  repositoryTest(
    "a send-back is for the lines that were read, and takes only its own comments along",
    async (world) => {
      await workTask(world, "printf 'a\\r\\nb\\r\\nc' > 'odd '", "--worktree");
      await using page = await openPage(world, (await startWeb(world)).url);
      // Each send-back is held on its way, as a bad network would hold it.
      const held = [];
      await page.routeWebSocket(/socket/, (socket) => {
        const server = socket.connectToServer();
        socket.onMessage((text) =>
          text.includes('"task.back"') ? held.push(() => server.send(text)) : server.send(text)
        );
      });
      const sendBack = async () => {
        await page.button("Send back 1 comment").click();
        return await until("the send-back is on its way", () => held.pop());
      };
      const comment = async (line, text) => {
        await page.button(`Comment on added line ${line}`).click();
        await page.getByLabel(`Your comment on line ${line}`).fill(text);
        await page.button("Done").click();
      };
      await page.visit("task/1/changes");
      await page.reload();
      await page.shows("odd<U+0020>");
      await page.evaluate(() => getSelection().selectAllChildren(document.querySelector("h1")));
      await comment(2, "About b");

      const deliverLate = await sendBack();
      (await checkoutOf(world, 1)).commit({ "odd ": "first\r\na\r\nb\r\nc" });
      deliverLate();
      await page.shows("Task 1 is at");
      await page.shows("The task has moved on");
      await page.button("Dismiss").click();

      const deliver = await sendBack();
      await comment(3, "An afterthought");
      deliver();
      await page.shows("It waits for a worker");
      const { history } = await world.json("task", "show", 1);
      assert.deepEqual(history.filter(({ why }) => why === "note").map(({ text }) => text.split("\n").at(-1)), [
        '- "odd ":2: On the earlier line `b`: About b',
      ]);
      await world.ok("work", "--worktree", ...script("echo more > more.txt"));
      await page.shows("An afterthought");
      await page.button("Send back 1 comment").waitFor();
    },
  );

  repositoryTest("agents' text, Markdown and file names stay text, and a long diff is all there", async (world) => {
    const markdown =
      `**Bold** ${MARKUP} [run](javascript:alert(1)) ![a](http://127.0.0.1:9/a.png) [docs](http://127.0.0.1:9/b)\n\n[hidden]: x\n\n${PATHS}\n\n12. a\n47. b`;
    Object.assign(world.env, { MARKUP, MARKDOWN: markdown });
    const worker = `printf '%s\\n\\342\\200\\256\\n' "$MARKUP" > "$MARKUP.html"; seq 5000 > long.txt; echo "$MARKUP"
      roost task done 1 --result "$MARKDOWN"`;
    await workTask(world, worker, "--worktree");
    await world.ok("task", "edit", 1, "--title", MARKUP, "--label", MARKUP, "--detail", TABLE);
    await using page = await openPage(world, (await startWeb(world)).url);
    for (
      const [path, text] of [["inbox", "Bold"], ["board", MARKUP], ["task/1/log", "Task 1"], [
        "task/1/changes",
        "<U+202E>",
      ]]
    ) {
      await page.visit(path);
      await page.shows(text);
      await page.shows(MARKUP);
      assert.equal(await page.locator("main img, main script").count(), 0, path);
    }
    await page.locator("strong", { hasText: "Bold" }).waitFor();
    await page.shows("[hidden]: x");
    await page.shows(PATHS);
    assert.equal(await page.locator(".prose li[value='47']").innerText(), "b");
    const links = await page.locator(".prose a").evaluateAll((links) =>
      links.map((a) => [a.href, a.textContent, a.rel])
    );
    assert.deepEqual(
      links,
      ["a.png", "b"].map((end) => [`http://127.0.0.1:9/${end}`, `http://127.0.0.1:9/${end}`, "noreferrer"]),
    );

    assert.equal(await page.button("Comment on added line 5000").count(), 0);
    await page.keyboard.press("End");
    await page.button("Comment on added line 5000").waitFor();
    await page.visit("task/1");
    await page.shows("rm -r src");
  });
});

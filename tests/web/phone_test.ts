import assert from "node:assert/strict";
import { repositoryTest, script } from "../support/repository_world.ts";
import { until } from "../support/until.ts";
import { worldTest } from "../support/world.ts";
import { needingChromium, openPage, PHONE, startWeb } from "./open_page.ts";

/** Asks for the greeting. It mends its work only if its brief has both comments, each with its file and line. */
const WORKER = `brief=$(cat)
case $brief in
  *"greet.sh:2: Quote the name"*"greet.sh:3: Exit with 0"*)
    sed -e 's/ $1/ "$1"/' -e 's/exit 1/exit 0/' greet.sh > mended && mv mended greet.sh ;;
  *)
    word=$(roost ask "Which greeting?" --choice Hello --choice Howdy)
    printf '#!/bin/sh\\necho %s $1\\nexit 1\\n' "$word" > greet.sh ;;
esac`;

async function comment(page, line, text) {
  await page.button(`Comment on added line ${line}`).tap();
  await page.getByLabel(`Your comment on line ${line}`).fill(text);
}

const fitsWidth = (page) => page.evaluate(() => document.documentElement.scrollWidth <= 390);

needingChromium(() => {
  repositoryTest(
    "on a phone: answer, comment on two lines, send back, see the fix and merge, through a daemon kill",
    async (world, repo) => {
      await world.ok("task", "add", "Greet the user", "--accept", "It exits with 0");
      await world.ok("work", "--worktree", "--watch", "--detach", "--verify", "sh -n greet.sh", ...script(WORKER));
      await using page = await openPage(world, (await startWeb(world)).url, PHONE);

      await page.shows("Which greeting?");
      assert.equal(await page.title(), "(1) roost");
      assert.ok(await fitsWidth(page));
      await page.button("Howdy").tap();
      await page.link("Review the change").tap();
      await page.shows("It exits with 0");
      await page.shows("sh -n greet.sh");

      await comment(page, 2, "Quote the name");
      await page.button("Done").tap();
      await world.killDaemon();
      // The second comment is still being typed when the page is loaded again.
      await comment(page, 3, "Exit with 0");
      await page.reload();
      await page.shows("Quote the name");
      assert.ok(await fitsWidth(page));
      await page.button("Send back 2 comments").tap();

      await page.shows('echo Howdy "$1"');
      await page.button("Send back").waitFor();
      await page.button("Since sent back").tap();
      await page.locator(".line.removed", { hasText: "exit 1" }).waitFor();
      const { commit } = await world.json("task", "show", 1);
      await world.killDaemon();
      await page.button(`Merge ${commit.slice(0, 7)}`).tap();
      await page.submit("Merge");
      await page.shows("Merged into main");
      assert.equal(repo.read("greet.sh"), '#!/bin/sh\necho Howdy "$1"\nexit 0\n');
      assert.equal(repo.git("rev-list", "--count", "main"), "2");
      await page.link("Inbox").tap();
      await page.shows("Nothing needs you");
      assert.equal(await page.title(), "roost");
    },
  );

  worldTest("the demo shows the page at work, and its worker takes up a comment", async (world) => {
    const demo = world.start("demo", "--web", { env: { BROWSER: "true" } });
    // The demo has a scratch home of its own, which only it can clear away.
    await using _ending = { [Symbol.asyncDispose]: () => (demo.child.kill("SIGINT"), demo.ended) };
    const [url] = await until("the demo prints its link", () => /http:\S+/.exec(demo.stdout));
    await using page = await openPage(world, url, PHONE);
    await page.button("Two").tap();
    await page.link("Add count").tap();
    await page.getByRole("region", { name: "bin/count" }).getByRole("button", { name: "line 2" }).tap();
    await page.getByLabel("Your comment").fill("Say why");
    await page.button("Send back 1 comment").tap();
    await page.shows("# From the review: Say why");
    await page.shows("tr - ' '");
  });
});

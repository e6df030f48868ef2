import { useCommandHost } from "../support/hosts/command_host.ts";
import { asked } from "../support/hosts/conformance.ts";
import { repositoryTest, script } from "../support/repository_world.ts";
import { needingChromium, openPage, startWeb } from "./open_page.ts";

needingChromium(() => {
  repositoryTest("a far worker shows with its host, and its task with the work so far", async (world) => {
    useCommandHost(world);
    await world.ok("task", "add", "Feature");
    await world.ok(
      "work",
      "--host",
      "box",
      "--watch",
      "--detach",
      ...script("echo unfinished > work.txt; roost ask Ready"),
    );
    await asked(world, /Ready/);
    await using page = await openPage(world, (await startWeb(world)).url);
    await page.visit("fleet");
    await page.link(/worker-1.*box/).waitFor();
    await page.visit("task/1/changes");
    await page.shows("unfinished");

    await page.visit("inbox");
    await page.getByLabel("Your answer").fill("Yes");
    await page.keyboard.press("Enter");
    await page.link("Review the change").click();
    await page.getByLabel("A note to send back").fill("Once more");
    await page.button("Send back").click();
    await asked(world, /Ready/);
    await page.shows("It is being worked on");
  });
});

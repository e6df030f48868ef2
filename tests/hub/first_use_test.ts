import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { repositoryTest } from "../support/repository_world.ts";
import { ENTER, openHub } from "./open_hub.ts";

const WORKER = 'echo "thinking hard"; roost ask "Which greeting?" --choice hello --choice howdy > greeting.txt';

for (const runtime of ["binary", "deno"]) {
  repositoryTest(
    "a newcomer takes a task from added to merged by the keys on screen, through a crash",
    async (world) => {
      const hub = await openHub(world);
      await hub.shows("Press a to add a task");
      await hub.press("a", "enter add");
      await hub.press(`Greet the world${ENTER}`, "Added #1", /ready +#1 +Greet the world/, "w workers");

      await hub.press("w", "Start workers", "[review the diff]");
      // The form opens on the agents if this machine has one.
      if (!hub.text.includes("[a command]")) await hub.press("a\t", "▸ Command");
      await hub.press(WORKER + ENTER, "Started 2 workers", /claimed +#1 +Greet the world +held by/, "Which greeting?");

      await world.killDaemon();
      await hub.shows("The daemon is back");
      await hub.shows("Press I to see the inbox");
      await hub.press("I", "2 howdy", "thinking hard");
      await hub.press("2", /review +#1 Greet the world/, "d diff");
      await hub.press("d", "+howdy", "m merge");
      await hub.press("m", "Merge #1 Greet the world?", "y merge");
      await hub.press("y", "Task 1 is merged", "1/1 done", "Nothing needs you");
      assert.equal(readFileSync(join(world.cwd, "greeting.txt"), "utf8"), "howdy\n");

      hub.type("q");
      assert.deepEqual(await hub.ended, { code: 0, areModesRestored: true });
      assert.equal(hub.emulator.buffer.active.type, "normal");
    },
    runtime,
  );
}

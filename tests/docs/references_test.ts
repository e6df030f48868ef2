import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { currentPages } from "../../.tasks/docs/pages.ts";
import { readConfig } from "../../lib/platform/config.ts";
import { parse } from "../../lib/ui/cli/parse.ts";
import { allCommands, findCommand } from "../../lib/ui/cli/table_of_commands.ts";
import { worldTest } from "../support/world.ts";

function page(name) {
  return readFileSync(new URL(`../../docs/${name}.md`, import.meta.url), "utf8");
}

function blocksOf(text, language) {
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, "gm"))].map((match) => match[1]);
}

/** Asserts that `actual` has all that `shown` has, and perhaps more. */
function assertShows(actual, shown, line) {
  if (typeof shown !== "object" || shown === null) return assert.equal(actual, shown, line);
  for (const [name, value] of Object.entries(shown)) assertShows(actual?.[name], value, line);
}

Deno.test("the generated references are current", async () => {
  for (const [path, text] of await currentPages()) {
    assert.ok(readFileSync(path, "utf8") === text, `${path} is out of date. Run: deno task docs`);
  }
});

worldTest(
  "every command's --help shows an example of itself, which a shell splits and the parser takes",
  async (world) => {
    for (const command of [...(await allCommands()).values()].flat()) {
      const example = (await world.ok(...command.name.split(" "), "--help")).split("Example:\n")[1];
      // Another program may be told how to run roost.
      const lines = example.replace(/^ *(?!roost)\w.* -- (?=roost )/gm, "");
      // The shell does the quoting, pipes and redirections. This roost only writes down its words.
      const script = `exec 3>&1; roost() { printf '%s\\037' "$@" >&3; printf '\\036' >&3; }
      mkdir -p ~/.config/fish/completions; PATH=; ${lines}`;
      const { stdout } = await world.spawn(["sh", "-c", script], { env: { HOME: world.cwd } }).ended;
      const names = [];
      for (const words of stdout.split("\x1e").slice(0, -1).map((call) => call.split("\x1f").slice(0, -1))) {
        const named = await findCommand(words);
        assert.ok(named, `roost ${words.join(" ")}`);
        parse(named, words.slice(named.name.split(" ").length));
        names.push(named.name);
      }
      assert.ok(names.includes(command.name), `The example of ${command.name} does not run it: ${example}`);
    }
  },
);

worldTest("the exchanges on the protocol page happen as shown", async (world) => {
  await world.ok("ps");
  const exchanges = blocksOf(page("protocol"), "text");
  assert.equal(exchanges.length, 2);
  for (const exchange of exchanges) {
    const socket = await Deno.connect({ transport: "unix", path: world.home.socket });
    const chunks = socket.readable.pipeThrough(new TextDecoderStream()).getReader();
    let unread = "";
    for (const line of exchange.trim().split("\n")) {
      const json = line.slice(2).replaceAll(",…", "").replace("4242", Deno.pid);
      if (line.startsWith("→")) await socket.write(new TextEncoder().encode(`${json}\n`));
      else {
        while (!unread.includes("\n")) unread += (await chunks.read()).value ?? assert.fail("The daemon hung up");
        assertShows(JSON.parse(unread.slice(0, unread.indexOf("\n"))), JSON.parse(json), line);
        unread = unread.slice(unread.indexOf("\n") + 1);
      }
    }
    await chunks.cancel();
  }
});

worldTest("the configuration page has every setting with its default, and its examples load", (world) => {
  const text = page("configuration");
  for (const [name, value] of Object.entries(readConfig(world.home))) {
    const shown = RegExp.escape(JSON.stringify(value));
    assert.match(text, new RegExp(`^\\| \`${name}\` +\\| \`${shown}\` `, "m"));
  }
  world.home.prepare();
  const examples = blocksOf(text, "json");
  assert.notEqual(examples.length, 0);
  for (const example of examples) {
    writeFileSync(world.home.config, example);
    assertShows(readConfig(world.home), JSON.parse(example), example);
  }
});

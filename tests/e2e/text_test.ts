// deno-lint-ignore-file no-control-regex
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { joinPeer, runScript, sessionOf } from "../support/fleet.ts";
import { worldTest } from "../support/world.ts";

const BROKEN = "one\r\n\tDue now:\u2028two\x07";
const FOLDED = "one Due now: two";
const ESCAPES = "a\x1b[2J\x1b]0;title\x07\x9b31m\rb\nc";

async function assertAllSafe(world, commands) {
  for (const words of commands) {
    for (const format of [[], ["--json"]]) {
      const { stdout, stderr } = await world.run(...words, ...format);
      assert.doesNotMatch(stdout + stderr, /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028]|^\s*Due now:/m, words.join(" "));
    }
  }
}

worldTest("titles, labels and names are one line from the start, and details keep their lines", async (world) => {
  const { title, labels, detail } = await world.json("task", "add", BROKEN, "--label", BROKEN, "--detail", "a\n\tb");
  assert.deepEqual([title, labels, detail], [FOLDED, [FOLDED], "a\n\tb"]);
  assert.equal((await world.json("task", "claim", 1, "--as", BROKEN)).holder, FOLDED);
  assert.equal((await world.json("run", "--name", `${BROKEN}!`, "--", "true")).name, `${FOLDED}!`);
  const peer = await joinPeer(world, BROKEN);
  await peer.wire.call("hello", { agent: { name: BROKEN } });
  await peer.wire.call("report", { session: peer.id, token: peer.token, summary: BROKEN });
  const { name, agent, summary } = await sessionOf(world, peer.id);
  assert.deepEqual([name, agent, summary], [FOLDED, FOLDED, FOLDED]);
});

worldTest("no stored text reaches the terminal with an escape sequence", async (world) => {
  await world.ok("task", "add", ESCAPES, "--detail", ESCAPES);
  const { wire } = await joinPeer(world, ESCAPES);
  await wire.task("claim", { id: 1 });
  await wire.task("note", { id: 1, text: ESCAPES });
  await wire.call("ask", { question: ESCAPES, choices: [ESCAPES] });
  await wire.task("fail", { id: 1, reason: ESCAPES });
  const { id } = await runScript(world, `echo '${ESCAPES}'`);
  await world.ok("wait", id);
  const commands = [["task", "show", 1], ["task", "list", "--state", "all"], ["task", "export"], ["inbox"], ["ps"], [
    "events",
  ], ["logs", id]];
  await assertAllSafe(world, [...commands, ["stop", ESCAPES + "x"], ["task", ESCAPES]]);
  assert.equal((await world.json("task", "show", 1)).detail, ESCAPES);
});

worldTest("a store that was edited by hand is folded as it is read", async (world) => {
  await world.ok("task", "add", "MARK", "--label", "MARK");
  const { wire } = await joinPeer(world, "MARK");
  await wire.task("claim", { id: 1 });
  await world.ok("shutdown");
  const store = new DatabaseSync(world.home.store);
  for (const { name: table } of store.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").all()) {
    for (const { name } of store.prepare(`PRAGMA table_info(${table})`).all()) {
      store.prepare(`UPDATE ${table} SET "${name}" = ? WHERE "${name}" = 'MARK'`).run(BROKEN);
    }
  }
  store.close();
  const { title, labels, holder } = await world.json("task", "show", 1);
  assert.deepEqual([title, labels, holder, (await world.json("ps"))[0].name], [FOLDED, [FOLDED], FOLDED, FOLDED]);
  await assertAllSafe(world, [["task", "show", 1], ["task", "list"], ["task", "claim", 1], ["ps"], ["events"]]);
});

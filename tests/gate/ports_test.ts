import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../support/ports.ts";
import { awaitFile, repositoryTest, script } from "../support/repository_world.ts";

const WRITE = 'echo x > "$ROOST_TASK_ID.txt"';
const linesOf = (shared, name) => readFileSync(join(shared.cwd, name), "utf8").split("\n").slice(0, -1);
const noticesOf = async (world) => (await world.json("inbox")).filter(({ kind }) => kind === "notice");

/**
 * A test suite that serves whether its checkout has the file `bug`, and asks that server. If it cannot listen, it fails
 * or, with `quiet`, asks whoever does. The first to listen waits until another has tried.
 */
const SUITE = `
const [port, manner] = [Number(Deno.args[0]), Deno.args[1]];
const shared = (name) => Deno.env.get("SHARED") + "/" + name;
const has = (path) => Deno.stat(path).then(() => true, () => false);
const until = async (path) => { while (!await has(path)) await new Promise((resolve) => setTimeout(resolve, 20)); };
const isFirst = await Deno.mkdir(shared("first")).then(() => true, () => false);
if (!isFirst) await until(shared("listening"));
let server;
try {
  server = Deno.serve({ hostname: "127.0.0.1", port, onListen() {} }, async () => Response.json(await has("bug")));
} catch (error) {
  if (manner !== "quiet") {
    await Deno.writeTextFile(shared("tried"), "");
    throw error;
  }
}
await Deno.writeTextFile(shared("listening"), "");
if (isFirst) await until(shared("tried"));
const hasBug = await (await fetch("http://127.0.0.1:" + (server?.addr.port ?? port))).json();
await Deno.writeTextFile(shared("tried"), "");
await new Promise((resolve) => setTimeout(resolve, 600));
Deno.exit(Number(hasBug));`;

/** Works two tasks whose checks overlap. The second has a bug if `bug` is set. */
async function workTwo(world, shared, port, manner, bug = "") {
  shared.write({ "suite.js": SUITE });
  for (const title of ["One", "Two"]) await world.ok("task", "add", title);
  const verify =
    `echo $ROOST_TASK_ID >> "$SHARED/checks"; "${Deno.execPath()}" run -A "$SHARED/suite.js" ${port} ${manner}`;
  const work = `${WRITE}; [ $ROOST_TASK_ID = 1 ] || { ${awaitFile("listening")}; touch 2.txt ${bug}; }`;
  await world.run("work", "-j", 2, "--merge", "--attempts", 1, "--verify", verify, ...script(work));
  return (await Promise.all([1, 2].map((id) => world.json("task", "show", id)))).map(({ state }) => state);
}

for (const [range, from] of [["below", 12_000 + Deno.pid % 4000], ["in", 0]]) {
  repositoryTest(`a fixed port ${range} the system's range fails no correct task`, async (world, _, shared) => {
    assert.deepEqual(await workTwo(world, shared, await freePort(from), "loud"), ["done", "done"]);
    const notices = await noticesOf(world);
    assert.equal(notices.length, 1);
    assert.match(notices[0].text, /take turns[^]*\$ROOST_PORT/);
  });
}

repositoryTest("another check's server does not pass a wrong task", async (world, repo, shared) => {
  assert.deepEqual(await workTwo(world, shared, await freePort(0), "quiet", "bug"), ["done", "failed"]);
  assert.equal(repo.git("ls-files"), "1.txt\na.txt");
});

for (const port of ["$ROOST_PORT", "0"]) {
  repositoryTest(`checks that listen on ${port} run side by side`, async (world, _, shared) => {
    assert.deepEqual(await workTwo(world, shared, port, "loud"), ["done", "done"]);
    assert.deepEqual(await noticesOf(world), []);
    if (port !== "0") assert.deepEqual(linesOf(shared, "checks"), ["1", "2"]);
  });
}

repositoryTest("workers and checks each have a slot and ten ports of their own", async (world, _, shared) => {
  for (const title of ["One", "Two"]) await world.ok("task", "add", title);
  const meet = (count) =>
    `echo $ROOST_SLOT $ROOST_PORT >> "$SHARED/seen"; until [ $(wc -l < "$SHARED/seen") -ge ${count} ]; do sleep 0.02; done`;
  await world.ok("work", "-j", 2, "--merge", "--verify", meet(4), ...script(`${meet(2)}; ${WRITE}`));
  const seen = linesOf(shared, "seen").map((line) => line.split(" ").map(Number));
  assert.equal(new Set(seen.map(([slot]) => slot)).size, 4);
  const ports = seen.flatMap(([, first]) => Array.from({ length: 10 }, (_, offset) => first + offset));
  assert.equal(new Set(ports.filter((port) => port > 1024)).size, 40);
});

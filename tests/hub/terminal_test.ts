import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "../support/until.ts";
import { coreTest, worldTest } from "../support/world.ts";
import { ENTER, ESCAPE, openHub } from "./open_hub.ts";

const cellsOf = ({ emulator: { cols, rows, buffer } }) =>
  Array.from({ length: rows }, (_, y) => Array.from({ length: cols }, (_, x) => buffer.active.getLine(y).getCell(x)));

/** Whether every row between the header and the footer begins and ends with a border. */
function isFramed(hub) {
  return cellsOf(hub).slice(2, -2).every((row) =>
    /[╭│├╰]/.test(row[0].getChars()) && /[╮│┤╯]/.test(row.at(-1).getChars())
  );
}

async function assertRestored(hub, code) {
  assert.deepEqual(await hub.ended, { code, areModesRestored: true });
  const { buffer, modes } = hub.emulator;
  assert.deepEqual(
    [buffer.active.type, modes.mouseTrackingMode, modes.bracketedPasteMode, modes.wraparoundMode],
    ["normal", "none", false, true],
  );
}

worldTest("without a terminal, roost prints help and the hub says what to use", async (world) => {
  assert.match((await world.run()).stdout, /roost hub|\bhub\b/);
  const { code, stderr } = await world.run("hub");
  assert.equal(code, 2);
  assert.match(stderr, /needs a terminal/);
});

coreTest("it follows resizes, with wide characters in line", async (world) => {
  await world.ok("task", "add", "日本語の題名".repeat(30), "--label", "札");
  const hub = await openHub(world);
  await hub.shows("State");
  assert.ok(isFramed(hub), hub.text);
  for (const [columns, rows] of [[160, 48], [111, 25], [81, 30], [50, 14]]) {
    hub.resize(columns, rows);
    await hub.shows(() => isFramed(hub) && hub.lines.at(-1).includes("q quit") && hub.text.includes("日本語"));
    assert.equal(hub.text.includes("╮╭"), columns > 110);
  }
  hub.resize(30, 8);
  await hub.shows("Too small");
});

worldTest("agents' text neither moves the cursor nor colours anything, and NO_COLOR is honoured", async (world) => {
  const hostile = "a\x1b[2J\x1b[31m\x1b[1;1Hb\x1b]0;title\x07\x9b31m\x1b[?1049l\x1b_pi:c\x07\bc\r\td\u202e-end";
  writeFileSync(join(world.cwd, "text"), `${"long".repeat(5000)}\n${hostile}`);
  await world.ok("task", "add", hostile, "--detail", hostile);
  await world.ok("run", "--name", hostile, "--", "sh", "-c", 'cat text; roost ask "$0" --choice "$0"', hostile);
  const hub = await openHub(world, { columns: 160, rows: 48 });
  hub.emulator.onTitleChange(() => assert.fail("The title was set"));
  await hub.shows("? question");
  for (const [keys, sign] of [["I", "Its latest output"], ["S", "waiting · "], ["B", "Detail"], ["F", "Entry"]]) {
    await hub.press(keys, sign);
    assert.ok(isFramed(hub) && hub.text.includes("-end") && hub.lines[0].includes("roost"), hub.text);
    assert.ok(cellsOf(hub).flat().every((cell) => cell.isAttributeDefault()));
    assert.equal(hub.emulator.buffer.active.type, "alternate");
  }
  const coloured = await openHub(world, { env: { NO_COLOR: "" } });
  assert.ok(cellsOf(coloured).flat().some((cell) => !cell.isFgDefault()));
});

worldTest("the terminal is restored after ctrl+c and after a signal, and a hang-up ends the hub", async (world) => {
  const interrupted = await openHub(world);
  interrupted.type("\x03");
  await assertRestored(interrupted, 0);

  const terminated = await openHub(world);
  await world.kill(terminated.pid, "SIGTERM");
  await assertRestored(terminated, 143);

  const abandoned = await openHub(world);
  abandoned.hangUp();
  await until("the hub has ended", () => !world.isRunning(abandoned.pid));
});

worldTest("ctrl+z gives the terminal back to the shell, and fg returns", async (world) => {
  const [roost] = world.program;
  world.program = ["bash", "--norc", "-ic", '"$0"; echo "at the shell"; read; fg', roost];
  const hub = await openHub(world);
  await hub.press("\x1a", "at the shell");
  assert.equal(hub.emulator.buffer.active.type, "normal");
  await hub.press(ENTER, "q quit");
  await hub.press("?", "Moving");
});

worldTest("it says that the daemon is away, and then sends what was typed once and catches up", async (world) => {
  await world.ok("task", "add", "Before");
  const hub = await openHub(world, { env: { ROOST_AUTOSTART: "0" } });
  await world.killDaemon();
  await hub.shows("The daemon is away");
  await hub.press(`aMeanwhile${ENTER}`, "1 change to send");
  await hub.press(`${ESCAPE}q`, "Quit all the same?");
  hub.type("n");
  await world.ok("task", "add", "After");
  await hub.shows(/0\/3 done[^]*After/);
  assert.deepEqual((await world.json("task", "list")).map(({ title }) => title).sort(), [
    "After",
    "Before",
    "Meanwhile",
  ]);

  await world.ok("shutdown");
  await hub.shows("Press D to start it");
  await hub.press("D", "The daemon is back");
});

worldTest("? lists the keys, the mouse selects, and a paste is never taken for keys", async (world) => {
  for (const title of ["One", "Two"]) await world.ok("task", "add", title);
  const hub = await openHub(world);
  await hub.press("?", "Moving");
  await hub.press("G", "Rename it");
  await hub.press(`${ESCAPE}\x1b[200~xy\x1b[201~`, "[Board]");
  const row = hub.lines.findIndex((line) => line.includes("Two")) + 1;
  await hub.press(`\x1b[<0;20;${row}M\x1b[<0;20;${row}m`, "Task #2");
  assert.equal((await world.json("task", "list")).length, 2);
});

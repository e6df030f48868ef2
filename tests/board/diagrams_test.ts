import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { EVENT_TYPES } from "../../lib/daemon/board/life_cycle.ts";
import { STATE_OF } from "../../lib/daemon/board/status.ts";
import { EVENT_FIELDS, exploreLifeCycle } from "./explore.ts";

const MOVES = exploreLifeCycle();

function section(page, heading) {
  const text = readFileSync(new URL(`../../docs/${page}.md`, import.meta.url), "utf8");
  return text.split(/^## /m).find((part) => part.startsWith(`${heading}\n`));
}

/** As sorted lines, without those that end where they begin. */
function edges(pairs) {
  return [...new Set(pairs.filter(([from, to]) => from !== to).map((pair) => pair.join(" → ")))].sort();
}

function diagramIn(text) {
  return edges([...text.matchAll(/^ +(\w+) --> (\w+)/gm)].map(([, from, to]) => [from, to]));
}

/** The cells of each row below the header, without their backticks. */
function tableIn(text) {
  const rows = text.split("\n").filter((line) => line.startsWith("|")).slice(2);
  return rows.map((row) => row.replaceAll("`", "").split("|").slice(1, -1).map((cell) => cell.trim()));
}

/** Where the life cycle's page shows a move: in the row of this name, or in the diagram. */
function placeOf({ to, event: { type, force, by } }) {
  if (type === "drop" || type === "import") return type;
  if (force && by.kind === "user") return "done --force";
  if (type === "pull" && to === "done") return "Its pull request is merged";
  if (to === "taken") return "To you";
  if (to === "failed") return "Failure";
  return to === "open" && type !== "approve" ? "Back to the board" : "diagram";
}

Deno.test("the exploration tries every event and reaches every stage", () => {
  assert.deepEqual(new Set(MOVES.map(({ event }) => event.type)), new Set(EVENT_TYPES));
  assert.deepEqual(new Set(Object.keys(EVENT_FIELDS)), new Set(EVENT_TYPES));
  assert.deepEqual(new Set(MOVES.map(({ from }) => from)), new Set(Object.keys(STATE_OF)));
});

Deno.test("the protocol's diagram has exactly the moves between states", () => {
  const moves = edges(MOVES.map(({ from, to }) => [STATE_OF[from], STATE_OF[to]]));
  assert.deepEqual(diagramIn(section("protocol", "A task's states")), moves);
});

Deno.test("the life cycle's page has every stage with its state", () => {
  const rows = tableIn(section("life-cycle", "Stages"));
  assert.deepEqual(rows.map(([stage, state]) => [stage, state]), Object.entries(STATE_OF));
});

Deno.test("the life cycle's diagram and table have exactly the moves between stages", () => {
  const shown = { diagram: diagramIn(section("life-cycle", "The way to done")) };
  for (const [name, sources, targets] of tableIn(section("life-cycle", "The other moves"))) {
    shown[name] = edges(sources.split(", ").flatMap((from) => targets.split(", ").map((to) => [from, to])));
  }
  const moves = Object.entries(Object.groupBy(MOVES, placeOf))
    .map(([place, moves]) => [place, edges(moves.map(({ from, to }) => [from, to]))]);
  assert.deepEqual(shown, Object.fromEntries(moves));
});

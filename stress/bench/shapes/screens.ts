/** The hub and the web page on a busy board. */
import { delay } from "../../../lib/platform/delay.ts";
import { findChromium, INSTALL_CHROMIUM, launchChromium } from "../chromium.ts";
import { openHub } from "../hub.ts";
import { openCold, serveWeb } from "../web_page.ts";
import type { BusyBoard } from "./busy_board.ts";
import type { Survey } from "./survey.ts";

/** A quick typist's pace, and long enough that a lone escape is taken for the key. */
const KEY_PAUSE_MS = 100;

/** What is timed, the key, and what its frame shows. Each starts where the last has ended. */
const HUB_KEYS: [string | undefined, string, RegExp][] = [
  ["from a plan to a proposal", "j", /▸.*Issue 1\b/],
  ["from a proposal to a plan", "k", /Step 1 of the goal/],
  ["the costs", "$", /Costs/],
  [undefined, "\x1b", /Inbox/],
  ["a pool", "S", /▸.*pool/i],
  ["a running task", "B", /changing|overlap/i],
  ["its diff", "d", /\.txt +\|/],
];

export async function surveyHubKeys(survey: Survey, { rig }: BusyBoard): Promise<void> {
  const { terminal, ms } = await openHub(rig, /Inbox[^]*q quit/);
  survey.record("Hub: the first frame", ms);
  for (const [name, key, shown] of HUB_KEYS) {
    await delay(KEY_PAUSE_MS);
    const startedAt = performance.now();
    terminal.type(key);
    await terminal.shows(() => terminal.outputAt > startedAt && shown.test(terminal.text));
    if (name) survey.record(`Hub: ${name}`, terminal.outputAt - startedAt);
  }
  terminal.hangUp();
  await terminal.ended;
}

/** From a change of the address until the content is painted. That includes fetching the code that only this screen needs. */
export async function surveyWebScreens(survey: Survey, { rig, ids }: BusyBoard): Promise<void> {
  if (!findChromium()) return console.error(`The web page is left out. Run: ${INSTALL_CHROMIUM}`);
  const screens: [string, string, string][] = [
    ["the inbox", "inbox", ".inbox-card"],
    ["the graph", "board/graph", ".drawing .title"],
    ["the fleet", "fleet", ".pool .row"],
    ["a plan", `plan/${ids.PLAN}`, ".drawing .title"],
    ["the timeline and the costs", "timeline", ".screen:has(.lane) .costs"],
    ["a running task", `task/${ids.RUNNING}`, ".history"],
  ];
  const url = await serveWeb(rig);
  const browser = await launchChromium(rig.env);
  try {
    const page = await openCold(browser, url, "board");
    await page.evaluate("firstPaint");
    for (const [name, path, content] of screens) {
      await page.evaluate(`globalThis.shown = ((from) => painted(() => document.querySelector("${content}"))
        .then(({ ms }) => ms - from))(performance.now()); location.hash = "#/${path}"`);
      await page.locator(content).first().waitFor();
      survey.record(`Web: ${name}`, await page.evaluate<number>("shown"));
    }
  } finally {
    await browser.close();
  }
}

import { writeFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { delay } from "../../../lib/platform/delay.ts";
import type { Bench } from "../bench.ts";
import { findChromium, INSTALL_CHROMIUM, launchChromium } from "../chromium.ts";
import { figure, median, percentile } from "../figures.ts";
import type { RoostRig } from "../roost_rig.ts";
import { under, type Verdict } from "../verdict.ts";
import { openCold, serveWeb } from "../web_page.ts";

/** Each change comes alone, as one that a person would notice. */
const PAUSE_MS = 200;
/** A brisk flick: six lines in each frame. */
const SCROLL_STEP_PX = 120;

const BYTES_BEFORE_PAINT = `firstPaint.then(({ ms }) => performance.getEntries()
  .filter(({ startTime }) => startTime < ms).reduce((sum, { transferSize = 0 }) => sum + transferSize, 0))`;

const SCROLL_THROUGH = `new Promise((resolve) => {
  const frames = [];
  const step = (at) => {
    frames.push(at);
    if (scrollY + innerHeight >= document.documentElement.scrollHeight - 1) {
      return resolve(frames.slice(1).map((at, index) => at - frames[index]));
    }
    scrollBy(0, ${SCROLL_STEP_PX});
    requestAnimationFrame(step);
  };
  requestAnimationFrame(step);
})`;

/** From sending an edit until the frame that shows it: the commit is included. */
async function changeMs({ client }: RoostRig, page: Page, title: string): Promise<number> {
  await page.evaluate(`void (globalThis.change = painted(() => document.body.textContent.includes("${title}")))`);
  await delay(PAUSE_MS);
  const sentAt = Date.now();
  await client.call("task.edit", { id: 2, title });
  return (await page.evaluate<{ at: number }>("change")).at - sentAt;
}

/** Puts task 1 in review, with a diff of `lines` lines of TypeScript in which every fifth is replaced. */
async function handInDiff(rig: RoostRig, lines: number): Promise<void> {
  const source = (rate: string): string =>
    Array.from(
      { length: Math.ceil(lines / 6) },
      (_, n) =>
        `/** The price of item ${n}. */\nexport function price${n}(count: number): string {\n` +
        `  return \`\${(count * ${n} * ${rate}).toFixed(2)} EUR\`;\n}\n\n`,
    ).join("");
  writeFileSync(`${rig.cwd}/prices.ts`, source("TAX"));
  writeFileSync(`${rig.folder}/prices.ts`, source("rates.tax"));
  rig.exec([
    "sh",
    "-c",
    "git config user.name Bench && git config user.email bench@example.invalid && git add . && git commit -qm Start",
  ]);
  await rig.seed(1);
  rig.roost("work", "--worktree", "--", "cp", `${rig.folder}/prices.ts`, ".");
}

export async function* web(bench: Bench): AsyncGenerator<Verdict> {
  if (!findChromium()) {
    return yield {
      work: "The web page",
      roost: "",
      beside: INSTALL_CHROMIUM,
      ratio: "",
      target: "",
      result: "no peer",
    };
  }
  const [tasks, lines] = [bench.size(100_000, 2000), bench.size(5000, 1000)];
  bench.progress("The web page");
  const rig = await bench.roost();
  await handInDiff(rig, lines);
  await rig.seed(tasks - 1);
  const url = await serveWeb(rig);
  const browser = await launchChromium(rig.env);
  try {
    const [paints, sizes, changes]: [number[], number[], number[]] = [[], [], []];
    while (paints.length < bench.size(7, 2)) {
      const page = await openCold(browser, url, "board");
      paints.push((await page.evaluate<{ ms: number }>("firstPaint")).ms);
      sizes.push(await page.evaluate<number>(BYTES_BEFORE_PAINT));
      await page.close();
    }
    const size = `${figure(tasks)} tasks`;
    yield under(500, {
      work: `The page, uncached, until the board is painted, ${size}`,
      value: median(paints),
      unit: "ms",
    });
    yield under(300, { work: "What it has fetched by then, compressed", value: Math.max(...sizes) / 1000, unit: "KB" });

    const board = await openCold(browser, url, "board");
    await board.evaluate("firstPaint");
    while (changes.length < bench.size(60, 10)) changes.push(await changeMs(rig, board, `Change ${changes.length}.`));
    yield under(100, {
      work: `A change until it is painted, ${size}, p95`,
      value: percentile(changes, 0.95),
      unit: "ms",
    });
    await board.close();

    const review = await openCold(browser, url, "task/1/changes");
    await review.locator(".hljs-keyword").first().waitFor();
    const frames = await review.evaluate<number[]>(SCROLL_THROUGH);
    const work = `A frame while scrolling through a diff of ${figure(lines)} lines, p95; 60 Hz is 16.7 ms`;
    yield under(20, { work, value: percentile(frames, 0.95), unit: "ms" });
  } finally {
    await browser.close();
  }
}

import assert from "node:assert/strict";
import { findChromium, INSTALL_CHROMIUM, launchChromium } from "../../stress/bench/chromium.ts";
import { needing } from "../support/needs.ts";
import { until } from "../support/until.ts";

export const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };
export const DESK = { viewport: { width: 1440, height: 900 } };

export const needingChromium = (declare) => needing("Chromium", findChromium(), INSTALL_CHROMIUM, declare);

/** Starts `roost web` on a free port, unless `words` name another. */
export async function startWeb(world, ...words) {
  const running = world.start("web", "--json", "--no-open", "--listen", "127.0.0.1:0", ...words);
  await until("roost web prints its link", () => running.stdout.includes("\n") || running.child.exitCode !== null);
  assert.ok(running.stdout, running.stderr);
  const { url } = JSON.parse(running.stdout);
  const { origin, host, port, hash } = new URL(url);
  return { url, origin, host, port: Number(port), token: hash.replace("#token=", ""), running };
}

/**
 * Opens the page, and fails at the end of the `await using` block if it has thrown, broken its content security policy
 * or asked for anything elsewhere.
 */
export async function openPage(world, url, device = DESK) {
  const browser = await launchChromium(world.env);
  const context = await browser.newContext(device);
  context.setDefaultTimeout(60_000);
  const faults = [];
  context.on("weberror", (error) => faults.push(error.error().stack));
  context.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  context.on(
    "request",
    (request) => /^(file:|http:\/\/127\.0\.0\.1:)/.test(request.url()) || faults.push(request.url()),
  );
  const page = await context.newPage();
  await page.goto(url);
  return Object.assign(page, {
    /** Waits until the text is on the screen. */
    shows: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    button: (name) => page.getByRole("button", { name, exact: true }),
    link: (name) => page.getByRole("link", { name }).first(),
    /** Fills the open dialog's fields by their labels, and submits it. */
    async submit(verb, fields = {}) {
      const dialog = page.getByRole("dialog");
      for (const [label, value] of Object.entries(fields)) {
        const field = dialog.getByLabel(label, { exact: true });
        await (await field.evaluate(({ tagName }) => tagName) === "SELECT"
          ? field.selectOption(value)
          : field.fill(value));
      }
      await dialog.getByRole("button", { name: verb, exact: true }).click();
    },
    visit: (path) => page.evaluate((path) => location.hash = `#/${path}`, path),
    async [Symbol.asyncDispose]() {
      await browser.close();
      assert.deepEqual(faults, []);
    },
  });
}

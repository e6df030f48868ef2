import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Browser, Page } from "playwright-core";
import { BINARY, type RoostRig } from "./roost_rig.ts";

const DESK = { viewport: { width: 1440, height: 900 } };

/** Runs in the page. `painted` resolves just after the first frame in which `test` holds. */
const PAINTED = `globalThis.painted = (test) => new Promise((resolve) => {
  const observer = new MutationObserver(() => {
    if (!test()) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve({ ms: performance.now(), at: Date.now() })));
  });
  observer.observe(document, { subtree: true, childList: true, characterData: true });
});
globalThis.firstPaint = painted(() => document.querySelector(".task-card"));`;

/** Starts `roost web`, which ends with the rig. */
export async function serveWeb(rig: RoostRig): Promise<URL> {
  const args = ["web", "--json", "--no-open", "--listen", "127.0.0.1:0"];
  const server = spawn(BINARY, args, { cwd: rig.cwd, env: rig.env, stdio: ["ignore", "pipe", "inherit"] });
  return new URL(JSON.parse(String(await once(server.stdout, "data"))).url);
}

/** Opens a screen in a browser profile that has the token and an empty cache. */
export async function openCold(browser: Browser, url: URL, path: string): Promise<Page> {
  const localStorage = [{ name: "token", value: JSON.stringify(url.hash.replace("#token=", "")) }];
  const page = await browser.newPage({
    ...DESK,
    storageState: { cookies: [], origins: [{ origin: url.origin, localStorage }] },
  });
  await page.addInitScript(PAINTED);
  await page.goto(`${url.origin}/#/${path}`);
  return page;
}

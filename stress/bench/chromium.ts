import type { Browser } from "playwright-core";
import type { Environment } from "../../lib/platform/environment.ts";
import { findProgram } from "../../lib/platform/find_program.ts";

export const INSTALL_CHROMIUM = "apt-get install chromium, or set ROOST_TESTS_CHROMIUM to a browser's path";

export function findChromium(): string | undefined {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  return process.env.ROOST_TESTS_CHROMIUM || names.map((name) => findProgram(name)).find(Boolean);
}

/**
 * A headless browser that can reach nothing but 127.0.0.1.
 *
 * @param env A scratch home's, so that the browser ends with it.
 */
export async function launchChromium(env: Environment): Promise<Browser> {
  const executablePath = findChromium();
  if (!executablePath) throw new Error(`Chromium is missing. Run: ${INSTALL_CHROMIUM}`);
  const { chromium } = await import("playwright-core");
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ];
  return await chromium.launch({
    executablePath,
    args,
    env,
    handleSIGINT: false,
    handleSIGTERM: false,
    handleSIGHUP: false,
  });
}

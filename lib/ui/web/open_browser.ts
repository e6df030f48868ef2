import { spawn } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { findProgram } from "../../platform/find_program.ts";
import type { Home } from "../../platform/home.ts";
import type { Guard } from "./guard.ts";

function opener(): string | undefined {
  const { BROWSER, DISPLAY, WAYLAND_DISPLAY } = process.env;
  const own = BROWSER ? findProgram(BROWSER) : undefined;
  if (own || process.platform === "darwin") return own ?? findProgram("open");
  return DISPLAY || WAYLAND_DISPLAY ? findProgram("xdg-open") : undefined;
}

/**
 * Opens the page, if there is a browser. Anyone can read a program's arguments, so the browser is given a file in the
 * home, which no sandbox shows. That leads on to the page with a ticket.
 */
export function openBrowser(home: Home, origin: string, guard: Guard): void {
  const program = opener();
  if (!program) return;
  const file = `${home.folder}/web-${process.pid}.html`;
  const remove = (): void => rmSync(file, { force: true });
  const url = `${origin}/#token=${guard.issueTicket(remove)}`;
  const refresh = `<meta http-equiv="refresh" content="0;url=${url}">`;
  writeFileSync(file, `<!doctype html><title>roost</title>${refresh}<a href="${url}">Open roost</a>`, { mode: 0o600 });
  process.once("exit", remove);
  spawn(program, [file], { detached: true, stdio: "ignore" }).on("error", remove).unref();
}

import { hash } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { exists } from "../../platform/home.ts";
import { orNothing } from "../../platform/processes.ts";
import { BUBBLEWRAP_FLAGS } from "../../platform/sandbox_tool.ts";
import type { Rule } from "./layout.ts";

/**
 * The arguments with which bubblewrap enforces `rules`.
 *
 * @param scratch Where the private folders are made.
 */
export function bubblewrapArguments(rules: Rule[], scratch: string): string[] {
  // Most rules name nothing, and an error for each would take 2 ms in all.
  const placed = rules.filter(({ path }) => existsSync(path)).flatMap((rule) => {
    const [real] = orNothing(() => [realpathSync(rule.path)]);
    return real ? { ...rule, real } : [];
  });
  const inOrder = [...new Map(placed.map((rule) => [rule.real, rule])).values()].sort((a, b) =>
    a.real.length - b.real.length
  );
  const mounted: typeof placed = [];
  const accessAt = (path: string): Rule["access"] =>
    mounted.findLast(({ real }) => `${path}/`.startsWith(`${real}/`))?.access ?? "read";
  const [args, sealed] = [[...BUBBLEWRAP_FLAGS], [] as string[]];
  for (const rule of inOrder) {
    const { real, access } = rule;
    const around = accessAt(real);
    // A writable folder is mounted even inside another, since a mount cannot be renamed away.
    if (access === "read" ? around === "read" : access === "hide" && (around === "hide" || around === "private")) {
      continue;
    }
    mounted.push(rule);
    if (access === "read" || access === "write") args.push(access === "read" ? "--ro-bind" : "--bind", real, real);
    else if (access === "private") args.push("--bind", privateFolder(rule, scratch), real);
    else if (rule.standIn !== undefined) args.push("--ro-bind", fileWith(rule.standIn, scratch), real);
    else if (!statSync(real).isDirectory()) args.push("--ro-bind", "/dev/null", real);
    else {
      args.push("--tmpfs", real);
      sealed.push("--remount-ro", real);
    }
  }
  // Codex's own sandbox covers a folder in /tmp under each of its names in the mount table, and fails if one is hidden.
  const temporary = mounted.find(({ path, access }) => path === "/tmp" && access === "private");
  if (temporary) args.push("--bind", privateFolder(temporary, scratch), privateFolder(temporary, scratch));
  // A link that lies behind a wall is made again, so that what it led to is still found by that name.
  for (const { path, real, access } of new Map(placed.map((rule) => [rule.path, rule])).values()) {
    const isWalledOff = ["hide", "private"].includes(accessAt(path));
    if (path !== real && access !== "hide" && isWalledOff) args.push("--symlink", real, path);
  }
  return [...args, ...sealed];
}

function fileWith(text: string, scratch: string): string {
  const file = `${scratch}/stand-in-${hash("sha256", text)}`;
  if (!exists(file)) writeFileSync(file, text, { encoding: "latin1", mode: 0o600 });
  return file;
}

function privateFolder({ path, copies = {} }: Rule, scratch: string): string {
  const folder = `${scratch}/${encodeURIComponent(path).slice(-200)}`;
  if (exists(folder)) return folder;
  mkdirSync(folder, { recursive: true });
  for (const [name, source] of Object.entries(copies)) if (exists(source)) copyFileSync(source, `${folder}/${name}`);
  return folder;
}

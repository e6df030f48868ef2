import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { orNothing } from "../../platform/processes.ts";

/** Name lookup and Nix's builds go through sockets in these folders. */
const NEEDED = /^\/(var\/lib\/(sss|samba)|nix\/var\/nix|run\/(systemd\/resolve|nscd))\//;
/** A line of `/proc/net/unix` has seven fields before the path, which an abstract or unnamed socket lacks. */
const BOUND_PATH = /^(?:\S+ +){7}(\/.*)$/gm;

/**
 * What to hide so that no server on this machine acts for a confined program: a read-only mount does not keep anyone
 * from connecting to a socket. For another roost it is the whole home. macOS refuses all sockets by a rule of its own.
 *
 * @param walled Folders that are hidden in any case, and may be too large to search.
 */
export function listeningSockets(walled: string[]): string[] {
  const [table = ""] = orNothing(() => [readFileSync("/proc/net/unix", "utf8")]);
  const paths = new Set(Array.from(table.matchAll(BOUND_PATH), ([, path]) => path!));
  const bound = [...paths].filter((path) => !NEEDED.test(path));
  // A path may have been bound in another sandbox, and name something else here.
  const inPlace = new Set(bound.filter(isSocket));
  // roost and ssh bind a socket under a passing name and then rename it, which the table does not follow.
  const folders = new Set(bound.filter((path) => !inPlace.has(path)).map((path) => dirname(path)));
  const renamed = [...folders].filter((folder) => !walled.includes(folder)).flatMap((folder) =>
    orNothing(() => readdirSync(folder)).map((name) => `${folder}/${name}`).filter(isSocket)
  );
  return [...inPlace, ...renamed].map((path) => basename(path) === "roost.sock" ? dirname(path) : path);
}

function isSocket(path: string): boolean {
  return orNothing(() => [statSync(path).isSocket()])[0] === true;
}

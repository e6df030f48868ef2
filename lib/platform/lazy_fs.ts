/** `node:fs`, for modules on the one-shot CLI's path: importing it there would add a quarter to every call. */
export function fs(): typeof import("node:fs") {
  return process.getBuiltinModule("node:fs");
}

/** `deno task docs` rewrites the generated sections of the pages under docs/. */
import { readFileSync, writeFileSync } from "node:fs";
import { currentPages } from "./docs/pages.ts";

for (const [path, text] of await currentPages()) {
  if (readFileSync(path, "utf8") === text) continue;
  writeFileSync(path, text);
  console.log(`Rewrote ${path}`);
}

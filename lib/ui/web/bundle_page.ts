/** Run by Bun: prints the page's files as JSON. The build compiles that into the binary, and Deno asks for it at the start. */
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { bun } from "../../platform/runtime.ts";
import { writeAll } from "../../platform/stdio.ts";

const inPage = (name: string): string => fileURLToPath(new URL(`page/${name}`, import.meta.url));

const { outputs } = await bun!.build({
  entrypoints: [inPage("main.tsx"), inPage("styles/main.css")],
  target: "browser",
  splitting: true,
  minify: true,
  jsx: { runtime: "automatic", importSource: "preact", development: false },
  naming: { entry: "start-[hash].[ext]", chunk: "[hash].[ext]", asset: "start-[hash].[ext]" },
});
const files: Record<string, string> = {};
for (const output of outputs) files[`/assets/${basename(output.path)}`] = await output.text();
const start = (type: string): string => Object.keys(files).find((path) => /start-/.test(path) && path.endsWith(type))!;

const textOf = (name: string): Promise<string> => new Response(bun!.file(inPage(name)).stream()).text();
files["/icon.svg"] = await textOf("icon.svg");
files["/"] = (await textOf("index.html")).replace("main.tsx", start(".js")).replace("styles/main.css", start(".css"));
writeAll(1, JSON.stringify(files));

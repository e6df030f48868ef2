import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { bun } from "../../platform/runtime.ts";
import { messageOf, RoostError } from "../../protocol/errors.ts";

const TYPES: Record<string, string> = { js: "text/javascript", css: "text/css", svg: "image/svg+xml" };

/** One of the page's static files, which hold nothing of the user's. */
export class PageFile {
  readonly headers: Record<string, string>;
  #zipped: Uint8Array | undefined;

  constructor(path: string, readonly text: string) {
    this.headers = {
      "Content-Type": `${TYPES[path.split(".").at(-1)!] ?? "text/html"}; charset=utf-8`,
      // An asset's name holds a hash of its text.
      "Cache-Control": path.startsWith("/assets/") ? "max-age=31536000, immutable" : "no-store",
      "Vary": "Accept-Encoding",
    };
  }

  get zipped(): Uint8Array {
    return this.#zipped ??= gzipSync(this.text);
  }
}

async function bundleFromSource(): Promise<string> {
  const near = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
  const options = { cwd: near("../../.."), maxBuffer: 2 ** 26 };
  try {
    return (await promisify(execFile)(near("../../../node_modules/bun/bin/bun.exe"), [near("bundle_page.ts")], options))
      .stdout;
  } catch (error) {
    throw new RoostError("internal", `Cannot build the page. Run \`deno install\` first. ${messageOf(error)}`);
  }
}

/** The page's files by their paths. */
export async function loadPageFiles(): Promise<Map<string, PageFile>> {
  const embedded = bun?.embeddedFiles.find(({ name }) => name.endsWith(".bundle"));
  const texts: Record<string, string> = JSON.parse(await (embedded?.text() ?? bundleFromSource()));
  return new Map(Object.entries(texts).map(([path, text]) => [path, new PageFile(path, text)]));
}

/** `deno task package [FOLDER]` writes the release archive for this system, and its checksum, to FOLDER or dist/. */
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import process from "node:process";
import { VERSION } from "../lib/protocol/version.ts";

const CONTENTS = ["dist/roost", ".tasks/install.sh", "README.md", "CHANGELOG.md", "docs"];

const project = resolve(import.meta.dirname!, "..");
const folder = process.argv[2] ? resolve(process.env.INIT_CWD ?? "", process.argv[2]) : join(project, "dist");
const name = `roost-${VERSION}-${process.platform}-${process.arch}`;
const archive = join(folder, `${name}.tar.gz`);

const stage = mkdtempSync(join(tmpdir(), "roost-package-"));
try {
  for (const path of CONTENTS) cpSync(join(project, path), join(stage, name, basename(path)), { recursive: true });
  mkdirSync(folder, { recursive: true });
  execFileSync("tar", ["-czf", archive, "-C", stage, name], { stdio: "inherit" });
} finally {
  rmSync(stage, { recursive: true });
}
// The form that `sha256sum -c` and `shasum -c` read.
writeFileSync(`${archive}.sha256`, `${hash("sha256", readFileSync(archive))}  ${basename(archive)}\n`);
console.log(`${archive}\n${archive}.sha256`);

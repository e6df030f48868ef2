import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { cpSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { VERSION } from "../../lib/protocol/version.ts";
import { PROJECT } from "./platforms.ts";

export const MANUAL = ["README.md", "CHANGELOG.md", "docs"];

/** Copies files and folders of the project to the top of `folder`. */
export function copyInto(folder: string, paths: string[]): void {
  for (const path of paths) cpSync(join(PROJECT, path), join(folder, basename(path)), { recursive: true });
}

/** Packs a folder under its own name. The entries are root's, so that no id of the builder's owns them elsewhere. */
export function packFolder(folder: string, tarball: string): void {
  const owner = process.platform === "darwin" ? ["--uid=0", "--gid=0"] : ["--owner=0", "--group=0"];
  const words = ["-czf", `${tarball}.part`, ...owner, "--numeric-owner", "-C", dirname(folder), basename(folder)];
  // Without COPYFILE_DISABLE, the tar of macOS adds a `._` file for each extended attribute.
  execFileSync("tar", words, { stdio: "inherit", env: { ...process.env, COPYFILE_DISABLE: "1" } });
  renameSync(`${tarball}.part`, tarball);
}

/** Writes a platform's archive and its checksum to `folder`, and gives the archive's path. */
export function writeArchive(platform: string, binary: string, folder: string, stage: string): string {
  const name = `roost-${VERSION}-${platform}`;
  const archive = join(folder, `${name}.tar.gz`);
  copyInto(join(stage, name), [".tasks/install.sh", ...MANUAL]);
  cpSync(binary, join(stage, name, "roost"));
  packFolder(join(stage, name), archive);
  // The form that `sha256sum -c` and `shasum -c` read.
  writeFileSync(`${archive}.sha256`, `${hash("sha256", readFileSync(archive))}  ${basename(archive)}\n`);
  return archive;
}

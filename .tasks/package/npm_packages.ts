/** roost on npm: a launcher, and for each platform an optional dependency that holds only the binary. */
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { VERSION } from "../../lib/protocol/version.ts";
import { copyInto, MANUAL, packFolder } from "./archive.ts";
import { PLATFORMS } from "./platforms.ts";

/** The name `roost` belongs to another project on npm. */
export const NPM_NAME = "roost-agents";

/** Makes the folder `STAGE/NAME/package` with its manifest. */
function stagePackage(stage: string, name: string, manifest: object): string {
  const folder = join(stage, name, "package");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), `${JSON.stringify({ name, version: VERSION, ...manifest }, null, 2)}\n`);
  return folder;
}

export function stagePlatformPackage(platform: string, binary: string, stage: string): string {
  const [os, cpu] = platform.split("-");
  const folder = stagePackage(stage, `${NPM_NAME}-${platform}`, {
    description: `roost's binary for ${platform}. Install ${NPM_NAME} instead`,
    os: [os],
    cpu: [cpu],
    ...os === "linux" && { libc: ["glibc"] },
    preferUnplugged: true,
  });
  cpSync(binary, join(folder, "bin/roost"));
  return folder;
}

export function stageLauncher(stage: string): string {
  const folder = stagePackage(stage, NPM_NAME, {
    description: "Run a fleet of coding agents, from a plan to verified, merged commits",
    bin: { roost: "bin/roost" },
    scripts: { postinstall: "node place_binary.cjs" },
    os: ["linux", "darwin"],
    optionalDependencies: Object.fromEntries(PLATFORMS.map((platform) => [`${NPM_NAME}-${platform}`, VERSION])),
    preferUnplugged: true,
  });
  copyInto(folder, [".tasks/package/npm/place_binary.cjs", ...MANUAL]);
  copyInto(join(folder, "bin"), [".tasks/package/npm/roost"]);
  return folder;
}

/** Packs a staged package under the name that `npm pack` would give it, and gives that file's path. */
export function writeNpmPackage(staged: string, folder: string): string {
  const tarball = join(folder, `${basename(dirname(staged))}-${VERSION}.tgz`);
  packFolder(staged, tarball);
  return tarball;
}

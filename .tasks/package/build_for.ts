import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { PROJECT, THIS_PLATFORM } from "./platforms.ts";
import { removeSignature } from "./remove_signature.ts";

/** Gives the path of roost's binary for a platform. That of this machine is `dist/roost`, which the tests have run. */
export function buildFor(platform: string, stage: string): string {
  if (platform === THIS_PLATFORM) return join(PROJECT, "dist/roost");
  // Bun's embedded paths hold the output's name, so every build has the same one.
  const binary = join(stage, `build-${platform}`, "roost");
  const flags = [`--target=bun-${platform}`, `--compile-executable-path=${runtimeFor(platform, stage)}`];
  execFileSync("sh", [".tasks/compile.sh", binary, ...flags], { cwd: PROJECT, stdio: ["ignore", "ignore", "inherit"] });
  if (platform === "darwin-x64") removeSignature(binary);
  return binary;
}

/** Unpacks Bun's own build for a platform. It comes from npm, at the version and with the hash that deno.lock pins. */
function runtimeFor(platform: string, stage: string): string {
  const name = `bun-${platform.replace("arm64", "aarch64")}`;
  const locked: Record<string, { integrity: string }> =
    JSON.parse(readFileSync(join(PROJECT, "deno.lock"), "utf8")).npm;
  const spec = Object.keys(locked).find((key) => key.startsWith(`@oven/${name}@`));
  if (!spec) throw new Error(`deno.lock has no @oven/${name}`);

  const cache = join(PROJECT, "dist/runtimes");
  const tarball = join(cache, `${spec.slice(1).replace(/[/@]/g, "-")}.tgz`);
  const isSound = (): boolean =>
    existsSync(tarball) && `sha512-${hash("sha512", readFileSync(tarball), "base64")}` === locked[spec]!.integrity;
  if (!isSound()) {
    mkdirSync(cache, { recursive: true });
    execFileSync("npm", ["pack", "--loglevel=error", spec], { cwd: cache, stdio: ["ignore", "ignore", "inherit"] });
    if (!isSound()) {
      rmSync(tarball, { force: true });
      throw new Error(`What npm gave for ${spec} does not have the hash that deno.lock pins`);
    }
  }
  const folder = join(stage, name);
  mkdirSync(folder);
  execFileSync("tar", ["-xzf", tarball, "-C", folder, "package/bin/bun"]);
  return join(folder, "package/bin/bun");
}

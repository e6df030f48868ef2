/**
 * `deno task package [FOLDER] [--only PLATFORM]…` writes each platform's archive and checksum to FOLDER or dist/, and the
 * npm packages to its `npm`. It publishes nothing.
 */
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";
import { parseArgs } from "node:util";
import { messageOf } from "../lib/protocol/errors.ts";
import { writeArchive } from "./package/archive.ts";
import { buildFor } from "./package/build_for.ts";
import { stageLauncher, stagePlatformPackage, writeNpmPackage } from "./package/npm_packages.ts";
import { PLATFORMS, PROJECT } from "./package/platforms.ts";

const stage = mkdtempSync(join(tmpdir(), "roost-package-"));
try {
  const { values, positionals } = parseArgs({
    options: { only: { type: "string", multiple: true } },
    allowPositionals: true,
  });
  const unknown = values.only?.find((name) => !PLATFORMS.includes(name));
  if (unknown !== undefined) throw new Error(`There is no platform "${unknown}". Choose from ${PLATFORMS.join(", ")}`);
  if (positionals.length > 1) throw new Error("Usage: deno task package [FOLDER] [--only PLATFORM]…");
  const folder = positionals[0] ? resolve(process.env.INIT_CWD ?? "", positionals[0]) : join(PROJECT, "dist");
  const npmFolder = join(folder, "npm");
  mkdirSync(npmFolder, { recursive: true });

  for (const platform of new Set(values.only ?? PLATFORMS)) {
    const binary = buildFor(platform, stage);
    console.log(writeArchive(platform, binary, folder, stage));
    console.log(writeNpmPackage(stagePlatformPackage(platform, binary, stage), npmFolder));
  }
  console.log(writeNpmPackage(stageLauncher(stage), npmFolder));
} catch (error) {
  console.error(`Cannot package roost: ${messageOf(error)}`);
  process.exitCode = 1;
} finally {
  rmSync(stage, { recursive: true });
}

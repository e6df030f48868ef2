/** Puts this platform's binary in the launcher's place, so that no call of `roost` waits for Node to start. */
const { chmodSync, copyFileSync, linkSync, renameSync, rmSync } = require("node:fs");
const { dirname, join } = require("node:path");
const process = require("node:process");
const { name, version, optionalDependencies } = require("./package.json");

function fail(message) {
  console.error(`roost: ${message}`);
  process.exit(1);
}

function findBinary() {
  const platform = `${process.platform}-${process.arch}`;
  const wanted = `${name}-${platform}`;
  if (!(wanted in optionalDependencies)) fail(`There is no build for ${platform}`);
  const advice = `Install ${wanted}@${version} beside ${name}, or install again without --omit=optional`;
  let manifest;
  try {
    manifest = require.resolve(`${wanted}/package.json`);
  } catch {
    fail(`The package ${wanted} is missing. ${advice}. On Linux it needs glibc`);
  }
  const found = require(manifest).version;
  if (found !== version) fail(`The package ${wanted} is version ${found}. ${advice}`);
  return join(dirname(manifest), "bin/roost");
}

/** Gives the path to run, which is the binary in its own package if the launcher's folder cannot be written. */
function placeBinary() {
  const binary = findBinary();
  const launcher = join(__dirname, "bin/roost");
  const draft = `${launcher}.${process.pid}`;
  try {
    try {
      linkSync(binary, draft);
    } catch {
      copyFileSync(binary, draft);
    }
    chmodSync(draft, 0o755);
    renameSync(draft, launcher);
    return launcher;
  } catch {
    return binary;
  } finally {
    // A rename between two links to one file leaves both, as when this runs a second time.
    rmSync(draft, { force: true });
  }
}

module.exports = { placeBinary };
if (require.main === module) placeBinary();

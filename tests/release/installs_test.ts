/** `deno task test:release` runs these. They take minutes, and fetch Bun's builds and roost's libraries from npm. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import process from "node:process";
import { NPM_NAME } from "../../.tasks/package/npm_packages.ts";
import { PLATFORMS, PROJECT, THIS_PLATFORM } from "../../.tasks/package/platforms.ts";
import { VERSION } from "../../lib/protocol/version.ts";
import { blocksOf, readPage } from "../docs/shown_commands.ts";
import { runFirstJob, succeed } from "../support/first_job.ts";
import { needingProgram } from "../support/needs.ts";
import { BINARY, worldTest } from "../support/world.ts";

/** ROOST_TESTS_PACKAGES names a folder that `deno task package` has filled already. */
const release = process.env.ROOST_TESTS_PACKAGES ?? packageAnew();
const archiveOf = (platform) => `${release}/roost-${VERSION}-${platform}.tar.gz`;
const tarballOf = (name) => `${release}/npm/${name}-${VERSION}.tgz`;
const digestOf = (path) => hash("sha256", readFileSync(path));

function packageAnew() {
  const folder = mkdtempSync(`${tmpdir()}/roost-release-`);
  addEventListener("unload", () => rmSync(folder, { recursive: true }));
  execFileSync(Deno.execPath(), ["run", "-A", `${PROJECT}/.tasks/package.ts`, folder], { stdio: "inherit" });
  return folder;
}

async function unpack(world, platform) {
  await succeed(world, ["tar", "-xzf", archiveOf(platform)]);
  return `${world.cwd}/roost-${VERSION}-${platform}`;
}

/** Gives the world a prefix to install in, whose `bin` comes first on its PATH. */
function usePrefix(world) {
  const prefix = `${world.folder}/my prefix`;
  world.env.PATH = `${prefix}/bin:${world.env.PATH}`;
  return prefix;
}

/** Runs the manual's block that has `part`, in a folder that holds all that `folder` does. */
function installAsShown(world, part, folder, env) {
  for (const name of readdirSync(folder)) symlinkSync(`${folder}/${name}`, `${world.cwd}/${name}`);
  const block = blocksOf(readPage("docs/installing.md"), "sh").find((block) => block.includes(part));
  const script = block.replaceAll("linux-x64", THIS_PLATFORM);
  const words = process.platform === "darwin" ? script.replace("sha256sum", "shasum -a 256") : script;
  return succeed(world, ["sh", "-ec", words], { env });
}

/** The load commands of a Mach-O file, by their kind. */
function loadCommands(file) {
  const commands = new Map();
  for (let at = 32, left = file.readUInt32LE(16); left-- > 0; at += file.readUInt32LE(at + 4)) {
    commands.set(file.readUInt32LE(at), at);
  }
  return commands;
}

/** Whether a Mach-O file is unsigned, or each of its pages has the hash that its signature gives. */
function signatureOf(file) {
  const command = loadCommands(file).get(0x1d);
  if (command === undefined) return "none";
  const start = file.readUInt32LE(command + 8);
  const directory = file.subarray(start + file.readUInt32BE(start + 16));
  const [hashes, pages, limit] = [16, 28, 32].map((at) => directory.readUInt32BE(at));
  const size = 2 ** directory[39];
  const isRight = (_, page) =>
    hash("sha256", file.subarray(page * size, Math.min((page + 1) * size, limit))) ===
      directory.toString("hex", hashes + page * 32, hashes + (page + 1) * 32);
  return pages > 0 && Array.from({ length: pages }).every(isRight) ? "sound" : "wrong";
}

worldTest("each archive matches its checksum and holds a program for its own platform", async (world) => {
  const found = {};
  for (const platform of PLATFORMS) {
    assert.ok(readFileSync(`${archiveOf(platform)}.sha256`, "utf8").startsWith(digestOf(archiveOf(platform))));
    const folder = await unpack(world, platform);
    assert.deepEqual(readdirSync(folder).sort(), ["CHANGELOG.md", "README.md", "docs", "install.sh", "roost"]);
    const file = readFileSync(`${folder}/roost`);
    found[platform] = platform.startsWith("linux")
      ? [file.toString("latin1", 1, 4), file.readUInt16LE(18)]
      : [file.readUInt32LE(0), file.readUInt32LE(4), signatureOf(file)];
  }
  assert.deepEqual(found, {
    "linux-x64": ["ELF", 62],
    "linux-arm64": ["ELF", 183],
    "darwin-x64": [0xfeedfacf, 0x01000007, "none"],
    "darwin-arm64": [0xfeedfacf, 0x0100000c, "sound"],
  });
});

needingProgram("qemu-aarch64", "sudo apt-get install qemu-user libc6-arm64-cross", () => {
  worldTest("under emulation, the build for Linux on arm64 serves a board and calls it", async (world) => {
    world.program = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", `${await unpack(world, "linux-arm64")}/roost`];
    world.env.ROOST_AUTOSTART = "0";
    const daemon = world.start("serve");
    await new Promise((resolve) => daemon.child.stdout.once("data", resolve).once("end", resolve));
    assert.equal(await world.ok("task", "add", "Emulated"), "1");
    await world.ok("task", "done", 1, "--result", "on arm64");
    assert.equal((await world.json("task", "show", 1)).result, "on arm64");
  });
});

worldTest("the README's first job runs from the archive", async (world) => {
  const folder = `${world.cwd}/roost-${VERSION}-${THIS_PLATFORM}`;
  await installAsShown(world, "install.sh", release, { PREFIX: usePrefix(world) });
  const readme = readFileSync(`${folder}/README.md`, "utf8");
  rmSync(folder, { recursive: true });
  await runFirstJob(world, readme);
});

/** A registry on loopback that has roost's five packages and no other. `fetched` lists the tarballs that it sent. */
function serveRegistry() {
  const fetched = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const { origin, pathname } = new URL(request.url);
    const [, name, file] = pathname.split("/");
    if (!name.startsWith(NPM_NAME)) return new Response("{}", { status: 404 });
    if (file) return fetched.push(name) && new Response(readFileSync(tarballOf(name)));
    const manifest = JSON.parse(execFileSync("tar", ["-xzOf", tarballOf(name), "package/package.json"]));
    const versions = { [VERSION]: { ...manifest, dist: { tarball: `${origin}/${name}/${name}.tgz` } } };
    return Response.json({ name, "dist-tags": { latest: VERSION }, versions });
  });
  return { url: `http://127.0.0.1:${server.addr.port}`, fetched, [Symbol.asyncDispose]: () => server.shutdown() };
}

function npmSettings(world, prefix) {
  const settings = { prefix, cache: `${world.folder}/npm-cache`, audit: "false", update_notifier: "false" };
  return Object.fromEntries(Object.entries(settings).map(([name, value]) => [`npm_config_${name}`, value]));
}

worldTest("the README's first job runs from the packed npm packages, as the binary itself", async (world) => {
  const prefix = usePrefix(world);
  await installAsShown(world, "npm install", `${release}/npm`, npmSettings(world, prefix));
  assert.equal(digestOf(realpathSync(`${prefix}/bin/roost`)), digestOf(BINARY));
  await runFirstJob(world, readFileSync(`${prefix}/lib/node_modules/${NPM_NAME}/README.md`, "utf8"));
});

worldTest("from a registry npm takes this platform's package alone, and it needs no install script", async (world) => {
  await using registry = serveRegistry();
  const prefix = usePrefix(world);
  const flags = ["--global", "--registry", registry.url, "--noproxy", "127.0.0.1", "--ignore-scripts"];
  await succeed(world, ["npm", "install", ...flags, NPM_NAME], { env: npmSettings(world, prefix) });
  assert.deepEqual(registry.fetched.sort(), [NPM_NAME, `${NPM_NAME}-${THIS_PLATFORM}`]);
  assert.equal(await succeed(world, ["sh", "-c", "roost task add 'Two words'"]), "1\n");
  assert.equal(digestOf(realpathSync(`${prefix}/bin/roost`)), digestOf(BINARY));
});

worldTest("the README's first job runs from a clone of the last commit", async (world) => {
  const clone = `${world.folder}/clone`;
  await succeed(world, ["git", "clone", "-q", `file://${PROJECT}`, clone]);
  const install = /^(npx .* task install)\b/m.exec(readPage("README.md"))[1];
  await succeed(world, ["sh", "-c", install], { cwd: clone, env: { PREFIX: usePrefix(world) } });
  const readme = readFileSync(`${clone}/README.md`, "utf8");
  rmSync(clone, { recursive: true });
  await runFirstJob(world, readme);
});

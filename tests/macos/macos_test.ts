/** The macOS branches, in a binary that takes Linux for macOS. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { needingProgram } from "../support/needs.ts";
import { appears, awaitFile, checkoutOf, repositoryTest, script } from "../support/repository_world.ts";
import { until } from "../support/until.ts";

const path = (name) => fileURLToPath(new URL(name, import.meta.url));
let binary;

function build() {
  const folder = mkdtempSync(join(tmpdir(), "roost-fake-mac-"));
  globalThis.addEventListener("unload", () => rmSync(folder, { recursive: true }));
  const flags = ["--compile", "--format=esm", "--splitting", "--no-compile-autoload-dotenv"];
  execFileSync(path("../../node_modules/bun/bin/bun.exe"), [
    ...["build", ...flags, '--define=process.platform="darwin"', path("fake_main.ts"), "--outfile", `${folder}/roost`],
  ]);
  return `${folder}/roost`;
}

/** The process that adopts orphans here. */
function init() {
  const orphan = execFileSync("sh", ["-c", "sleep 60 >/dev/null 2>&1 & echo $!"], { encoding: "utf8" }).trim();
  const parent = execFileSync("ps", ["-o", "ppid=", "-p", orphan], { encoding: "utf8" }).trim();
  process.kill(Number(orphan));
  return parent;
}

/** @param body Is also given `calls`, which lists the faked calls so far that match a pattern. */
function macTest(name, body) {
  if (process.platform !== "linux") return;
  needingProgram(
    "lsof",
    "sudo apt-get install lsof procps",
    () =>
      repositoryTest(`on a faked macOS, ${name}`, (world, repo, shared) => {
        const log = join(world.folder, "calls");
        writeFileSync(log, "");
        world.program = [binary ??= build()];
        Object.assign(world.env, { FAKE_MAC_CALLS: log, FAKE_MAC_INIT: init() });
        const calls = (pattern) => readFileSync(log, "utf8").split("\n").filter((line) => pattern.test(line));
        return body(world, { repo, shared, calls });
      }),
  );
}

/** A shell line that leaves a `/bin/sh` behind, with no parent, session or output of the caller's. */
const stray = (name) =>
  `(setsid sh -c 'echo $$ > "$SHARED/${name}.new"; mv "$SHARED/${name}.new" "$SHARED/${name}"; while :; do sleep 1; done' ` +
  `>/dev/null 2>&1 &); ${awaitFile(name)}`;

macTest("a scan for a session's processes is one call of ps", async (world, { calls }) => {
  const bystanders = Array.from({ length: 30 }, () => world.spawn(["sleep", "600"]).pid);
  const id = await world.ok("run", "--", "sleep", "600");
  await world.ok("stop", id);
  await until("it has stopped", async () => (await world.json("ps"))[0].state === "stopped");
  assert.ok(calls(/ps -axE/).length > 0);
  assert.deepEqual(calls(new RegExp(`-p (${bystanders.join("|")}) `)), []);
  assert.ok(bystanders.every((pid) => world.isRunning(pid)));
});

macTest("a command's output comes whole through an anonymous pipe, whose end is seen", async (world) => {
  await world.ok("task", "add", "Talk");
  await world.ok("work", ...script("seq 100000; echo oops > /dev/stderr; readlink /proc/$$/fd/1 /proc/$$/fd/2"));
  assert.match((await world.json("task", "show", 1)).result, /\n100000\npipe:\[\d+\]\npipe:\[\d+\]$/);
  assert.match(await world.ok("task", "log", 1), /^oops$/m);
});

macTest("a system program that left its session is ended with its attempt or its check", async (world, { shared }) => {
  await world.ok("task", "add", "Serve");
  const isGone = (name) => `! ps -o state= -p "$(cat "$SHARED/${name}")" | grep -v Z`;
  const work = world.start(
    ...["work", "--merge", "--verify", `${isGone("workers")} || exit 1; ${stray("checks")}`],
    ...script(`${stray("workers")}; ${awaitFile("go")}; touch made`),
  );
  await appears(shared, "workers");
  // These are the user's: a program in the checkout that shows its environment, and a system program elsewhere.
  const { cwd } = await checkoutOf(world, 1);
  const editor =
    `(setsid "${Deno.execPath()}" eval 'setInterval(() => {}, 1000)' >/dev/null 2>&1 & echo $! > "$SHARED/editor")`;
  await world.spawn(["sh", "-c", `${editor}; cd /; ${stray("elsewhere")}`], { cwd }).ended;
  shared.write({ go: "" });
  assert.equal((await work.ended).code, 0, work.stdout + work.stderr);
  const isRunning = (name) => world.isRunning(Number(shared.read(name)));
  assert.deepEqual(["workers", "checks", "editor", "elsewhere"].map(isRunning), [false, false, true, true]);
});

macTest(
  "the drive's cache is flushed before a change is acknowledged, and not for a read",
  async (world, { calls }) => {
    await world.ok("task", "add", "First");
    const flushes = () => calls(/F_FULLFSYNC .*roost\.db-wal$/).length;
    const before = flushes();
    await world.ok("task", "add", "Second");
    const after = flushes();
    assert.ok(after > before);
    for (let read = 0; read < 20; read++) await world.ok("task", "list");
    assert.ok(flushes() < after + 20);
  },
);

macTest("a task lands through the sandbox, inside which ps cannot run", async (world, { repo, shared }) => {
  const profiles = join(shared.cwd, "profiles");
  const tool = `#!/bin/sh\necho "$2" >> "${profiles}"; shift 2; FAKE_MAC_SANDBOX=1 exec "$@"\n`;
  shared.write({ "bin/sandbox-exec": tool }, 0o755);
  world.env.PATH = `${shared.cwd}/bin:${world.env.PATH}`;
  await world.ok("task", "add", "Confined");
  const isConfined = 'test -n "$FAKE_MAC_SANDBOX"';
  await world.ok(
    ...["work", "--sandbox", "--merge", "--setup", isConfined, "--verify", `${isConfined} && test -f made`],
    ...script(`${isConfined} && roost task note 1 Inside && touch made`),
  );
  assert.ok(existsSync(join(repo.cwd, "made")));
  assert.match(
    readFileSync(profiles, "utf8"),
    /\(deny file-write\*\)[^]*\(allow file-read\* file-write\* \(subpath ".*worktrees/,
  );
});

macTest("an agent's own sandbox is switched off inside roost's, and only there", async (world, { shared }) => {
  shared.write({ "bin/sandbox-exec": '#!/bin/sh\nshift 2; exec "$@"\n' }, 0o755);
  shared.write({ "bin/codex-acp": '#!/bin/sh\necho "mode $INITIAL_AGENT_MODE" >&2; exit 1\n' }, 0o755);
  shared.write({ "codex/config.toml": 'sandbox_mode = "workspace-write"' });
  const env = { PATH: `${shared.cwd}/bin:${world.env.PATH}`, HOME: shared.cwd, CODEX_HOME: `${shared.cwd}/codex` };
  await world.ok("task", "add", "Any");
  const said = async (...flags) => (await world.run("work", "--agent", "codex", ...flags, { env })).stdout;
  assert.match(await said(), /mode agent-full-access/);
  assert.match(await said("--no-sandbox"), /mode workspace-write/);
});

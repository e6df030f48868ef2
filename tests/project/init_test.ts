import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { draftProject } from "../../lib/ui/app/project/draft_project.ts";
import { parseProject } from "../../lib/ui/app/project/parse_project.ts";
import { useModel } from "../support/model/agent_world.ts";
import { repositoryTest, workTask } from "../support/repository_world.ts";
import { Checkout } from "../support/scratch_repository.ts";
import { worldTest } from "../support/world.ts";

const manifest = (more = {}) => ({ "package.json": JSON.stringify({ scripts: { test: "node --test" }, ...more }) });
const PROJECT = '[project]\nname = "x"\n';

const LAYOUTS = [
  [{ ...manifest(), "package-lock.json": "" }, "npm ci", "npm test"],
  [{ "package.json": `\ufeff${manifest()["package.json"]}` }, "npm install --no-package-lock", "npm test"],
  [manifest({ scripts: { test: 'echo "Error: no test specified" && exit 1' } }), "npm install --no-package-lock"],
  [{ ...manifest({ scripts: { test: "react-scripts test" } }), "package-lock.json": "" }, "npm ci", "CI=true npm test"],
  [
    { ...manifest({ scripts: {}, workspaces: ["a"] }), "package-lock.json": "" },
    "npm ci",
    "npm test --workspaces --if-present",
  ],
  [{ ...manifest(), "pnpm-lock.yaml": "", "package-lock.json": "" }, "pnpm install --frozen-lockfile", "pnpm test"],
  [{ ...manifest(), "yarn.lock": "# yarn lockfile v1" }, "yarn install --frozen-lockfile", "yarn test"],
  [{ ...manifest({ packageManager: "yarn@4.1.0" }), "yarn.lock": "" }, "yarn install --immutable", "yarn test"],
  [
    { ...manifest({ scripts: {}, workspaces: ["a"] }), "yarn.lock": "" },
    "yarn install --frozen-lockfile",
    "npm test --workspaces --if-present",
  ],
  [{ ...manifest(), "bun.lock": "" }, "bun install --frozen-lockfile", "bun run test"],
  [{ "package.json": "{}", "bun.lockb": "", "a.test.ts": "" }, "bun install --frozen-lockfile", "bun test"],
  [{ "deno.jsonc": '// Ours\n{"tasks": {"test": "x",}}', "deno.lock": "" }, "deno install --frozen", "deno task test"],
  [{ "Cargo.toml": '[workspace]\nmembers = ["a"]' }, "cargo fetch", "cargo test --workspace"],
  [{ "go.mod": "", Makefile: "test:\n\tgo test" }, "go mod download", "go test ./..."],
  [
    { "pyproject.toml": `${PROJECT}[dependency-groups]\ndev = ["pytest>=8"]`, "uv.lock": "" },
    "uv sync --locked",
    "uv run python -m pytest",
  ],
  [
    { "pyproject.toml": `${PROJECT}[project.optional-dependencies]\ntest = ["pytest"]` },
    "uv sync --extra test",
    "uv run --extra test python -m pytest",
  ],
  [{ "pyproject.toml": PROJECT, "poetry.lock": "" }],
  [{ Makefile: "test := 1\ninstall:\nall check: a.o\r\n\t./run test:\n" }, undefined, "make check"],
  [{ ...manifest(), "package-lock.json": "", "Cargo.toml": "" }, "npm ci && cargo fetch", "npm test && cargo test"],
  [{ "package.json": "{ broken", "Cargo.toml/x": "" }, "npm install --no-package-lock && cargo fetch", "cargo test"],
];

Deno.test("init finds the commands of each layout, and its examples are valid keys", () => {
  for (const [files, setup, verify] of LAYOUTS) {
    const top = mkdtempSync(join(tmpdir(), "roost-init-"));
    try {
      new Checkout(top).write(files);
      const { text, remarks } = draftProject(top, []);
      const { flags } = parseProject(top, text);
      assert.deepEqual([flags.setup, flags.verify], [setup, verify]);
      assert.equal(remarks.some((remark) => remark.startsWith("No test command")), verify === undefined);
      assert.equal(parseProject(top, text.replace(/^# (?=\w+ = )/gm, "")).flags.merge, true);
    } finally {
      rmSync(top, { recursive: true });
    }
  }
});

repositoryTest("after init, work needs no flags, and init replaces nothing", async (world, repo, shared) => {
  shared.write({ "codex-acp": "#!/bin/sh\n", make: '#!/bin/sh\ntest "$1" = test -a -e proof\n' }, 0o755);
  world.env.PATH = `${shared.cwd}:/usr/bin:/bin`;
  repo.commit({ Makefile: "test:\n", "deep/file": "" }, "Add tests");
  const { path, settings } = await world.json("init", { cwd: join(repo.cwd, "deep") });
  assert.deepEqual([path, settings.verify], [join(repo.cwd, "roost.toml"), "make test"]);
  assert.match(readFileSync(path, "utf8"), /codex/);
  assert.equal((await workTask(world, "touch other")).state, "failed");
  assert.equal((await workTask(world, "touch proof")).state, "done");

  repo.write({ "roost.toml": "jobs = 7" });
  const { code, stderr } = await world.run("init");
  assert.deepEqual([code, /roost trust/.test(stderr), readFileSync(path, "utf8")], [4, true, "jobs = 7"]);
  assert.equal((await world.run("work", "--", "true")).code, 7);
});

repositoryTest("with pi installed, init and a bare work bring a task to review", async (world, repo) => {
  await using _model = useModel(
    world,
    ({ results }) => [{ shell: "touch proof" }, { tool: "task_done", args: { id: 1 } }][results.length],
  );
  repo.commit({ "deno.json": JSON.stringify({ tasks: { test: "cat proof" } }) }, "Add tests");
  assert.match(await world.ok("init"), /agent = "pi"/);
  await world.ok("task", "add", "Feature");
  await world.ok("work");
  const { state, agent, reason } = await world.json("task", "show", 1);
  assert.deepEqual([state, agent, reason], ["review", "pi", null]);
  assert.match(await world.ok("task", "log", 1), /cat proof/);
});

worldTest("outside a repository, init and trust say so", async (world) => {
  for (const name of ["init", "trust"]) assert.match((await world.run(name)).stderr, /not in one/);
});

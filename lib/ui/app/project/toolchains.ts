/** Tells from a project's files how it is set up and tested. It runs nothing. */
import { parse as parseJsonc } from "jsonc-parser";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { parse as parseToml } from "smol-toml";

export interface Toolchain {
  /** The program that its commands run. */
  program: string;
  setup?: string;
  verify?: string;
  /** The untracked folders that are slow to make again. */
  cache: string[];
}

/** The files at the top of a checkout. */
class Files {
  readonly #names: Set<string>;

  constructor(private readonly top: string) {
    this.#names = new Set(readdirSync(top));
  }

  /** The first of these that is there. */
  find(...names: string[]): string | undefined {
    return names.find((name) => this.#names.has(name));
  }

  hasAny(pattern: RegExp): boolean {
    return [...this.#names].some((name) => pattern.test(name));
  }

  text(name: string | undefined): string {
    const path = `${this.top}/${name}`;
    const isFile = name !== undefined && statSync(path, { throwIfNoEntry: false })?.isFile();
    return isFile ? new TextDecoder().decode(readFileSync(path)) : "";
  }

  /** Empty for a file that is missing or broken, since its tool will say more about that than roost could. */
  data<Shape>(name: string | undefined): Partial<Shape> {
    try {
      return (name?.endsWith(".toml") ? parseToml(this.text(name)) : parseJsonc(this.text(name))) ?? {};
    } catch {
      return {};
    }
  }
}

interface PackageJson {
  packageManager: string;
  scripts: Record<string, string>;
  workspaces: unknown;
  dependencies: object;
  devDependencies: object;
}

/** In the order of belief, for a project that has several. */
const LOCK_FILES = {
  pnpm: ["pnpm-lock.yaml"],
  bun: ["bun.lock", "bun.lockb"],
  yarn: ["yarn.lock"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};
type Manager = keyof typeof LOCK_FILES;
const MANAGERS = Object.keys(LOCK_FILES) as Manager[];

function managerOf(files: Files, { packageManager }: Partial<PackageJson>): Manager | undefined {
  return MANAGERS.find((name) => String(packageManager).startsWith(`${name}@`)) ??
    MANAGERS.find((name) => files.find(...LOCK_FILES[name])) ??
    (files.find("pnpm-workspace.yaml") ? "pnpm" : files.find("bunfig.toml") ? "bun" : undefined);
}

function node(files: Files): Toolchain | undefined {
  if (!files.find("package.json")) return undefined;
  const manifest = files.data<PackageJson>("package.json");
  const named = managerOf(files, manifest);
  if (!named && files.find("deno.json", "deno.jsonc", "deno.lock")) return undefined;
  const program = named ?? "npm";
  const isLocked = files.find(...LOCK_FILES[program]) !== undefined;
  const isModernYarn = /^yarn@(?!1\.)/.test(String(manifest.packageManager)) || files.find(".yarnrc.yml") ||
    /^__metadata:/m.test(files.text("yarn.lock"));
  const setup = {
    npm: isLocked ? "npm ci" : "npm install --no-package-lock",
    pnpm: `pnpm install ${isLocked ? "--frozen-lockfile" : "--no-frozen-lockfile"}`,
    yarn: `yarn install${!isLocked ? "" : isModernYarn ? " --immutable" : " --frozen-lockfile"}`,
    bun: `bun install${isLocked ? " --frozen-lockfile" : ""}`,
  }[program];

  const script = manifest.scripts?.test;
  // `npm init` writes a test script that only fails.
  const hasTests = typeof script === "string" && script.trim() !== "" && !script.includes("no test specified");
  const isWorkspace = manifest.workspaces !== undefined || files.find("pnpm-workspace.yaml") !== undefined;
  const withNpm = "npm test --workspaces --if-present";
  const ofWorkspaces = {
    npm: withNpm,
    pnpm: "pnpm --recursive --if-present test",
    // Yarn 1 fails at the first workspace that has no such script.
    yarn: isModernYarn ? "yarn workspaces foreach --all run test" : withNpm,
    bun: "bun run --filter '*' test",
  }[program];
  const ofRoot = program === "bun" ? "bun run test" : `${program} test`;
  const builtIn = program === "bun" && files.hasAny(/^tests?$|[._](test|spec)\.[jt]sx?$/) ? "bun test" : undefined;
  // Without CI, these wait for changes to the files and never end.
  const watches = hasTests && /\b(react-scripts|craco) test\b/.test(script);
  const verify = hasTests ? `${watches ? "CI=true " : ""}${ofRoot}` : isWorkspace ? ofWorkspaces : builtIn;
  // `npm ci` begins by deleting node_modules.
  return { program, setup, verify, cache: setup === "npm ci" ? [] : ["node_modules"] };
}

function deno(files: Files): Toolchain | undefined {
  const config = files.find("deno.json", "deno.jsonc");
  if (!config && !files.find("deno.lock")) return undefined;
  const { tasks, nodeModulesDir } = files.data<{ tasks: { test?: unknown }; nodeModulesDir: unknown }>(config);
  const hasTask = tasks?.test ?? files.data<PackageJson>("package.json").scripts?.test;
  return {
    program: "deno",
    setup: `deno install${files.find("deno.lock") ? " --frozen" : ""}`,
    verify: hasTask ? "deno task test" : "deno test -A --permit-no-files",
    cache: nodeModulesDir || files.find("package.json") ? ["node_modules"] : [],
  };
}

function cargo(files: Files): Toolchain | undefined {
  if (!files.find("Cargo.toml")) return undefined;
  const { workspace } = files.data<{ workspace: { "default-members"?: unknown } }>("Cargo.toml");
  const verify = `cargo test${workspace && !workspace["default-members"] ? " --workspace" : ""}`;
  return { program: "cargo", setup: "cargo fetch", verify, cache: ["/target"] };
}

function go(files: Files): Toolchain | undefined {
  if (!files.find("go.mod", "go.work")) return undefined;
  // At the top of a workspace, `./...` leaves out the other modules.
  const verify = files.find("go.work") ? "go test $(go list -m -f '{{.Path}}/...')" : "go test ./...";
  return { program: "go", setup: files.find("vendor") ? undefined : "go mod download", verify, cache: [] };
}

interface PyProject {
  project: { dependencies?: unknown; "optional-dependencies"?: Record<string, unknown> };
  "dependency-groups": Record<string, unknown>;
  tool: { uv?: { "dev-dependencies"?: unknown }; pytest?: unknown };
}

function uv(files: Files): Toolchain | undefined {
  const { project, tool, "dependency-groups": groups = {} } = files.data<PyProject>("pyproject.toml");
  const isLocked = files.find("uv.lock") !== undefined;
  const isAnothers = files.find("poetry.lock", "pdm.lock", "Pipfile") !== undefined;
  if (!isLocked && !tool?.uv && (!project || isAnothers)) return undefined;
  const hasPytest = (needs: unknown): boolean => /"pytest\b/i.test(JSON.stringify(needs) ?? "");
  const optionFor = (flag: string, table: Record<string, unknown> = {}): string | undefined => {
    const name = Object.keys(table).find((name) => /^[\w.-]+$/.test(name) && hasPytest(table[name]));
    return name && ` ${flag} ${name}`;
  };
  const option = hasPytest([project?.dependencies, groups.dev, tool?.uv?.["dev-dependencies"]])
    ? ""
    : optionFor("--group", groups) ?? optionFor("--extra", project?.["optional-dependencies"]);
  // pytest runs the tests that are written for unittest too.
  const hasTests = tool?.pytest !== undefined || files.hasAny(/^(tests?|pytest\.ini|conftest\.py|test_.*\.py)$/);
  const run = option ?? (hasTests ? " --with pytest" : undefined);
  return {
    program: "uv",
    setup: `uv sync${isLocked ? " --locked" : ""}${option ?? ""}`,
    verify: run === undefined ? undefined : `uv run${run} python -m pytest`,
    // A virtual environment holds its own path, so it cannot move with a reused checkout.
    cache: [],
  };
}

function make(files: Files): Toolchain | undefined {
  const text = files.text(files.find("GNUmakefile", "makefile", "Makefile"));
  const targets = [...text.matchAll(/^([^\s:=#.][^:=#\n]*)::?(?![:=])/gm)].flatMap(([, names]) => names!.split(/\s+/));
  const commandFor = (...names: string[]): string | undefined => {
    const target = names.find((name) => targets.includes(name));
    return target && `make ${target}`;
  };
  // `make install` is left alone, since it mostly writes outside the project.
  const [setup, verify] = [commandFor("setup", "deps", "bootstrap"), commandFor("test", "check", "tests")];
  return setup || verify ? { program: "make", setup, verify, cache: [] } : undefined;
}

/** The toolchains of the project at `top`. A Makefile gives only the commands that no other does. */
export function findToolchains(top: string): Toolchain[] {
  const files = new Files(top);
  const found = [node, deno, cargo, go, uv].flatMap((find) => find(files) ?? []);
  const made = make(files);
  const setup = found.length > 0 ? undefined : made?.setup;
  const verify = found.some(({ verify }) => verify) ? undefined : made?.verify;
  return made && (setup || verify) ? [...found, { ...made, setup, verify }] : found;
}

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

/** Keeps git from reading the config of whoever runs the tests. */
export const NO_GIT_CONFIG = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };

/** A folder in a git checkout, to act in as a user or a worker would. */
export class Checkout {
  readonly env = { PATH: process.env.PATH, ...NO_GIT_CONFIG };
  constructor(readonly cwd: string) {}

  git(...args: string[]) {
    return execFileSync("git", args, { cwd: this.cwd, env: this.env, encoding: "utf8", stdio: "pipe" }).trimEnd();
  }
  write(files: Record<string, string>, mode?: number) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.cwd, name)), { recursive: true });
      writeFileSync(join(this.cwd, name), text, { mode });
    }
  }
  read(name: string) {
    return readFileSync(join(this.cwd, name), "utf8");
  }
  commit(files: Record<string, string>, message = "By hand") {
    this.write(files);
    this.git("add", "-A");
    this.git("commit", "-qm", message);
    return this.git("rev-parse", "HEAD");
  }
  branches() {
    return this.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split("\n");
  }
  /** The refs that are no branch: roost's hidden ones, the stash and the tags. */
  otherRefs() {
    return this.git("for-each-ref", "--format=%(refname)").split("\n").filter((ref) => !ref.startsWith("refs/heads/"));
  }
}

/** A repository on `main`, at a path with spaces, that is deleted at the end of its `using` block. */
export class ScratchRepository extends Checkout {
  readonly root: string;

  constructor(files: Record<string, string> | null = { "a.txt": "one\n" }) {
    const root = realpathSync(mkdtempSync(join(tmpdir(), "roost git ")));
    super(join(root, "my repo"));
    this.root = root;
    mkdirSync(this.cwd);
    this.git("init", "-qb", "main");
    this.git("config", "user.name", "Test");
    this.git("config", "user.email", "test@example.invalid");
    if (files) this.commit(files, "Start");
  }

  [Symbol.dispose]() {
    rmSync(this.root, { recursive: true, force: true });
  }
}

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Rig } from "../rig.ts";
import type { Plan } from "./plan.ts";

/** Fails if two tasks hold one seat. A seat is a file named `SEAT.TASK`. */
const SEATS_ARE_SINGLE = `! ls seats | cut -d. -f1 | uniq -d | grep .`;

/** Like an agent, it gives up a seat that it finds taken. */
const AGENT = `
read seconds seat < "$PLAN/$1"
sleep "$seconds"
echo "$1" > "parts/$1"
if [ -n "$seat" ]; then
  rm -f "seats/$seat.$1"
  ls seats | grep -q "^$seat[.]" || echo "$1" > "seats/$seat.$1"
fi
git add --all && git commit --quiet --message "Make $1"`;

/** The name by which an agent finds its task in any tool's prompt. */
export const partOf = (index: number): string => `part${index + 1}x`;

/** A git repository in a rig's folder, with the agent and the verify command of a plan. Every tool gets the same. */
export class Project {
  /** A script that does the task whose name is its argument, and commits it. */
  readonly agent: string;
  /** A shell line. */
  readonly verify: string;

  /** @param files How many other files the repository has. */
  constructor(private readonly rig: Rig, readonly plan: Plan, files: number = 0) {
    const user = join(rig.folder, "user");
    Object.assign(rig.env, { HOME: user, PLAN: join(rig.folder, "plan"), DO_NOT_TRACK: "1" });
    delete rig.env.XDG_CONFIG_HOME;
    this.write(join(user, ".gitconfig"), "[user]\nname = bench\nemail = bench@localhost\n[gc]\nauto = 0\n");
    this.agent = this.script("agent", AGENT);
    this.verify = `sleep ${plan.verifyMs / 1000}; ${SEATS_ARE_SINGLE}`;
    plan.tasks.forEach(({ agentMs, seat = "" }, index) =>
      this.write(join(rig.env.PLAN!, partOf(index)), `${agentMs / 1000} ${seat}\n`)
    );
    for (const name of ["parts/README", "seats/README"]) this.write(join(rig.cwd, name), "\n");
    for (let file = 0; file < files; file++) this.write(join(rig.cwd, `src/${file % 500}/${file}.txt`), `${file}\n`);
    rig.exec(["git", "init", "--quiet", "--template="]);
    rig.exec(["git", "symbolic-ref", "HEAD", "refs/heads/main"]);
    this.commit();
  }

  write(path: string, text: string, mode: number = 0o644): void {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode });
  }

  /** Writes a shell script into a folder that comes first on the PATH, and gives its path. */
  script(name: string, lines: string): string {
    const bin = join(this.rig.folder, "bin");
    if (!this.rig.env.PATH!.startsWith(bin)) this.rig.env.PATH = `${bin}:${this.rig.env.PATH}`;
    this.write(join(bin, name), `#!/bin/sh\n${lines}\n`, 0o755);
    return join(bin, name);
  }

  commit(): void {
    this.rig.exec(["git", "add", "--all"]);
    this.rig.exec(["git", "commit", "--quiet", "--message", "Start"]);
  }

  /**
   * How many of the commits that the base has passed through fail verify.
   *
   * @throws Unless every task's file is on the base: a tool that skips work must not pass for a quick one.
   */
  redCommits(): number {
    const lines = (...args: string[]): string[] => this.rig.exec(["git", ...args]).stdout.split("\n").filter(Boolean);
    const parts = new Set(lines("ls-tree", "--name-only", "main:parts"));
    const missing = this.plan.tasks.map((_, index) => partOf(index)).filter((part) => !parts.has(part));
    if (missing.length > 0) throw new Error(`These tasks were not merged: ${missing.join(", ")}`);
    return lines("rev-list", "--first-parent", "main").filter((commit) => {
      const seats = lines("ls-tree", "--name-only", `${commit}:seats`).map((name) => name.split(".")[0]);
      return new Set(seats).size < seats.length;
    }).length;
  }
}

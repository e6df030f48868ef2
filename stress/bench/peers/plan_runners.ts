/** Tools that take a plan to merged code. They have no gate, so their agent runs verify itself. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { exists } from "../../../lib/platform/home.ts";
import { partOf, type Project } from "../plans/project.ts";
import type { Rig } from "../rig.ts";
import { PACKAGES, type Peer } from "./peer.ts";

export interface PlanRunner extends Peer {
  /** Prepares the project, and gives the command that works its plan. Prerequisites are left out. */
  prepare(rig: Rig, project: Project): string[];
}

function npmPeer(name: string, npmName: string): Peer {
  const file = `${PACKAGES}/${npmName}/package.json`;
  const version = (): string | undefined =>
    exists(file) ? `${name} ${JSON.parse(readFileSync(file, "utf8")).version}` : undefined;
  return { name, version, install: "deno task bench:peers" };
}

/** Writes a `claude` that finds its task in `prompt`, a shell line, and ends by printing `lastLine`. */
function writeClaude(project: Project, prompt: string, lastLine: string): void {
  project.script(
    "claude",
    `[ "$1" = --version ] && echo "2.0.0 (Claude Code)" && exit
"${project.agent}" "$(${prompt} | sed -n 's/.*Make \\(part[0-9]*x\\).*/\\1/p' | head -n 1)" >&2
(${project.verify}) >&2
echo '${lastLine}'`,
  );
}

export const RALPHY: PlanRunner = {
  ...npmPeer("ralphy", "ralphy-cli"),
  prepare(rig, project) {
    const { tasks, workers } = project.plan;
    writeClaude(project, `echo "$*"`, `{"type":"result","result":"Done"}`);
    // It runs tasks side by side only if they share a group.
    const entries = tasks.map((_, index) => `  - title: Make ${partOf(index)}\n    parallel_group: 1\n`);
    project.write(join(rig.cwd, "tasks.yaml"), `tasks:\n${entries.join("")}`);
    project.commit();
    const program = `${PACKAGES}/ralphy-cli/dist/ralphy-${process.platform}-${process.arch}`;
    return [program, "--parallel", "--max-parallel", String(workers), "--yaml", "tasks.yaml"];
  },
};

export const RALPH_TUI: PlanRunner = {
  ...npmPeer("ralph-tui", "ralph-tui"),
  prepare(rig, project) {
    const { tasks, workers } = project.plan;
    writeClaude(project, "cat", "<promise>COMPLETE</promise>");
    const userStories = tasks.map((_, index) => ({
      id: `US-${index + 1}`,
      title: `Make ${partOf(index)}`,
      priority: 1,
      passes: false,
    }));
    project.write(join(rig.cwd, "prd.json"), JSON.stringify({ name: "Plan", userStories }));
    // It rewrites its config as it starts, and then refuses a working tree that is not clean.
    project.write(join(rig.cwd, ".gitignore"), ".ralph-tui/\n");
    project.write(join(rig.cwd, ".ralph-tui/config.toml"), `autoCommit = true\n`);
    project.commit();
    return [
      ...[process.execPath, `${PACKAGES}/ralph-tui/dist/cli.js`, "run", "--prd", "prd.json", "--headless"],
      ...["--no-setup", "--parallel", String(workers), "--direct-merge", "--iterations", "0"],
    ];
  },
};

export const PLAN_RUNNERS: PlanRunner[] = [RALPHY, RALPH_TUI];

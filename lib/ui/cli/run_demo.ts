import { spawn } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import process from "node:process";
import { findProgram } from "../../platform/find_program.ts";
import { ScratchHome } from "../../platform/scratch_home.ts";
import { selfCommand } from "../../platform/self.ts";
import { writeAll } from "../../platform/stdio.ts";
import { RoostError } from "../../protocol/errors.ts";
import { shellLine } from "../../protocol/shell_line.ts";
import { bold, dim } from "../text/style.ts";
import { DEMO_FILES, DEMO_WORKER } from "./demo_project.ts";

const FIRST_COMMIT = `git init -q && git symbolic-ref HEAD refs/heads/main && git config user.name "roost demo" &&
git config user.email demo@example.invalid && git add . && git commit -qm "Start, with a plan and a test runner"`;

/** What the demo says, each time with the shell line that it then shows and runs. */
const STEPS: [remark: string, line: string][] = [
  ["A new git repository has a plan. A task waits on those that are indented under it.", "cat PLAN.md"],
  ["The plan becomes tasks on the repository's board.", "roost task import PLAN.md"],
  [
    "Each task gets its own checkout, and is merged once the tests pass. A script plays the agent, and makes one mistake.",
    `roost work -j 4 --verify "sh test.sh" --merge -- sh "$WORKER"`,
  ],
  ["Each task is one commit on main. The mistake never got there.", "git --no-pager log --oneline"],
  ["The merged tool works.", `echo "From a Plan, to Merged Commits!" | bin/slug`],
];

const NEXT = `Next, in a repository of your own:
  roost init                  ${dim("finds your agents and your test command")}
  roost plan "YOUR GOAL"      ${dim("an agent proposes tasks, and you approve them")}
  roost work                  ${dim("agents work them, as above")}
`;

/** Runs the demo in a scratch home, and gives its exit status. With `json` it prints only the plan's last task. */
export async function runDemo(json: boolean): Promise<number> {
  if (!findProgram("git")) throw new RoostError("unsupported", "The demo needs git, which is not on your PATH");
  const scratch = new ScratchHome();
  // The user's git settings could sign the commits, run hooks or name another repository.
  const env = {
    ...Object.fromEntries(Object.entries(scratch.env).filter(([name]) => !name.startsWith("GIT_"))),
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    WORKER: `${scratch.folder}/worker.sh`,
  };
  const cwd = `${scratch.cwd}/slug`;
  const say = (text: string): void => void (json || writeAll(1, text));
  const run = (line: string, isShown: boolean = !json): Promise<number> => {
    const script = `roost() { exec ${shellLine(selfCommand())} "$@"; }; ${line}`;
    const child = spawn("/bin/sh", ["-c", script], {
      cwd,
      env,
      stdio: ["ignore", isShown ? "inherit" : "ignore", "inherit"],
    });
    return new Promise((resolve, reject) => child.on("error", reject).on("exit", (code) => resolve(code ?? 1)));
  };
  // Ctrl-C reaches `roost work` too, which ends in its own time.
  process.on("SIGINT", () => {});
  try {
    mkdirSync(cwd);
    for (const [name, text] of Object.entries(DEMO_FILES)) writeFileSync(`${cwd}/${name}`, text);
    writeFileSync(env.WORKER, DEMO_WORKER);
    let status = await run(FIRST_COMMIT);
    for (const [remark, line] of STEPS) {
      if (status !== 0) return status;
      say(`${dim(`# ${remark}`)}\n${dim("$")} ${bold(line)}\n`);
      status = await run(line);
      say("\n");
    }
    if (status !== 0) return status;
    say(NEXT);
    return json ? await run("roost task show 1 --json", true) : 0;
  } finally {
    await scratch.close();
  }
}

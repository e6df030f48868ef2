import { type ChildProcess, spawn } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { findProgram } from "../../platform/find_program.ts";
import { ScratchHome } from "../../platform/scratch_home.ts";
import { selfCommand } from "../../platform/self.ts";
import { writeAll } from "../../platform/stdio.ts";
import { RoostError } from "../../protocol/errors.ts";
import { shellLine } from "../../protocol/shell_line.ts";
import { bold, dim } from "../text/style.ts";
import { DEMO_FILES, DEMO_WORKER } from "./demo_project.ts";

/** git reads the user's own ignore and attributes files even without their config, and many ignore `bin/`. */
const FIRST_COMMIT = `git init -q && git symbolic-ref HEAD refs/heads/main && git config user.name "roost demo" &&
git config user.email demo@example.invalid && git config core.excludesFile /dev/null &&
git config core.attributesFile /dev/null && git add . && git commit -qm "Start, with a plan and a test runner"`;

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

const WEB_STEPS: typeof STEPS = [
  ...STEPS.slice(0, 2),
  [
    "A script plays the agent. It asks a question, and copies your comments on lines into the code. Each change waits for you.",
    `roost work -j 4 --verify "sh test.sh" --worktree --watch --detach -- sh "$WORKER" asks`,
  ],
  ["Answer, review and merge in the browser. Ctrl-C ends the demo.", "roost web"],
];

const WEB_HINT = "To answer, review and merge that work yourself, in a browser: roost demo --web";
const NEXT = `Next, in a repository of your own:
  roost init                  ${dim("finds your agents and your test command")}
  roost plan "YOUR GOAL"      ${dim("an agent proposes tasks, and you approve them")}
  roost work                  ${dim("agents work them, as above")}
`;

/** Runs the demo in a scratch home, and gives its exit status. With `json` it prints only the plan's last task. */
export async function runDemo(json: boolean, showsPage: boolean = false): Promise<number> {
  if (json && showsPage) throw new RoostError("bad_request", "Give either --web or --json, not both");
  if (!findProgram("git")) throw new RoostError("unsupported", "The demo needs git, which is not on your PATH");
  const scratch = new ScratchHome();
  // The user's git settings could sign the commits, run hooks or name another repository.
  const env = {
    ...Object.fromEntries(Object.entries(scratch.env).filter(([name]) => !name.startsWith("GIT_"))),
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_ATTR_NOSYSTEM: "1",
    WORKER: `${scratch.folder}/worker.sh`,
  };
  const cwd = `${scratch.cwd}/slug`;
  const say = (text: string): void => void (json || writeAll(1, text));
  let running: ChildProcess | undefined;
  const run = (line: string, isShown: boolean = !json): Promise<number> => {
    const script = `roost() { exec ${shellLine(selfCommand())} "$@"; }; ${line}`;
    const child = running = spawn("/bin/sh", ["-c", script], {
      cwd,
      env,
      stdio: ["ignore", isShown ? "inherit" : "ignore", "inherit"],
    });
    return new Promise((resolve, reject) => child.on("error", reject).on("exit", (code) => resolve(code ?? 1)));
  };
  // Ctrl-C reaches `roost work` too, which ends in its own time. The page would serve for ever unless it is told.
  process.on("SIGINT", () => showsPage && running?.kill("SIGINT"));
  try {
    mkdirSync(cwd);
    for (const [name, text] of Object.entries(DEMO_FILES)) writeFileSync(`${cwd}/${name}`, text);
    writeFileSync(env.WORKER, DEMO_WORKER);
    let status = await run(FIRST_COMMIT);
    for (const [remark, line] of showsPage ? WEB_STEPS : STEPS) {
      if (status !== 0) return status;
      say(`${dim(`# ${remark}`)}\n${dim("$")} ${bold(line)}\n`);
      status = await run(line);
      say("\n");
    }
    if (status !== 0) return status;
    say(showsPage ? NEXT : `${WEB_HINT}\n\n${NEXT}`);
    return json ? await run("roost task show 1 --json", true) : 0;
  } finally {
    await scratch.close();
  }
}

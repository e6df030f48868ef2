import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { readConfig } from "../../lib/platform/config.ts";
import { Home, makePrivateFolder } from "../../lib/platform/home.ts";
import { ScratchHome } from "../../lib/platform/scratch_home.ts";
import type { CostPage } from "../../lib/protocol/costs.ts";
import type { AgentChoice } from "../../lib/protocol/launch.ts";
import type { TaskDiff } from "../../lib/protocol/ops/gate.ts";
import { draftOf, type ProposedPlan } from "../../lib/protocol/planning.ts";
import { git } from "../git/plain_git.ts";
import type { Change } from "./changes.ts";
import type { Goal } from "./goals.ts";
import { type Files, PROJECT } from "./project.ts";
import { type Scored, scorePlan, scoreReview } from "./score.ts";

const BINARY = fileURLToPath(new URL("../../dist/roost", import.meta.url));
const PATIENCE_MS = 15 * 60_000;
/** The user's own signing and hooks have no place in a case's repository. */
const GIT_SETTINGS = {
  "user.name": "Notes",
  "user.email": "notes@example.invalid",
  "commit.gpgSign": "false",
  "core.hooksPath": ".git/no-hooks",
};

export interface Outcome extends Scored {
  /** Why the agent gave no plan or no verdict. */
  failure: string | null;
  /** The plan or the verdict, for a person to read. */
  output: object;
}

export function writeFiles(folder: string, files: Files): void {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

/** One case, run through the commands that a user would type, in a home and a repository of its own. */
export class Trial extends ScratchHome {
  constructor(private readonly agent: AgentChoice) {
    super();
  }

  async prepare(): Promise<void> {
    // The user's own agents must be found, but their notify command must not ring for each case.
    const { agents, sandbox } = readConfig(Home.current(process.env));
    makePrivateFolder(this.home.folder);
    writeFileSync(this.home.config, JSON.stringify({ agents, sandbox }));
    writeFiles(this.cwd, PROJECT);
    const settings = Object.entries(GIT_SETTINGS).map((setting) => ["config", ...setting]);
    for (const args of [["init", "-q"], ...settings, ["add", "-A"], ["commit", "-qm", "Keep notes"]]) {
      await git(this, args);
    }
  }

  async plan(goal: Goal): Promise<Outcome> {
    let plan = await this.#roost<ProposedPlan>("plan", goal.goal, ...this.#agentFlags("--"));
    const { question } = plan;
    if (question) plan = await this.#roost("plan", "change", goal.answer ?? "Decide by yourself");
    // The planner's turn goes on after its proposal, and that costs too.
    if (plan.state === "proposed") await this.#roost("wait", plan.session, "--idle");
    return {
      name: goal.name,
      kind: "goal",
      checks: scorePlan(goal, plan.tasks, question !== null),
      failure: plan.remark,
      output: { questions: question?.text ?? null, ...draftOf(plan) },
    };
  }

  async review(change: Change): Promise<Outcome> {
    const { name, title, accept, summary, files, flaw } = change;
    const staged = join(this.folder, "staged");
    writeFiles(staged, files);
    await this.#roost("task", "add", title, ...accept.flatMap((criterion) => ["--accept", criterion]));
    // The worker fails when its change is sent back, so that only one review is paid for.
    const worker = ["sh", "-c", '[ "$ROOST_TASK_ATTEMPT" = 1 ] && cp -R "$0"/. . && echo "$1"', staged, summary];
    await this.#roost("work", "--attempts", "1", ...this.#agentFlags("--review-"), "--", ...worker);
    const { review, task } = await this.#roost<TaskDiff>("task", "diff", "1");
    if (!review) throw new Error(`The change never reached the reviewer: ${task.reason}`);
    const { outcome, reason, comments } = review;
    return {
      name,
      kind: flaw ? "flawed" : "good",
      checks: scoreReview(change, review),
      failure: outcome === "undecided" ? reason : null,
      output: { flaw: flaw?.what ?? null, outcome, reason, comments },
    };
  }

  async spent(): Promise<CostPage["total"]> {
    return (await this.#roost<CostPage>("cost")).total;
  }

  #agentFlags(prefix: string): string[] {
    const { name, model } = this.agent;
    return [`${prefix}agent`, name, ...model ? [`${prefix}model`, model] : []];
  }

  /** A command's answer. One that tells of a failed task or plan has an exit code too, which is no error here. */
  #roost<Answer>(...words: string[]): Promise<Answer> {
    const options = { cwd: this.cwd, env: this.env, timeout: PATIENCE_MS, killSignal: "SIGKILL" as const };
    return new Promise<string>((resolve, reject) =>
      execFile(BINARY, ["--json", ...words], options, (error, stdout, stderr) => {
        if (error?.killed) reject(new Error(`roost ${words[0]} did not end in ${PATIENCE_MS / 60_000} minutes`));
        else if (stdout.trim() === "") reject(new Error(stderr.trim() || error?.message));
        else resolve(stdout);
      })
    ).then((stdout) => {
      const answer = JSON.parse(stdout);
      if (answer.error) throw new Error(answer.error.message ?? answer.error);
      return answer;
    });
  }
}

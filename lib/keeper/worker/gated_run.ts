import { catchUp, commitMessage } from "../../git/commit_work.ts";
import { checkWork, runCheck, type Site, siteIn } from "../../git/gate.ts";
import { namesOf } from "../../git/repository.ts";
import { ensureWorktree } from "../../git/worktree.ts";
import { updateNotes } from "../../git/worktree_notes.ts";
import { noteByproducts } from "../../git/worktree_status.ts";
import { onAbort } from "../../platform/on_abort.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { AttemptEnd, Gate, Job } from "../../protocol/launch.ts";
import { oneLine, quoted } from "../../protocol/text.ts";
import type { KeeperContext } from "../context/keeper_context.ts";
import type { Attempt } from "./runner.ts";

/** An attempt at a task that has a gate: prepares its worktree, calls `run` there, then commits and verifies. */
export async function gatedRun(
  context: KeeperContext,
  attempt: Attempt,
  gate: Gate,
  run: (attempt: Attempt) => Promise<AttemptEnd>,
): Promise<AttemptEnd> {
  const { job, cwd, env, log, cancelled: signal } = attempt;
  const scratch = context.home.sessionFolder(context.session);
  const prepared = await prepare({ cwd, env, log, signal, scratch, track: context.track }, gate, job).catch(problemOf);
  if ("problem" in prepared) return { outcome: "failed", text: prepared.problem };
  const { site, news } = prepared;

  const brief = [job.brief.trimEnd(), "## How the work is checked", termsOf(gate), ...news].join("\n\n");
  const end = await run({ ...attempt, job: { ...job, brief: `${brief}\n` }, cwd: site.cwd, env: site.env });
  if (end.outcome !== "done" && end.outcome !== "failed") return end;
  const call = context.client.call("work-check", { task: job.task, succeeded: end.outcome === "done" });
  const isDue = await new Promise<boolean>((resolve, reject) => {
    const stopListening = onAbort(signal, () => resolve(false));
    call.then(({ due }) => resolve(due), reject).finally(stopListening);
  });
  if (!isDue) return { outcome: "failed", text: end.text };

  const checked = await checkWork(site, gate, { id: job.task, title: job.title }).catch(problemOf);
  if ("problem" in checked) return { outcome: "rejected", text: checked.problem };
  return { outcome: "done", text: end.outcome === "done" ? end.text : "", work: checked.work };
}

/** Gives where the worker is to run, and what it must know of the state that it will find. */
async function prepare(
  outside: Site,
  gate: Gate,
  job: Job,
): Promise<{ site: Site; news: string[] } | { problem: string }> {
  const { worktree } = gate;
  if (!worktree) return { site: outside, news: [] };
  const top = { ...outside, cwd: worktree.path };
  const notes = await ensureWorktree({ ...outside, cwd: worktree.repository }, worktree);
  const site = await siteIn(outside, worktree);
  if (!notes.setUp && gate.setup !== null) {
    const problem = await runCheck(site, gate, "setup");
    if (problem) return { problem };
    await noteByproducts(top);
  }
  if (!notes.setUp) await updateNotes(worktree.path, { setUp: true });
  if (!worktree.isBehind) return { site, news: [] };

  const { base } = worktree;
  const merge = await catchUp(top, base, commitMessage({ id: job.task, title: job.title }));
  const news = "problem" in merge
    ? `roost could not merge ${base} into this worktree. Merge it yourself. git said:\n${quoted(merge.problem)}`
    : merge.conflicts.length > 0
    ? `roost has begun to merge ${base} into this worktree. Resolve the conflicts in these files, keeping the work ` +
      `of both sides, and roost will conclude the merge:\n${quoted(namesOf(merge.conflicts, 200))}`
    : `roost has merged ${base} into this worktree.`;
  return { site, news: [news] };
}

function termsOf({ worktree, verify }: Gate): string {
  return [
    worktree &&
    `You are in a git worktree of your own, on the branch ${worktree.branch}. Stay in it and on that branch, and do ` +
      `not push. roost commits what you leave, and merges it into ${oneLine(worktree.base)} once it is accepted.`,
    verify !== null && `When you finish, this command must pass:\n${quoted(verify)}`,
  ].filter(Boolean).join("\n\n");
}

function problemOf(error: unknown): { problem: string } {
  return { problem: messageOf(error) };
}

import { runCheck, type Site, siteIn } from "../../git/gate.ts";
import { isAncestor, namesOf, refOf } from "../../git/repository.ts";
import { addWorktree, discardWorktree } from "../../git/worktree.ts";
import type { Gate, TaskWorktree } from "../../protocol/launch.ts";
import { combine } from "./combine.ts";
import { fastForward } from "./fast_forward.ts";
import type { Verdict } from "./verdicts.ts";

/** Times that a merge starts over because somebody else moved the base. */
const ROUNDS_MAX = 10;

/** A verified commit that the base is about to move to. */
export interface Landing {
  onto: string;
  commit: string;
  tip: string;
}

export interface Merge {
  /** At the repository. */
  site: Site;
  gate: Gate;
  worktree: TaskWorktree;
  message: string;
  /** Where the queue checks a candidate out. */
  trialFolder: string;
  /** What an earlier daemon was landing when it died. */
  interrupted: Landing | undefined;
  /** Makes the landing, or that there is none, durable. Throws if the task was taken from the queue. */
  record(landing: Landing | undefined): Promise<void>;
}

/** Combines a task's branch with the base, verifies the result and moves the base to it. */
export async function mergeTask(merge: Merge): Promise<Verdict> {
  const { site, worktree, message } = merge;
  const { base } = worktree;
  let landing = merge.interrupted;
  for (let round = 0; round < ROUNDS_MAX; round++) {
    if (!landing) {
      const combined = await combine(site, worktree, message);
      const { kind, onto, tip } = combined;
      if (kind === "contained") return { kind: "merged", text: `${base} already has its changes`, settledTip: tip };
      if (kind === "conflict") return { kind, onto, text: `It conflicts with ${base} in: ${namesOf(combined.files)}` };
      const problem = await trial(merge, combined.commit);
      if (problem) {
        return { kind: "rejected", onto, text: `It fails when merged with ${base}, in a fresh checkout.\n${problem}` };
      }
      await merge.record(landing = combined);
    }
    const forwarded = await fastForward(site, base, landing);
    if (forwarded.kind === "held") return { kind: "held", text: `${forwarded.reason}, then merge again` };
    // The base may have moved on from the landing itself.
    if (forwarded.kind === "landed" || await isAncestor(site, landing.commit, refOf(base))) {
      return { kind: "merged", text: `merged into ${base} as ${landing.commit.slice(0, 10)}`, settledTip: landing.tip };
    }
    await merge.record(landing = undefined);
  }
  return {
    kind: "held",
    text: `${base} moved ${ROUNDS_MAX} times while this was verified. Merge again when it is quiet`,
  };
}

/** Verifies a commit in a checkout of its own, so that no uncommitted or ignored file can make it pass. */
async function trial({ site, gate, worktree, trialFolder }: Merge, commit: string): Promise<string | undefined> {
  if (gate.verify === null) return undefined;
  site.log(`── Merging into ${worktree.base}\n`);
  try {
    await addWorktree(site, trialFolder, ["--detach", commit]);
    const there = await siteIn(site, worktree, trialFolder);
    return await runCheck(there, gate, "setup") ?? await runCheck(there, gate, "verify");
  } finally {
    await discardWorktree({ ...site, signal: undefined }, trialFolder);
  }
}

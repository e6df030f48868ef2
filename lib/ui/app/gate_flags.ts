import { repositoryOf } from "../../git/repository_of.ts";
import { RoostError } from "../../protocol/errors.ts";
import { REVIEWS_MAX, type Upstream } from "../../protocol/gate.ts";
import type { Launch } from "../../protocol/launch.ts";
import type { GateTerms } from "../../protocol/ops/pools.ts";
import type { Forge } from "../../protocol/pull.ts";
import type { Reviewer } from "../../protocol/review.ts";
import { oneLine } from "../../protocol/text.ts";
import { duration, type FlagValues, integer, toggle, usageError, word, words } from "../text/flags.ts";
import { type Asked, runsElsewhere, vetSandbox } from "./launch.ts";

export const GATE_FLAGS = {
  worktree: toggle("Give each task a checkout and a review; the default for --agent in a repository"),
  "no-worktree": toggle("Let agents work in this very folder"),
  setup: word("CMD", "A shell line that prepares each checkout"),
  verify: word("CMD", "A shell line that must pass before a task counts"),
  "verify-timeout": duration(
    "Time for a setup or verify command, or for a commit's hooks; the default is --timeout, else 15m",
  ),
  review: word("CMD", "A shell line that reads the brief and the diff after verify: exit 0 approves, 1 sends back"),
  "review-agent": word("NAME", "An agent that reviews each change after verify"),
  "review-model": word("MODEL", "The reviewer's model"),
  merge: toggle("Merge the tasks that pass, without your review"),
  push: toggle("Land on this branch's upstream: start from its latest commit, verify on top of it, and push"),
  pr: toggle("Open a pull request for each task through gh, and bring its feedback back; with --merge, merge it too"),
  checks: integer("How many checks run at once; the default is -j", { min: 1 }),
  cache: words("PATH", "An untracked path, such as node_modules, that survives when a checkout is reused"),
  "max-reviews": integer(`Pause while this many tasks await review; the default is ${REVIEWS_MAX}`, { min: 1 }),
};

type GateContext = Asked<FlagValues<typeof GATE_FLAGS> & { "no-sandbox"?: boolean; budget?: number; host?: string[] }>;

/** The flags that give each task a checkout. */
export const CHECKOUT_FLAGS = ["worktree", "setup", "merge", "push", "pr", "review", "review-agent"] as const;

/** The gate that the flags ask for, if any. Refuses at once where git has no branch to build on. */
export async function gateFrom(
  context: GateContext,
  launch: Launch,
): Promise<GateTerms | undefined> {
  const { flags } = context;
  const { setup, verify, merge, checks, cache, "verify-timeout": verifyTimeoutMs, "max-reviews": reviewsMax } = flags;
  for (const name of ["setup", "verify", "review"] as const) {
    if (flags[name]?.trim() === "") throw usageError(`--${name} is empty. Give it a command, such as "npm test"`);
  }
  if (flags.push && flags.pr) throw usageError("Give --push or --pr, not both");
  const asking = CHECKOUT_FLAGS.find((name) => flags[name] !== undefined);
  if (asking && flags["no-worktree"]) throw usageError(`--${asking} cannot go with --no-worktree`);
  // Only a checkout can bring the repository to another host.
  const isDefault = (launch.agent !== undefined || runsElsewhere(flags)) && !flags["no-worktree"] &&
    repositoryOf(launch.cwd) !== "";
  const reviewers = await reviewersFrom(context, launch);
  const terms = { setup, verify, reviewers, merge, checks, cache, verifyTimeoutMs, reviewsMax, umask: process.umask() };
  if (!asking && !isDefault) return (verify ?? verifyTimeoutMs ?? reviewsMax) === undefined ? undefined : terms;

  const { currentBase } = await import("../../git/repository.ts");
  try {
    const { branch: base, subfolder, isDirty } = await currentBase(launch);
    if (flags.push || flags.pr) {
      return { ...terms, worktree: { ...await upstreamFrom(context, launch, base), subfolder } };
    }
    if (isDirty) {
      context.remark(oneLine(`Tasks start from the last commit of ${base}, without your uncommitted changes`));
    }
    return { ...terms, worktree: { base, subfolder } };
  } catch (error) {
    if (asking || !(error instanceof RoostError)) throw error;
    throw new RoostError(error.code, `${error.message}\nOr add --no-worktree to let the agents work in this folder`);
  }
}

async function reviewersFrom(context: GateContext, launch: Launch): Promise<Reviewer[] | undefined> {
  const { review: command, "review-agent": name, "review-model": model, budget } = context.flags;
  const byCommand = command === undefined ? undefined : [{ command }];
  if (name === undefined) {
    if (model !== undefined) throw usageError("--review-model needs --review-agent");
    return byCommand;
  }
  const agent = { name, model };
  const { reportsCost } = (await import("../../client/agents/find_agent.ts")).findAgent(context.home, agent, launch);
  if (budget && !reportsCost) throw usageError((await import("../../client/agents/presets.ts")).noCostMessage(name));
  if (context.flags["no-sandbox"]) return [...byCommand ?? [], { agent, isConfined: false }];
  const fault = await vetSandbox(launch);
  if (fault && !launch.agent) context.remark(`The reviewer runs with no sandbox, so with all your rights: ${fault}`);
  return [...byCommand ?? [], { agent, isConfined: !fault }];
}

/** A remote that cannot be reached is told of here, before any task is taken. */
async function upstreamFrom(
  context: GateContext,
  launch: Launch,
  local: string,
): Promise<{ base: string; upstream: Upstream; forge?: Forge }> {
  const { fetchBase, findUpstream } = await import("../../git/upstream.ts");
  const { base, upstream } = await findUpstream(launch, local);
  await fetchBase({ ...launch, cwd: repositoryOf(launch.cwd) }, base, upstream);
  const start = `Tasks start from ${upstream.remote}/${upstream.branch}`;
  if (!context.flags.pr) {
    context.remark(oneLine(`${start}, and what lands is pushed there`));
    return { base, upstream };
  }
  const { forge, mayWrite } = await (await import("../../github/forge.ts")).findForge(launch, upstream.remote);
  const name = `${forge.owner}/${forge.name}`;
  if (!mayWrite) throw new RoostError("unsupported", `gh's account cannot write to ${name}. Log in with one that can`);
  context.remark(oneLine(`${start}, and each gets a pull request in ${name}`));
  return { base, upstream, forge };
}

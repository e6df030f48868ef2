/** From a plan to merged code. */
import { randomInt } from "node:crypto";
import { currentEnvironment } from "../../../lib/platform/environment.ts";
import { sandboxFault } from "../../../lib/platform/sandbox_tool.ts";
import type { Bench } from "../bench.ts";
import { figure, interleave, median, type Trial } from "../figures.ts";
import { PLAN_RUNNERS, type PlanRunner } from "../peers/plan_runners.ts";
import { limitMs, type Plan, randomPlan } from "../plans/plan.ts";
import { partOf, Project } from "../plans/project.ts";
import type { RoostRig } from "../roost_rig.ts";
import { fasterBy, none, under, type Verdict, withinFactor } from "../verdict.ts";

/** Tasks and workers. */
const RANDOM_SIZES = [[20, 4], [60, 8], [100, 16], [200, 32]] as const;

/** Each run draws its own plans, so that nothing can be tuned to them. */
const newSeed = (): number => randomInt(100_000);

/** Sixteen independent tasks beside the peers, first without clashes and then with them. */
export async function* merge(bench: Bench): AsyncGenerator<Verdict> {
  const terms = { seed: newSeed(), tasks: 16, workers: 8, unitMs: bench.size(1000, 100) };
  const [clean, clashing] = [randomPlan(terms), randomPlan({ ...terms, clashing: 1 / 5 })];
  const peers = PLAN_RUNNERS.filter((peer) => peer.version());
  const measure = (plan: Plan): Promise<Record<string, number>> =>
    interleave([roostTrial(bench, plan), ...peers.map((peer) => peerTrial(bench, plan, peer))], {
      rounds: bench.size(3, 1),
      warmUps: 0,
    });

  const first = await measure(clean);
  const work = `16 tasks, 8 workers, ${clean.verifyMs / 1000} s verify (seed ${terms.seed})`;
  const measured = { work, value: first.roost!, unit: "ms" } as const;
  for (const { name } of PLAN_RUNNERS) yield fasterBy(1.25, measured, { name, value: first[name] });
  yield withinFactor(1.25, measured, { name: "the limit", value: limitMs(clean) });

  const second = await measure(clashing);
  const withClashes = "The same with 4 tasks clashing";
  yield withinFactor(2, { work: withClashes, value: second.roost!, unit: "ms" }, { name: "none", value: first.roost });
  const others = peers.map(({ name }) => ({ name, value: second[`${name} red`] }));
  yield none(`${withClashes}: red commits`, second["roost red"]!, others);
}

export async function* plans(bench: Bench): AsyncGenerator<Verdict> {
  for (const [tasks, workers] of RANDOM_SIZES.slice(0, bench.size(Infinity, 1))) {
    const seed = newSeed();
    const plan = randomPlan({ seed, tasks, workers, unitMs: bench.size(1000, 100), afterMax: 2 });
    const { roost } = await roostTrial(bench, plan)();
    const work = `${tasks} tasks with random prerequisites, ${workers} workers (seed ${seed})`;
    yield withinFactor(1.3, { work, value: roost!, unit: "ms" }, { name: "the limit", value: limitMs(plan) });
  }
}

/** roost's own time for a task. */
export async function* overhead(bench: Bench): AsyncGenerator<Verdict> {
  for (const [files, bound] of [[10, 100], [bench.size(50_000, 1000), 1000]] as const) {
    const work = `Claim to merged, ${figure(files)} files`;
    yield under(bound, { work, value: await timeChain(bench, files, []), unit: "ms" });
  }
  if (sandboxFault(currentEnvironment())) return;
  // Part of a sandbox is made ready while the agent works, and no agent is done in under 100 ms.
  const trial = (flag: string): Trial => async () => ({ [flag]: await timeChain(bench, 10, [flag], "sleep 0.1;") });
  const ms = await interleave([trial("--sandbox"), trial("--no-sandbox")], { rounds: bench.size(3, 1), warmUps: 0 });
  const value = ms["--sandbox"]! - ms["--no-sandbox"]!;
  yield under(20, { work: "What the sandbox adds to a task, its check included", value, unit: "ms" });
}

/** The median time from claim to merged of tasks that each wait on the one before, with a verify that takes no time. */
export async function timeChain(
  bench: Bench,
  files: number,
  flags: string[],
  prelude: string = "",
  prepare?: (rig: RoostRig, project: Project) => void,
): Promise<number> {
  const tasks = Array.from({ length: 12 }, (_, index) => ({ agentMs: 0, after: index > 0 ? [index - 1] : [] }));
  const rig = await bench.roost();
  const project = new Project(rig, { tasks, workers: 1, verifyMs: 0 }, files);
  prepare?.(rig, project);
  await addPlan(rig, project.plan);
  const script = `${prelude} echo > "parts/$ROOST_TASK_TITLE"`;
  rig.roost("work", "--merge", "--verify", "true", ...flags, "--", "sh", "-c", script);
  project.redCommits();
  const times = await Promise.all(tasks.map((_, index) => claimToMergedMs(rig, index + 1)));
  await bench.endPart();
  // The first two tasks make the checkouts.
  return median(times.slice(2));
}

async function claimToMergedMs(rig: RoostRig, id: number): Promise<number> {
  const { history } = await rig.client.call("task.show", { id });
  const timeOf = (wanted: string): number => history.find(({ why }) => why === wanted)!.at;
  return timeOf("done") - timeOf("claim");
}

function addPlan(rig: RoostRig, { tasks }: Plan): Promise<void> {
  return rig.seed(
    tasks.length,
    (index) => ({ title: partOf(index), after: tasks[index]!.after.map((one) => one + 1) }),
  );
}

function roostTrial(bench: Bench, plan: Plan): Trial {
  return async () => {
    const rig = await bench.roost();
    const project = new Project(rig, plan);
    await addPlan(rig, plan);
    const flags = ["-j", String(plan.workers), "--merge", "--verify", project.verify];
    const { ms } = rig.roost("work", ...flags, "--", "sh", "-c", `exec "${project.agent}" "$ROOST_TASK_TITLE"`);
    const red = project.redCommits();
    await bench.endPart();
    return { "roost": ms, "roost red": red };
  };
}

function peerTrial(bench: Bench, plan: Plan, peer: PlanRunner): Trial {
  return async () => {
    const rig = bench.bare();
    const project = new Project(rig, plan);
    const { ms } = rig.exec(peer.prepare(rig, project));
    const red = project.redCommits();
    await bench.endPart();
    return { [peer.name]: ms, [`${peer.name} red`]: red };
  };
}

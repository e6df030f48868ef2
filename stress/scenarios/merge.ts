import type { FeedEntry } from "../../lib/protocol/shapes.ts";
import { usageError } from "../../lib/ui/text/flags.ts";
import { taskEntries } from "../checks/board.ts";
import { landingsOf, troubleWasMet } from "../checks/landings.ts";
import { readFacts } from "../git/facts.ts";
import { countReturns, judge, tally } from "../git/judge.ts";
import { Killer, VICTIMS } from "../git/killer.ts";
import { MERGE_MOMENTS } from "../git/moments.ts";
import { lackOfGit, OPENING, Project } from "../git/project.ts";
import { Reviewer } from "../git/reviewer.ts";
import type { KindName } from "../git/scripts.ts";
import { User } from "../git/user.ts";
import { Random } from "../random.ts";
import { budget, invariant, type Scenario } from "../scenario.ts";
import { spreadOf, upTo } from "../statistics.ts";

const OVERHEAD_BUDGET_MS = 300;
const MIX: KindName[] = ["list", "number", "edit", "edit", "edit"];
/** Tasks that are worked one by one afterwards, with nothing in their way, to time roost's own part. */
const QUIET_TASKS = 9;

export const merge: Scenario = {
  name: "merge",
  summary: "Conflicting tasks go through the merge queue while the daemon and the clerk are killed mid-merge",
  isDefault: false,
  lack: lackOfGit,

  async run(rig, { seed, tasks: count = 40, agents: workers = 8 }) {
    if (Math.min(count, workers) < OPENING.length) {
      throw usageError(`merge needs at least ${OPENING.length} tasks and agents, or nothing would conflict`);
    }
    const random = new Random(seed);
    const project = new Project(rig);
    await project.open();
    const user = new User(project, random.fork());
    await user.settleIn();
    for (const kind of OPENING) await project.add(kind);
    for (const _ of upTo(count - OPENING.length)) {
      await project.add(random.pick(MIX), random.below(5) === 0 ? [random.pick([...project.kinds.keys()])] : []);
    }
    const plan = MERGE_MOMENTS.map((moment) => ({ moment, after: random.below(count), withDaemon: true }));
    const killer = new Killer(rig, project, random.fork(), plan);
    // No task should come to review. One that does is merged, so that the run ends and the checkers can name it.
    const reviewer = new Reviewer(rig, project, random.fork());
    let isOver = false;
    const reviewing = rig.background(rig.until(() => reviewer.reviewWaiting().then(() => isOver)));

    const startedAt = performance.now();
    const stopPool = await project.startPool(workers);
    await project.playOpening();
    await killer.killThroughout("Merging");
    const stormMs = performance.now() - startedAt;

    // The hooks that time the kills would otherwise count as roost's overhead.
    project.removeHooks();
    const quiet: number[] = [];
    for (const _ of upTo(QUIET_TASKS)) quiet.push(await project.add("edit", quiet.slice(-1)));
    await project.allFinished("Timing quiet merges");
    isOver = true;
    await reviewing;
    await stopPool();

    const facts = await readFacts(rig, project);
    const returns = countReturns(facts.feed);
    const overheadMs = spreadOf(quiet.flatMap((id) => claimToDoneMs(facts.feed, id)));
    return {
      invariants: [
        ...judge(facts, await user.finish()),
        invariant(
          "tasks conflicted and failed together, and there was a kill at each moment of a merge",
          troubleWasMet({
            "conflict": returns.conflicts,
            "task that passed alone and failed merged": returns.failedTogether,
            ...tally(MERGE_MOMENTS, killer.momentsMet, (moment) => `kill at "${moment}"`),
          }),
        ),
      ],
      budgets: [budget("overhead a task, from claim to merged (p50)", overheadMs.p50, OVERHEAD_BUDGET_MS, "ms")],
      metrics: {
        tasks: count,
        workers,
        kills: tally(VICTIMS.filter((victim) => victim !== "keeper"), killer.victims),
        ...returns,
        landings: landingsOf(facts.history).length,
        overheadMs,
        stormMsPerTask: Math.round(stormMs / count),
      },
    };
  },
};

function claimToDoneMs(feed: FeedEntry[], id: number): number[] {
  const [claim, done] = ["claim", "done"].map((why) => taskEntries(feed, why).find(({ task }) => task === id));
  return claim && done ? [done.at - claim.at] : [];
}

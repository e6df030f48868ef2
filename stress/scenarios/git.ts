import { readdirSync, rmSync } from "node:fs";
import { delay } from "../../lib/platform/delay.ts";
import { taskEntries } from "../checks/board.ts";
import { noServerLeft } from "../checks/checkout.ts";
import { countRemovedLandings, landingsOf, troubleWasMet } from "../checks/landings.ts";
import { readFacts } from "../git/facts.ts";
import { countReturns, judge, tally } from "../git/judge.ts";
import { type Kill, Killer, VICTIMS } from "../git/killer.ts";
import { MERGE_MOMENTS, WORKER_MOMENTS } from "../git/moments.ts";
import { lackOfGit, OPENING, Project } from "../git/project.ts";
import { Reviewer } from "../git/reviewer.ts";
import { type KindName, KINDS, SETUP } from "../git/scripts.ts";
import { type Act, ACTS, User } from "../git/user.ts";
import { Random } from "../random.ts";
import type { Rig } from "../rig.ts";
import { invariant, type Scenario } from "../scenario.ts";

const KIND_NAMES = Object.keys(KINDS) as KindName[];
/** The other kinds come once, since five tasks in a row that fail alike or change nothing would stop the pool. */
const REPEATED = KIND_NAMES.filter((kind) => !["broken", "quit", "idle", "only-ignored"].includes(kind));
const MOMENTS = [...WORKER_MOMENTS, ...MERGE_MOMENTS];
const PAUSE_MAX_MS = 150;

export const git: Scenario = {
  name: "git",
  summary: "Workers and the user do what they like with git while the daemon, keepers and the clerk are killed",
  isDefault: true,
  lack: lackOfGit,

  async run(rig, { seed, tasks: count = 60, agents = 4, kills: killCount = 20 }) {
    const random = new Random(seed);
    const kinds = [...OPENING, ...random.deal(KIND_NAMES, count - OPENING.length, REPEATED)];
    const workers = Math.max(agents, OPENING.length);
    // The last tasks are left out of the plans, so that there is still work to disturb.
    const someTime = (): number => random.below(kinds.length - OPENING.length);
    const acts = random.deal(ACTS, kinds.length).map((act) => ({ act, after: someTime() }));
    const plan = random.deal([...MOMENTS, ...VICTIMS], killCount).map((what): Kill =>
      what === "daemon" || what === "keeper" || what === "clerk"
        ? { after: someTime(), victim: what }
        : { after: someTime(), moment: what, withDaemon: random.below(3) === 0 }
    );

    const project = new Project(rig);
    await project.open(kinds.flatMap((kind, index) => KINDS[kind].script.includes("old/$id") ? index + 1 : []));
    // Each actor has its own numbers, so that its choices do not depend on how far the others are.
    const user = new User(project, random.fork());
    const reviewer = new Reviewer(rig, project, random.fork(), (task) => user.clearTheWayOf(task));
    const killer = new Killer(rig, project, random.fork(), plan);
    await user.settleIn();
    for (const kind of kinds) {
      const id = await project.add(kind);
      if (kind === "contest") user.standInTheWayOf(id);
    }
    const stopPool = await project.startPool(workers, "--setup", SETUP);
    await project.playOpening();

    let isOver = false;
    const living = rig.background(rig.until(async () => {
      await reviewer.reviewWaiting();
      await moveBaseIfAsked(rig, user, random);
      const due = acts.findIndex(({ after }) => after <= project.finished.size);
      if (due >= 0) await delay(random.below(PAUSE_MAX_MS)).then(() => user.do(acts.splice(due, 1)[0]!.act));
      return isOver && acts.length === 0;
    }));
    await killer.killThroughout("Working");
    isOver = true;
    await living;

    const facts = await readFacts(rig, project);
    const { kindsDone, servers } = project.journal();
    const running = rig.processes().map(({ pid }) => pid);
    await stopPool();
    const { feed, history } = facts;
    const returns = countReturns(feed);
    const removedLandings = countRemovedLandings(history);
    const reviews = taskEntries(feed, "review");
    const troubles = {
      ...tally(KIND_NAMES, kindsDone, (kind) => `worker of the kind "${kind}"`),
      ...tally(ACTS, user.acts, (act) => `act "${act}" of the user's`),
      ...tally(VICTIMS, killer.victims, (victim) => `kill of a ${victim}`),
      ...tally(MOMENTS, killer.momentsMet, (moment) => `kill at "${moment}"`),
      "conflict": returns.conflicts,
      "task that passed alone and failed merged": returns.failedTogether,
      "landing that the user removed": removedLandings,
      "landing that the user's edit held up":
        reviews.filter(({ text = "" }) => KINDS.contest.setback.test(text)).length,
      "task sent back from review": taskEntries(feed, "back").length,
      "detached server": servers.length,
    };
    return {
      invariants: [
        ...judge(facts, await user.finish()),
        invariant("no detached server outlives its task", noServerLeft(servers, running)),
        invariant("the run met each kind of trouble", troubleWasMet(troubles)),
      ],
      budgets: [],
      metrics: {
        workers,
        tasks: tally(["done", "failed", "dropped"], facts.tasks.map(({ state }) => state)),
        landings: landingsOf(history).length,
        removedLandings,
        ...returns,
        reviews: reviews.length,
        usersActs: user.acts.length,
        kills: tally(VICTIMS, killer.victims),
        checkoutsKept: facts.remains.checkouts.length,
      },
    };
  },
};

/** Some workers wait until the user has moved the base from under them. */
async function moveBaseIfAsked(rig: Rig, user: User, random: Random): Promise<void> {
  const folder = `${rig.stage.folder}/asks`;
  for (const task of readdirSync(folder)) {
    await user.do(random.pick<Act>(["commit", "amend"]));
    rmSync(`${folder}/${task}`);
  }
}

/** Plans whose tasks take known times, and the least time in which any tool could check and merge them. */
import { Random } from "../../random.ts";

export interface PlannedTask {
  /** How long the agent takes, in each attempt. */
  agentMs: number;
  /** The indexes of earlier tasks. */
  after: number[];
  /** Two tasks that want the same seat pass alone and fail together. */
  seat?: number;
}

export interface Plan {
  tasks: PlannedTask[];
  workers: number;
  verifyMs: number;
}

export interface PlanTerms {
  seed: number;
  tasks: number;
  workers: number;
  /** An agent takes from one to three times this, and verify three times. */
  unitMs: number;
  /** The most prerequisites that a task has. */
  afterMax?: number;
  /** The share of the tasks that clash, in pairs. */
  clashing?: number;
}

export function randomPlan({ seed, tasks: count, workers, unitMs, afterMax = 0, clashing = 0 }: PlanTerms): Plan {
  const random = new Random(seed);
  const tasks = Array.from({ length: count }, (_, index): PlannedTask => ({
    agentMs: unitMs + random.below(2 * unitMs),
    after: [...new Set(Array.from({ length: index && random.below(afterMax + 1) }, () => random.below(index)))],
  }));
  const unseated = [...tasks];
  for (let seated = 0; seated < 2 * Math.ceil(count * clashing / 2); seated++) {
    unseated.splice(random.below(unseated.length), 1)[0]!.seat = seated >> 1;
  }
  return { tasks, workers, verifyMs: 3 * unitMs };
}

/**
 * A time that no schedule beats, if a task starts only once its prerequisites have merged and as many checks run at
 * once as there are workers. A check cannot start before its task's agent has ended, and it and all later ones must still
 * share the checks' places.
 */
export function limitMs({ tasks, workers, verifyMs }: Plan): number {
  const handedInAt: number[] = [];
  for (const { agentMs, after } of tasks) {
    handedInAt.push(Math.max(0, ...after.map((one) => handedInAt[one]! + verifyMs)) + agentMs);
  }
  const agentTimes = tasks.map(({ agentMs }) => agentMs).sort((a, b) => a - b);
  let workedMs = 0;
  return Math.max(
    ...handedInAt.sort((a, b) => a - b).map((earliestMs, index) => {
      workedMs += agentTimes[index]!;
      return Math.max(earliestMs, workedMs / workers) + Math.ceil((tasks.length - index) / workers) * verifyMs;
    }),
  );
}

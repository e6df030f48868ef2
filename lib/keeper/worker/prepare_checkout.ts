import { openCheckout } from "../../git/open_checkout.ts";
import type { TaskRefs } from "../../git/task_refs.ts";
import type { Home } from "../../platform/home.ts";
import type { Gate, Work } from "../../protocol/gate.ts";
import type { AttemptEnd } from "../../protocol/launch.ts";
import { quoted } from "../../protocol/text.ts";
import { type Failure, runStep, setupFault } from "../checks/run_step.ts";
import { type Site, siteIn } from "../checks/site.ts";
import type { Premises } from "../workshop/premises.ts";

export interface Prepared {
  /** Inside the checkout. */
  site: Site;
  /** What the worker must know of the state that it will find. */
  news: string[];
  /** Whether the earlier work cannot be handed in as it is. */
  hasConflicts: boolean;
  /** False for a checkout that is known to be as the base is. */
  mayHaveWork: boolean;
}

/** Opens the task's checkout, and runs the gate's setup there if that is due. */
export async function prepareCheckout(
  home: Home,
  outside: Site,
  { gate, work, refs, staysOnFork }: { gate: Gate; work: Work; refs: TaskRefs; staysOnFork?: boolean },
  { workshop, sandbox }: Premises,
): Promise<Prepared | AttemptEnd> {
  const { path, repository, base } = work.checkout;
  const opened = await openCheckout(workshop, work, refs, {
    spares: home.sparesOf(repository),
    cache: gate.cache,
    staysOnFork,
  });
  const { isNew, news, fork, hasConflicts, awaitsHook } = opened;
  const site = { ...siteIn(outside, path, gate, work.checkout), sandbox };
  const prepared = { site, news, hasConflicts, mayHaveWork: !isNew || refs.tip !== undefined };
  // A later pool may run the same line in another folder.
  const command = gate.setup && gate.subfolder ? `cd ${gate.subfolder} && ${gate.setup}` : gate.setup;
  const hasSucceeded = opened.setup?.command === command;
  const runsSetup = command !== null && !(hasSucceeded && opened.setup!.fork === fork);
  if (!awaitsHook && !runsSetup) return prepared;

  const setUp = (): Promise<Failure | undefined> => runStep(site, "setup", gate.setup!, gate.timeoutMs);
  let failure: Failure | undefined;
  try {
    site.log(await workshop.call("beginSetup", { isNew, runsHook: awaitsHook }));
    failure = runsSetup ? await setUp() : undefined;
    // A download may fail once, which is no reason to stop a pool.
    if (failure?.exitCode && !hasSucceeded && !await setUp()) failure = undefined;
  } catch (error) {
    await workshop.call("endSetup", opened.setup);
    throw error;
  }
  // A command may not bear being run twice in one folder, and the gate runs it afresh in any case.
  const isSetUp = !failure || hasSucceeded;
  const { isBare } = await workshop.call("endSetup", isSetUp ? { command, fork } : null);
  if (failure && isBare) return { outcome: "unready", text: setupFault(base, failure) };
  // The task's own change may be the cause. If it is not, the gate finds that out.
  const how = isSetUp ? "was run again for the newer base, and failed" : "failed on the work that is in the checkout";
  return { ...prepared, news: failure ? [...news, `Setup ${how}:\n${quoted(failure.text)}`] : news };
}
